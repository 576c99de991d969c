"""Each frame's peaks and level, the block's floor, and each microphone's level."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.levels import DEAD_MARGIN, floor_depth
from stochloc.golden.front.onsets import PEAK_BITS
from stochloc.golden.front.parameters import BANDS, FrontParameters

from ..parts import count, greater, positive_part, register, shift_in, step, wire
from .onsets import BAND_SAMPLES, LEVEL_BITS, peak_size

#: A level under which a frame is quiet.
BAR = LEVEL_BITS + 1


def most_peaks_sum(front: FrontParameters) -> int:
    return front.frame_samples * front.microphones * ((1 << PEAK_BITS) - 1)


def frame_levels(front: FrontParameters) -> stream.Signature:
    fields = {"peaks": range(most_peaks_sum(front) + 1), "level": LEVEL_BITS}
    return stream.Signature(data.StructLayout(fields))


def verdict_layout(front: FrontParameters) -> data.StructLayout:
    loudest = data.ArrayLayout(LEVEL_BITS, front.microphones)
    return data.StructLayout({"steady": 1, "dead": front.microphones, "loudest": loudest})


class Levels(wiring.Component):
    """Matches `golden.front.levels.levels`. No block ends until the last verdict is taken.

    | Port | Carries |
    |---|---|
    | `bands` | `BAND_SAMPLES` |
    | `frames` | Each band-frame's sum of `peaks`, and its highest `level` |
    | `verdicts` | For each block: `steady`, `dead` and `loudest` |
    | `bars` | With a verdict: each band's `BAR` |
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        super().__init__(
            {
                "bands": In(BAND_SAMPLES),
                "frames": Out(frame_levels(front)),
                "verdicts": Out(stream.Signature(verdict_layout(front))),
                "bars": Out(data.ArrayLayout(BAR, BANDS)),
            }
        )

    @staticmethod
    def cycles(front: FrontParameters) -> int:
        """Without the cycle that takes each sample."""
        return 2 * BANDS + front.microphones

    def elaborate(self, platform: object) -> Module:
        m, front, heard = Module(), self._front, self.bands.payload
        band, mic = Signal(range(BANDS)), Signal(range(front.microphones))
        index, frame = Signal(range(front.frame_samples)), Signal(range(front.frames))

        # Each list turns, so that its first is that of the band, or the microphone, in hand.
        peaks = [Signal(range(most_peaks_sum(front) + 1), name="peaks") for _ in range(BANDS)]
        highest = [Signal(LEVEL_BITS, name="highest") for _ in range(BANDS)]
        loudest = [Signal(LEVEL_BITS, name="loudest") for _ in range(front.microphones)]
        floors = [Signal(LEVEL_BITS, name="floor", init=(1 << LEVEL_BITS) - 1) for _ in highest]
        tops = [Signal(LEVEL_BITS, name="top") for _ in highest]
        bars = [Signal(BAR, name="bar", init=(1 << BAR) - 1) for _ in highest]
        verdict = register(verdict_layout(front), "verdict")
        m.d.comb += [self.verdicts.payload.eq(verdict), self.bars.eq(Cat(bars))]
        with m.If(self.verdicts.ready):
            m.d.sync += self.verdicts.valid.eq(0)
        with m.FSM():
            with m.State("LISTEN"):
                m.d.comb += self.bands.ready.eq(1)
                with m.If(self.bands.valid):
                    size = peak_size(m, heard.sample.size, front.rule.peak_above)
                    louder = wire(m, greater(heard.level, loudest[0]), "louder")
                    m.d.sync += shift_in(peaks, peaks[0] + size)
                    m.d.sync += shift_in(highest, greater(heard.level, highest[0]))
                    with m.If(band == BANDS - 1):
                        m.d.sync += shift_in(loudest, louder)
                    with m.Else():
                        m.d.sync += loudest[0].eq(louder)
                    loops = (band, BANDS), (mic, front.microphones), (index, front.frame_samples)
                    with m.If(count(m, *loops)):
                        m.next = "OFFER"
            with m.State("OFFER"):
                m.d.comb += [
                    self.frames.valid.eq(1),
                    self.frames.payload.eq(Cat(peaks[0], highest[0])),
                ]
                with m.If(self.frames.ready):
                    m.d.sync += [*shift_in(peaks, 0), *shift_in(highest, 0)]
                    lower = (highest[0] < floors[0]) & (frame >= front.rule.opening_frames)
                    m.d.sync += shift_in(floors, Mux(lower, highest[0], floors[0]))
                    m.d.sync += shift_in(tops, greater(highest[0], tops[0]))
                    with m.If(step(m, band, BANDS)):
                        m.next = "LISTEN"
                        with m.If(step(m, frame, front.frames)):
                            m.next = "FLOORS"
            with m.State("FLOORS"), m.If(~self.verdicts.valid):
                # The floor lags by all but one level of its rise, up to `floor_depth`.
                margin, depth = front.rule.floor_margin, floor_depth(front)
                rise = positive_part(m, floors[0] - bars[0] + (margin - 1))
                lag = Mux(rise > depth, depth, rise)[: depth.bit_length()]
                bar = wire(m, (floors[0] + (margin - lag))[:BAR], "bar")
                m.d.sync += verdict.steady.eq((verdict.steady | (band == 0)) & (tops[0] < bar))
                m.d.sync += [*shift_in(bars, bar), *shift_in(floors, floors[0].init)]
                m.d.sync += shift_in(tops, tops[0])
                with m.If(step(m, band, BANDS)):
                    m.next = "MICROPHONES"
            with m.State("MICROPHONES"):
                overall = wire(m, greater(*tops), "overall")
                m.d.sync += shift_in(verdict.dead, loudest[0] + DEAD_MARGIN < overall)
                m.d.sync += [*shift_in(verdict.loudest, loudest[0]), *shift_in(loudest, 0)]
                with m.If(step(m, mic, front.microphones)):
                    m.d.sync += [self.verdicts.valid.eq(1), Cat(tops).eq(0)]
                    m.next = "LISTEN"
        return m
