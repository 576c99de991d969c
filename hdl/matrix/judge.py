"""From line counters to a vote: which line leads, and what that weighs."""

from __future__ import annotations

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..parts import register, wire
from ..sliced import Argmax
from .interfaces import counts_layout, index


class Judge(wiring.Component):
    """Eq. 4 over the batches so far. Matches `golden.matrix.model.winners` and `strengths`.

    `counts` are those of `batch` at its check number `check`. `keep` remembers the leader for the
    same check of the next batch. The outputs are combinational, and `decided` says that no line
    has fired, or that one leads alone by `clear_count`.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "counts": In(counts_layout(machine)),
                "batch": In(index(len(machine.line_batches))),
                "check": In(index(len(machine.checks))),
                "keep": In(1),
                "key": In(index(machine.lines)),
                "line": Out(index(machine.lines)),
                "strength": Out(range(machine.full_weight // machine.full_worth + 1)),
                "decided": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        m.submodules.argmax = argmax = Argmax(bits=machine.count_bits, lanes=machine.line_lanes)
        layout = data.StructLayout({"best": machine.count_bits, "line": len(self.line), "alone": 1})
        own, leader = Signal(layout), Signal(layout)
        m.d.comb += [
            argmax.counts.eq(self.counts),
            argmax.key.eq(self.key),
            own.best.eq(argmax.best),
            own.line.eq(Cat(argmax.lane[: (machine.line_lanes - 1).bit_length()], self.batch)),
            own.alone.eq(argmax.alone),
            leader.eq(own),
        ]
        if len(machine.line_batches) > 1:
            kept = Array(register(layout.size, f"kept{check}") for check in machine.checks)
            earlier = layout(wire(m, Value.cast(kept[self.check]), "earlier"))
            with m.If(self.batch != 0):
                # One comparison, in which a tie of counts goes to the lower line XOR key.
                ranks = [Cat(~(each.line ^ self.key), each.best) for each in (earlier, own)]
                with m.If(ranks[0] > ranks[1]):
                    m.d.comb += leader.eq(earlier)
                with m.If(earlier.best == own.best):
                    m.d.comb += leader.alone.eq(0)
            with m.If(self.keep):
                m.d.sync += kept[self.check].eq(leader)
        with m.If(leader.best != 0):
            m.d.comb += [
                self.line.eq(leader.line),
                self.strength.eq(self._strength(m, leader.best)),
            ]
        if len(machine.checks) > 1:
            clear = leader.alone & (leader.best >= machine.clear_count)
            m.d.comb += self.decided.eq(clear | (leader.best == 0))
        return m

    def _strength(self, m: Module, best: Value) -> Value | int:
        machine, bits = self._machine, self._machine.evidence_bits
        if not machine.weighted_votes:
            return 1
        if not machine.is_log:
            return (best << len(machine.checks) - 1) >> self.check
        short = wire(m, (machine.full_count - best).as_unsigned() * machine.log_octaves, "short")
        between = ((2 << bits) - short[:bits]).as_unsigned() * machine.cycles
        scaled = wire(m, between[bits + 1 :] >> short[bits:], "scaled")
        return Mux(scaled == 0, 1, scaled)
