"""The wide pairs' counts of coinciding peaks, and the evidence in them."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.onsets import PEAK_BITS
from stochloc.golden.front.parameters import BANDS, TICK, FrontParameters
from stochloc.golden.front.wide_pairs import (
    RATIO_BITS,
    WIDE_EVIDENCE_BITS,
    contrast_table,
    ratio_shift,
    wide_damping,
)

from ..memories import SinglePort
from ..parts import count, positive_part, register, select, step, taken, wire
from .divider import Divider
from .history import History
from .onsets import BAND_SAMPLES, peak_size

_PEAK = data.StructLayout({"size": PEAK_BITS, "negative": 1})
_SIDES = _PASSES = 2


def _ticks(front: FrontParameters) -> int:
    """In a segment."""
    return front.segment_frames * front.frame_samples // TICK


def _most_count(front: FrontParameters) -> int:
    return _ticks(front) * BANDS * ((1 << PEAK_BITS) - 1) ** 2


def _counts(front: FrontParameters) -> stream.Signature:
    return stream.Signature(range(-_most_count(front), _most_count(front) + 1))


class Coincidences(wiring.Component):
    """After each tick, sweeps each highest peak back over the other microphone's history.

    It takes no samples meanwhile. A lag takes one cycle, or two if it holds a peak. After a
    reset it clears a count a cycle.

    | Port | Carries |
    |---|---|
    | `bands` | `BAND_SAMPLES` |
    | `counts` | For each segment: each pair's counts by lag, twice over |
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        super().__init__({"bands": In(BAND_SAMPLES), "counts": Out(_counts(front))})

    @staticmethod
    def cycles(front: FrontParameters) -> int:
        """Without the cycle that takes each sample, or `segment_cycles`."""
        sweeps = front.frame_samples // TICK * len(front.wide_pairs) * _SIDES * BANDS
        return sweeps * (TICK + 2 + 2 * (front.wide_reach + 1))

    @staticmethod
    def segment_cycles(front: FrontParameters) -> int:
        return len(front.wide_pairs) * _PASSES * front.wide_lags * 2

    def elaborate(self, platform: object) -> Module:
        m, front = Module(), self._front
        pairs, lags, reach = len(front.wide_pairs), front.wide_lags, front.wide_reach
        mics = [mic for each in front.wide_pairs for mic in each]
        m.submodules.history = history = History(_PEAK, front.microphones, reach + TICK, mics)
        m.submodules.sums = sums = SinglePort(self.counts.payload.shape(), pairs * lags, bulk=1)
        index, tick = Signal(range(TICK)), Signal(range(_ticks(front)))
        pair, side, band = Signal(range(pairs)), Signal(range(_SIDES)), Signal(range(BANDS))
        lag = Signal(range(lags))

        sample, [ring], seeking = self.bands.payload.sample, history.rings, Signal()
        m.d.comb += [
            history.write.eq(taken(self.bands)),
            history.sample.eq(
                Cat(peak_size(m, sample.size, front.rule.peak_above), sample.negative)
            ),
            history.choice.eq(Cat(side ^ ~seeking, pair)),
            history.band.eq(band),
            sums.addr.eq(select(range(0, pairs * lags, lags), pair) + lag),
        ]
        own, own_ago = register(_PEAK, "own"), register(range(TICK), "own_ago")
        other, ago = ring.recalled, register(len(ring.ago), "ago")
        product = wire(m, own.size * other.size, "product")
        opposed = own.negative ^ other.negative

        def recall(when: Value | int) -> None:
            m.d.comb += [ring.read.eq(1), ring.ago.eq(when)]
            m.d.sync += ago.eq(ring.ago)

        def look(when: Value, at: Value) -> None:
            recall(when)
            m.d.sync += lag.eq(at)
            m.next = "LOOK"

        def next_sweep() -> None:
            m.d.sync += lag.eq(0)
            m.next = "START"
            with m.If(count(m, (band, BANDS), (side, _SIDES), (pair, pairs))):
                m.next = "LISTEN"
                with m.If(step(m, tick, _ticks(front))):
                    m.next = "FETCH"

        def next_lag() -> None:
            with m.If(lag == Mux(side, 0, lags - 1)):
                next_sweep()
            with m.Else():
                look(ago + 1, lag + Mux(side, -1, 1))

        with m.FSM():
            with m.State("CLEAR"):
                m.d.comb += sums.write.eq(1)
                with m.If(count(m, (lag, lags), (pair, pairs))):
                    m.next = "LISTEN"
            with m.State("LISTEN"):
                m.d.comb += self.bands.ready.eq(1)
                with m.If(self.bands.valid & history.last), m.If(step(m, index, TICK)):
                    m.next = "START"
            with m.State("START"):
                m.d.comb += seeking.eq(1)
                m.d.sync += own.size.eq(0)
                recall(0)
                m.next = "SEEK"
            with m.State("SEEK"):
                m.d.comb += seeking.eq(1)
                with m.If(other.size >= own.size):
                    m.d.sync += [own.eq(other), own_ago.eq(ago)]
                with m.If(ago == TICK - 1):
                    m.next = "CHOOSE"
                with m.Else():
                    recall(ago + 1)
            with m.State("CHOOSE"):
                with m.If(own.size >= front.rule.least_peak):
                    look(own_ago + side, reach - side)
                with m.Else():
                    next_sweep()
            with m.State("LOOK"):
                with m.If(other.size.any()):
                    m.d.comb += sums.read.eq(1)
                    m.next = "ADD"
                with m.Else():
                    next_lag()
            with m.State("ADD"):
                m.d.comb += sums.write.eq(1)
                m.d.comb += sums.write_data.eq(sums.read_data + Mux(opposed, -product, product))
                next_lag()
            with m.State("FETCH"):
                m.d.comb += sums.read.eq(1)
                m.next = "OFFER"
            with m.State("OFFER"):
                m.d.comb += [self.counts.valid.eq(1), self.counts.payload.eq(sums.read_data)]
                with m.If(self.counts.ready):
                    m.d.comb += sums.write.eq(side)  # the second pass clears
                    m.next = "FETCH"
                    with m.If(count(m, (lag, lags), (side, _PASSES), (pair, pairs))):
                        m.next = "LISTEN"
        return m


