"""The wide pairs' counts of coinciding peaks, and the evidence in them."""

from __future__ import annotations

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import FrontParameters
from stochloc.golden.front.wide_pairs import (
    RATIO_BITS,
    WIDE_EVIDENCE_BITS,
    contrast_table,
    most_count,
    ratio_shift,
    wide_damping,
)

from ..memories import SinglePort
from ..parts import count, plus_product, positive_part, register, select, taken
from .divider import Divider
from .onsets import BAND_SAMPLES
from .peaks import Sweeper

_PASSES = 2


def _counts(front: FrontParameters) -> stream.Signature:
    return stream.Signature(range(-most_count(front), most_count(front) + 1))


class Coincidences(wiring.Component):
    """Adds the product of each two peaks that meet to the count of their lag, in two cycles.

    After a reset it clears a count a cycle.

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
        """Without the cycle that takes each sample, or `segment_cycles`.

        They need not be spread over the frame: any `most_peaks` of its instants can bring them all.
        """
        return Sweeper.cycles(front, meeting_cycles=2)

    @staticmethod
    def segment_cycles(front: FrontParameters) -> int:
        return bool(front.wide_pairs) + len(front.wide_pairs) * _PASSES * front.wide_lags * 2

    def elaborate(self, platform: object) -> Module:
        m, front = Module(), self._front
        pairs, lags = len(front.wide_pairs), front.wide_lags
        m.submodules.sweeper = sweeper = Sweeper(front)
        shape = self.counts.payload.shape()
        m.submodules.sums = sums = SinglePort(shape, pairs * lags, bulk=1, busy=1)
        wiring.connect(m, wiring.flipped(self.bands), sweeper.bands)
        pair, lag, again = Signal(range(pairs)), Signal(range(lags)), Signal(range(_PASSES))
        meeting, counting = sweeper.meetings.payload, Signal()
        first = select(range(0, pairs * lags, lags), Mux(counting, meeting.pair, pair))
        m.d.comb += sums.addr.eq(first + Mux(counting, meeting.lag, lag))

        with m.FSM():
            with m.State("CLEAR"):
                m.d.comb += sums.write.eq(1)
                with m.If(count(m, (lag, lags), (pair, pairs))):
                    m.next = "LISTEN"
            with m.State("LISTEN"):
                m.d.comb += [counting.eq(1), sweeper.ends.ready.eq(1)]
                with m.If(sweeper.ends.valid):
                    m.next = "FETCH"
                with m.Elif(sweeper.meetings.valid):
                    m.d.comb += sums.read.eq(1)
                    m.next = "ADD"
            with m.State("ADD"):
                total = plus_product(m, sums.read_data, meeting.later, meeting.earlier)
                m.d.comb += [counting.eq(1), sweeper.meetings.ready.eq(1)]
                m.d.comb += [sums.write.eq(1), sums.write_data.eq(total)]
                m.next = "LISTEN"
            with m.State("FETCH"):
                m.d.comb += sums.read.eq(1)
                m.next = "OFFER"
            with m.State("OFFER"):
                m.d.comb += [self.counts.valid.eq(1), self.counts.payload.eq(sums.read_data)]
                with m.If(self.counts.ready):
                    m.d.comb += sums.write.eq(again)  # the second pass clears
                    m.next = "FETCH"
                    with m.If(count(m, (lag, lags), (again, _PASSES), (pair, pairs))):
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
        width = (most_count(front) * front.wide_lags + wide_damping(front)).bit_length()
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
