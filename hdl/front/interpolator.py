"""From the coherence at whole lags to the evidence for every fractional delay."""

from __future__ import annotations

import numpy as np
from amaranth.hdl import Array, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from stochloc.golden.front.correlator import COHERENCE_BITS
from stochloc.golden.front.interpolator import KERNEL_BITS, evidence_table, first_position, kernel
from stochloc.golden.front.parameters import FrontParameters

from ..memories import TwoPort
from ..parts import plus_product, register, saturate, select, sign_and_size, step, taken, wire
from .correlator import COHERENCES


class Interpolator(wiring.Component):
    """Filters a pair's coherences for each delay, a tap a cycle.

    All the delays within a sample use the same lags, so those are kept in a small window.

        coherences ─► window ─► × ─► Σ ─► table ─► evidence

    | Port | Carries |
    |---|---|
    | `coherences` | A pair's lags |
    | `evidence` | That of each delay, the most negative first |
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        evidence = stream.Signature(front.evidence_bits)
        super().__init__({"coherences": In(COHERENCES), "evidence": Out(evidence)})

    @staticmethod
    def cycles(front: FrontParameters) -> int:
        """For one band-frame."""
        return len(front.close_pairs) * (front.lags + front.delays * (front.taps + 2))

    def elaborate(self, platform: object) -> Module:
        m, front, places = Module(), self._front, ceil_log2(self._front.taps)
        m.submodules.window = window = TwoPort(self.coherences.payload.shape(), 1 << places)
        lag, tap = Signal(range(front.lags + 1)), Signal(range(front.taps))
        delay = Signal(range(front.delays))
        position = wire(m, delay + first_position(front), "position")
        steps = front.delay_steps.bit_length() - 1
        m.d.comb += [
            window.write.eq(taken(self.coherences)),
            window.write_addr.eq(lag),
            window.write_data.eq(self.coherences.payload),
            window.read_addr.eq(position[steps:] + tap),
        ]
        with m.If(window.write):
            m.d.sync += lag.eq(lag + 1)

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
            by_tap = Array(select(each, position[:steps]) for each in coded.T.tolist())
            m.d.sync += weight.eq(by_tap[tap])
        with m.If(adding):
            m.d.sync += total.eq(plus_product(m, total, window.read_data, weight))

        # A signed fit is its own address, so the negative half of the table comes last.
        table = np.roll(evidence_table(front), 1 << COHERENCE_BITS).astype(int).tolist()
        fit = Signal(COHERENCE_BITS + 1)
        m.d.comb += self.evidence.payload.eq(select(table, fit))

        with m.FSM():
            with m.State("FILTER"):
                with m.If(lag != position[steps:] + front.taps):
                    m.d.comb += self.coherences.ready.eq(1)
                with m.Else():
                    m.d.comb += window.read.eq(1)
                    with m.If(tap == 0):
                        m.d.sync += total.eq(0)
                    with m.If(step(m, tap, front.taps)):
                        m.next = "FINISH"
            with m.State("FINISH"):
                m.next = "WEIGH"
            with m.State("WEIGH"):
                m.d.comb += fit.eq(saturate(m, total >> KERNEL_BITS, COHERENCE_BITS + 1))
                m.d.comb += self.evidence.valid.eq(1)
                with m.If(self.evidence.ready):
                    m.next = "FILTER"
                    with m.If(step(m, delay, front.delays)):
                        m.d.sync += lag.eq(0)
        return m
