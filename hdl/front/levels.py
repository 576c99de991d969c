"""Each frame's weight, the block's floor, and each microphone's level."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from stochloc.golden.front.levels import DEAD_MARGIN, busy_peaks
from stochloc.golden.front.onsets import PEAK_BITS
from stochloc.golden.front.parameters import BANDS, FrontParameters

from ..memories import SinglePort
from ..parts import count, greater, positive_part, register, shift_in, step, taken, wire
from .onsets import BAND_SAMPLES, LEVEL_BITS, peak_size

#: A weight is 2 to the power of a number this wide.
SHIFT_BITS = 2
#: For each band of a frame, the `shift` that is its weight, and whether it is `quiet`.
WORTH = stream.Signature(
    data.ArrayLayout(data.StructLayout({"shift": SHIFT_BITS, "quiet": 1}), BANDS)
)
# A column's shift and then its level are a word each, which fits the smallest macro.
_FRAME_WORDS = 2 * BANDS


def verdict_layout(front: FrontParameters) -> data.StructLayout:
    loudest = data.ArrayLayout(LEVEL_BITS, front.microphones)
    return data.StructLayout({"steady": 1, "dead": front.microphones, "loudest": loudest})


class Levels(wiring.Component):
    """Holds a block's levels until `release`, and meanwhile takes one segment of the next.

    | Port | Carries |
    |---|---|
    | `bands` | `BAND_SAMPLES` |
    | `full`, `release` | A block is whole, and the two ports below are its; it may now go |
    | `worth` | `WORTH`, for each frame in turn, over and over |
    | `verdict` | `steady`, `dead` and `loudest` |
    | `reporting` | Keeps that past `release`, so that the next block cannot end |
    """

    #: For each word of `worth`, even if a frame is being stored.
    WORTH_CYCLES = 3 * _FRAME_WORDS + 1

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        super().__init__(
            {
                "bands": In(BAND_SAMPLES),
                "full": Out(1),
                "release": In(1),
                "reporting": In(1),
                "worth": Out(WORTH),
                "verdict": Out(verdict_layout(front)),
            }
        )

    @staticmethod
    def cycles(front: FrontParameters) -> int:
        """Without the cycle that takes each sample."""
        return _FRAME_WORDS + BANDS + front.microphones

    def elaborate(self, platform: object) -> Module:
        m, front, heard = Module(), self._front, self.bands.payload
        band, mic = Signal(range(BANDS)), Signal(range(front.microphones))
        index, frame = Signal(range(front.frame_samples)), Signal(range(front.frames))
        head = Signal(ceil_log2((front.frames + front.segment_frames) * _FRAME_WORDS))
        m.submodules.columns = columns = SinglePort(LEVEL_BITS, 1 << len(head))

        # Each list turns, so that its first is that of the band, or the microphone, in hand.
        most = front.frame_samples * front.microphones * ((1 << PEAK_BITS) - 1)
        peaks = [Signal(range(most + 1), name="peaks") for _ in range(BANDS)]
        highest = [Signal(LEVEL_BITS, name="highest") for _ in range(BANDS)]
        loudest = [Signal(LEVEL_BITS, name="loudest") for _ in range(front.microphones)]
        floors = [Signal(LEVEL_BITS, name="floor", init=(1 << LEVEL_BITS) - 1) for _ in highest]
        tops = [Signal(LEVEL_BITS, name="top") for _ in highest]
        bars = [Signal(LEVEL_BITS + 1, name="bar", init=(2 << LEVEL_BITS) - 1) for _ in highest]
        verdict, busy = register(verdict_layout(front), "verdict"), busy_peaks(front)
        shift = (peaks[0] >= busy) + (peaks[0] >= 2 * busy)
        m.d.comb += [
            columns.write_data.eq(Mux(head[0], highest[0], shift)),
            self.verdict.eq(verdict),
        ]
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
                        m.next = "WEIGH"
            with m.State("WEIGH"), m.If(~self.full | (frame != front.segment_frames - 1)):
                m.d.comb += columns.write.eq(1)
                m.next = "STORE"
            with m.State("STORE"):
                m.d.comb += columns.write.eq(1)
                m.d.sync += [*shift_in(peaks, 0), *shift_in(highest, 0)]
                lower = (highest[0] < floors[0]) & (frame >= front.rule.opening_frames)
                m.d.sync += shift_in(floors, Mux(lower, highest[0], floors[0]))
                m.d.sync += shift_in(tops, greater(highest[0], tops[0]))
                m.next = "WEIGH"
                with m.If(step(m, band, BANDS)):
                    m.next = "LISTEN"
                    with m.If(step(m, frame, front.frames)):
                        m.next = "FLOORS"
            with m.State("FLOORS"), m.If(~self.reporting):
                # The floor lags by all but one level of its rise, up to `floor_depth`.
                margin, depth = front.rule.floor_margin, front.rule.floor_depth
                rise = positive_part(m, floors[0] - bars[0] + (margin - 1))
                lag = Mux(rise > depth, depth, rise)[: depth.bit_length()]
                bar = wire(m, floors[0] + (margin - lag)[: margin.bit_length()], "bar")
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
                    m.d.sync += [self.full.eq(1), Cat(tops).eq(0)]
                    m.next = "LISTEN"
        with m.If(columns.write):
            m.d.sync += head.eq(head + 1)
        self._recite(m, columns, head, bars)
        return m

    def _recite(self, m: Module, columns: SinglePort, head: Signal, bars: list[Signal]) -> None:
        """Drive `worth` from the block in `columns`, in the cycles that no write needs."""
        length = self._front.frames * _FRAME_WORDS
        start, word, arriving = Signal.like(head), Signal(range(length)), Signal()
        worth = register(self.worth.payload.shape(), "worth")
        m.d.comb += [
            columns.addr.eq(Mux(columns.write, head, start + word)),
            columns.read.eq(self.full & ~columns.write & ~arriving & ~self.worth.valid),
            self.worth.payload.eq(worth),
        ]
        m.d.sync += arriving.eq(columns.read)
        with m.If(arriving):
            old, is_level, high = columns.read_data, word[0], word[1]
            with m.If(is_level):
                m.d.sync += worth[high].quiet.eq(old < Mux(high, *bars[::-1]))
            with m.Else():
                m.d.sync += worth[high].shift.eq(old)
            m.d.sync += self.worth.valid.eq(high & is_level)
            step(m, word, length)
        with m.If(taken(self.worth)):
            m.d.sync += self.worth.valid.eq(0)
        with m.If(self.release):
            m.d.sync += Cat(self.full, self.worth.valid, arriving, word).eq(0)
            m.d.sync += start.eq(start + length)