class Contrast(wiring.Component):
    """Sums a pair's counts as they first come, and weighs each as it comes again.

    | Port | Carries |
    |---|---|
    | `counts` | As `Coincidences` gives them |
    | `evidence` | One for each lag |
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        evidence = stream.Signature(WIDE_EVIDENCE_BITS)
        super().__init__({"counts": In(_counts(front)), "evidence": Out(evidence)})

    @staticmethod
    def segment_cycles(front: FrontParameters) -> int:
        return len(front.wide_pairs) * front.wide_lags * (1 + Divider.cycles(RATIO_BITS))

    def elaborate(self, platform: object) -> Module:
        m, front = Module(), self._front
        width = (_most_count(front) * front.wide_lags + wide_damping(front)).bit_length()
        m.submodules.divider = divider = Divider(width, RATIO_BITS)
        lag, weighing = Signal(range(front.wide_lags)), Signal()
        total, positive = register(width, "total"), positive_part(m, self.counts.payload)
        table = contrast_table(front).astype(int).tolist()
        m.d.comb += [
            divider.operands.payload.size.eq(positive << ratio_shift(front)),
            divider.operands.payload.denominator.eq(total),
            divider.operands.valid.eq(self.counts.valid & weighing),
            self.counts.ready.eq(~weighing | divider.operands.ready),
            self.evidence.payload.eq(select(table, divider.quotients.payload.size)),
            self.evidence.valid.eq(divider.quotients.valid),
            divider.quotients.ready.eq(self.evidence.ready),
        ]
        with m.If(taken(self.counts)):
            count(m, (lag, front.wide_lags), (weighing, _PASSES))
            with m.If(~weighing):
                m.d.sync += total.eq(Mux(lag == 0, wide_damping(front), total) + positive)
        return m
