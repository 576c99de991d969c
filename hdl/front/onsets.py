"""The two bands, each divided by its own envelope."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from stochloc.golden.front.arithmetic import LEVEL_FRACTION
from stochloc.golden.front.onsets import PEAK_BITS, PEAK_SHIFT
from stochloc.golden.front.parameters import BANDS, ONSET_BITS, TICK, WHITE_BITS, FrontParameters

from ..memories import TwoPort
from ..parts import count, positive_part, register, sign_and_size, wire
from .divider import Divider

_BAND = signed(WHITE_BITS + 1)
_ENVELOPE_BITS = (1 + (TICK << WHITE_BITS - 1)).bit_length()
LEVEL_BITS = ceil_log2(_ENVELOPE_BITS) + LEVEL_FRACTION
SAMPLE = sign_and_size(ONSET_BITS)
#: A band's `sample` over its envelope, and the `level` of that envelope.
BAND_SAMPLES = stream.Signature(data.StructLayout({"sample": SAMPLE, "level": LEVEL_BITS}))
# To fetch the sample before last, to add it, and to finish each band.
_SPLIT_CYCLES = 2 + BANDS


def peak_size(m: Module, size: Value, above: int) -> Value:
    """The size of `golden.front.onsets.peak`, for a sample of this `size`."""
    steps = wire(m, positive_part(m, size + ((1 << PEAK_SHIFT) - 1 - above)) >> PEAK_SHIFT, "steps")
    return wire(m, Mux(steps[PEAK_BITS:].any(), (1 << PEAK_BITS) - 1, steps)[:PEAK_BITS], "peak")


class Onsets(wiring.Component):
    """One adder splits a sample into its bands, the low one first, and each is then divided.

        white ─► + ─────────┬► Divider ─► bands
                 ▲          ▼     ▲
               pasts    envelopes ┘

    | Port | Carries |
    |---|---|
    | `white` | Whitened samples |
    | `bands` | Two `BAND_SAMPLES` for each |
    | `ticked` | A pulse with a tick's last one |
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        white = stream.Signature(signed(WHITE_BITS))
        super().__init__({"white": In(white), "bands": Out(BAND_SAMPLES), "ticked": Out(1)})

    @staticmethod
    def cycles(front: FrontParameters) -> int:
        each = _SPLIT_CYCLES + BANDS * Divider.cycles(ONSET_BITS)
        return front.frame_samples * front.microphones * each

    def elaborate(self, platform: object) -> Module:
        m, front, rule = Module(), self._front, self._front.rule
        channels = front.microphones * BANDS
        m.submodules.divider = divider = Divider(_ENVELOPE_BITS, ONSET_BITS)
        # A band has its tick's sum so far, its envelope, and one of its microphone's last samples.
        sums, envelopes, pasts = range(0, 3 * channels, channels)
        m.submodules.words = words = TwoPort(_ENVELOPE_BITS, 3 * channels)
        high, mic, index = Signal(), Signal(range(front.microphones)), Signal(range(TICK))
        first_tick, blank, envelope = Signal(init=1), register(1, "blank"), words.read_data
        old = wire(m, Mux(blank, 0, words.read_data), "old")

        def read(word: int, band: Value, unwritten: Value | int) -> None:
            m.d.comb += [words.read.eq(1), words.read_addr.eq(word + Cat(band, mic))]
            m.d.sync += blank.eq(unwritten)

        def write(word: Value | int, band: Value, value: Value) -> None:
            m.d.comb += [words.write.eq(1), words.write_data.eq(value)]
            m.d.comb += words.write_addr.eq(word + Cat(band, mic))

        # low = ((now + earlier) / 2 + before) / 2, and high = before + ~low + 1.
        sample, taking = register(_BAND, "sample"), self.white.ready
        term = Mux(taking, self.white.payload, Mux(high, ~sample, sample))
        added = wire(m, Cat(1, old[:WHITE_BITS]).as_signed() + Cat(high, term).as_signed(), "added")
        split, earlier, before = Mux(high, added >> 1, added >> 2), index[0], ~index[0]
        size, total = wire(m, abs(sample), "size"), register(_ENVELOPE_BITS, "total")
        # An envelope moves at a tick's last sample. Until then its adders rest.
        last = wire(m, index == TICK - 1, "last")
        start = wire(m, Mux(last, envelope, 0), "start")
        rise = wire(m, total - start, "rise")
        moved = start + Mux(rise[-1], rise >> rule.release, rise >> rule.attack)
        m.d.comb += [
            divider.operands.payload.size.eq(size),
            divider.operands.payload.negative.eq(sample[-1]),
            divider.operands.payload.denominator.eq(envelope),
            self.bands.valid.eq(divider.quotients.valid),
            divider.quotients.ready.eq(self.bands.ready),
        ]
        with m.If(~first_tick):
            m.d.comb += self.bands.payload.eq(Cat(divider.quotients.payload, level(m, envelope)))

        with m.FSM():
            with m.State("FETCH"), m.If(self.white.valid):
                read(pasts, earlier, first_tick & (index[1:] == 0))
                m.next = "TAKE"
            with m.State("TAKE"):
                m.d.comb += taking.eq(1)
                m.d.sync += sample.eq(split)
                write(pasts, earlier, self.white.payload)
                read(pasts, before, first_tick & (index == 0))
                m.next = "SPLIT"
            with m.State("SPLIT"):
                m.d.sync += sample.eq(split)
                read(sums, high, index == 0)
                m.next = "LOAD"
            with m.State("LOAD"):
                m.d.comb += divider.operands.valid.eq(1)
                m.d.sync += total.eq(Cat(1, old) + Cat(index == 0, size) >> 1)
                read(envelopes, high, 1)
                m.next = "DIVIDE"
            with m.State("DIVIDE"):
                m.d.comb += divider.operands.valid.eq(1)
                with m.If(divider.operands.ready):
                    write(Mux(last, envelopes, sums), high, Mux(last & ~first_tick, moved, total))
                    m.next = "FETCH"
                    with m.If(~high):
                        read(pasts, before, first_tick & (index == 0))
                        m.next = "SPLIT"
                    with m.If(count(m, (high, BANDS), (mic, front.microphones), (index, TICK))):
                        m.d.sync += first_tick.eq(0)
                        m.d.comb += self.ticked.eq(1)
        return m


def level(m: Module, magnitude: Value) -> Value:
    """Matches `golden.front.arithmetic.level`: the leading 1's place, then the bits after it."""
    window, place = wire(m, magnitude << LEVEL_FRACTION, "window"), []
    for bit in reversed(range(ceil_log2(len(magnitude)))):
        place.append(wire(m, window[LEVEL_FRACTION + (1 << bit) :].any(), "high"))
        kept = Mux(place[-1], window >> (1 << bit), window)[: LEVEL_FRACTION + (1 << bit)]
        window = wire(m, kept, "window")
    return Cat(window[:LEVEL_FRACTION], *reversed(place))
