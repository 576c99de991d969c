"""From the coherence at whole lags to the evidence for every fractional delay."""

from __future__ import annotations

import numpy as np
from amaranth.hdl import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from stochloc.golden.front.correlator import COHERENCE_BITS
from stochloc.golden.front.interpolator import KERNEL_BITS, evidence_table, first_position, kernel
from stochloc.golden.front.parameters import BANDS, FrontParameters

from ..memories import SinglePort, TwoPort
from ..parts import (
    count,
    plus_product,
    register,
    saturate,
    select,
    sign_and_size,
    step,
    taken,
    wire,
)
from .correlator import COHERENCES


def evidence_word(front: FrontParameters) -> data.ArrayLayout:
    return data.ArrayLayout(front.evidence_bits, BANDS)


class Interpolator(wiring.Component):
    """Filters a pair's coherences for each delay, a tap a cycle.

    It holds up to `frames` frames of them, so that it can go on taking while `evidence` waits.
    All the delays within a sample use the same lags, so those are kept in a small window.

        coherences ─► lags ─► window ─► × ─► Σ ─► table ─► evidence

    | Port | Carries |
    |---|---|
    | `coherences` | A band's lags, then the other's |
    | `evidence` | Both bands' evidence for each delay, the most negative first |
    """

    def __init__(self, front: FrontParameters, frames: int) -> None:
        self._front, self._slots = front, frames * len(front.close_pairs)
        evidence = stream.Signature(evidence_word(front))
        super().__init__({"coherences": In(COHERENCES), "evidence": Out(evidence)})

    @staticmethod
    def cycles(front: FrontParameters) -> int:
        return len(front.close_pairs) * BANDS * (3 * front.lags + front.delays * (front.taps + 2))

    def elaborate(self, platform: object) -> Module:
        m, front, slot = Module(), self._front, BANDS * self._front.lags
        depth = self._slots * slot
        shape, places = self.coherences.payload.shape(), ceil_log2(front.taps)
        m.submodules.lags = lags = SinglePort(shape, depth)
        m.submodules.window = window = TwoPort(shape, BANDS << places)
        head, tail, lag = Signal(range(depth)), Signal(range(depth)), Signal(range(slot))
        held, filled, emptied = Signal(range(self._slots + 1)), Signal(), Signal()
        tap, band = Signal(range(front.taps)), Signal(range(BANDS))
        delay = Signal(range(front.delays))
        position = wire(m, delay + first_position(front), "position")
        steps = front.delay_steps.bit_length() - 1
        wanted = wire(m, position[steps:] + tap, "wanted")
        m.d.comb += [
            self.coherences.ready.eq(held != self._slots),
            lags.write.eq(taken(self.coherences)),
            lags.write_data.eq(self.coherences.payload),
            lags.addr.eq(head),
            window.read_addr.eq(Cat(wanted[:places], band)),
            window.write_addr.eq(window.read_addr),
            window.write_data.eq(lags.read_data),
        ]
        with m.If(lags.write):
            step(m, head, depth)
            m.d.comb += filled.eq(step(m, lag, slot))
        with m.If(filled != emptied):
            m.d.sync += held.eq(held + Mux(filled, 1, -1))

        weights = np.asarray(kernel(front), np.int64)
        most = int(np.abs(weights).sum(axis=1).max()) << COHERENCE_BITS
        bits = int(np.abs(weights).max()).bit_length()
        weight, coded = (
            register(sign_and_size(bits), "weight"),
            abs(weights) | (weights < 0) << bits,
        )
        total, adding = register(range(-most, most), "total"), Signal()
        m.d.sync += adding.eq(window.read)
        with m.If(window.read):
            # A table for each tap: a single one would take one of the FPGA's RAMs.
            by_tap = Array(select(column, position[:steps]) for column in coded.T.tolist())
            m.d.sync += weight.eq(by_tap[tap])
        with m.If(adding):
            m.d.sync += total.eq(plus_product(m, total, window.read_data, weight))

        # A signed fit is its own address, so the negative half of the table comes last.
        table = np.roll(evidence_table(front), 1 << COHERENCE_BITS).astype(int).tolist()
        fit, low = Signal(COHERENCE_BITS + 1), register(front.evidence_bits, "low")
        weighed = wire(m, select(table, fit), "weighed")
        m.d.comb += self.evidence.payload.eq(Cat(low, weighed))

        with m.FSM():
            with m.State("FETCH"), m.If((held != 0) & ~lags.write):
                m.d.comb += [
                    lags.read.eq(1),
                    lags.addr.eq(tail + (Mux(band, front.lags, 0) + wanted)),
                ]
                m.next = "KEEP"
            with m.State("KEEP"):
                m.d.comb += window.write.eq(1)
                m.next = "FETCH"
                with m.If(step(m, tap, front.taps)):
                    m.next = "FILTER"
            with m.State("FILTER"):
                m.d.comb += window.read.eq(1)
                with m.If(tap == 0):
                    m.d.sync += total.eq(0)
                with m.If(step(m, tap, front.taps)):
                    m.next = "FINISH"
            with m.State("FINISH"):
                m.next = "WEIGH"
            with m.State("WEIGH"):
                m.d.comb += fit.eq(saturate(m, total >> KERNEL_BITS, COHERENCE_BITS + 1))
                m.d.comb += self.evidence.valid.eq(band)
                with m.If(~band | self.evidence.ready):
                    m.d.sync += low.eq(weighed)
                    m.next = "FETCH"
                    with m.If(count(m, (band, BANDS), (delay, front.delays))):
                        m.d.comb += emptied.eq(1)
                        m.d.sync += tail.eq(Mux(tail == depth - slot, 0, tail + slot))
                    # A band's first delay fetches every tap, and each whole sample the last one.
                    with m.Elif(band | (delay != 0)):
                        with m.If(position[:steps] == Mux(band, front.delay_steps - 1, 0)):
                            m.d.sync += tap.eq(front.taps - 1)
                        with m.Else():
                            m.next = "FILTER"
        return m
