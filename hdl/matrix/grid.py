"""The OP blocks and the line counters, shared and folded as the machine asks."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring

from stochloc.golden.matrix.parameters import MatrixParameters

from ..parts import select, wire
from ..sliced import Counters
from .interfaces import grid_signature
from .rows import Rows
from .shared import SharedRows


class Grid(wiring.Component):
    """For each batch of lines, the `bits` and `counts` that `plain.PlainGrid` has for those lines.

        levels ─▶ Rows ─▶ SharedRows, if any are ─▶ counters

    With logarithms, a counter is a shift register that takes in the digits of its line's sum.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(grid_signature(machine))

    def elaborate(self, platform: object) -> Module:
        m, machine, steps = Module(), self._machine, self.steps
        m.submodules.rows = rows = Rows(machine)
        m.d.comb += [
            rows.load.eq(steps.load),
            rows.column.eq(steps.column),
            rows.levels.eq(self.levels),
            rows.numbers.eq(self._numbers(m)),
            rows.run.eq(steps.make if machine.sharing else steps.run),
        ]
        if machine.sharing:
            m.submodules.shared = shared = SharedRows(machine, machine.sharing)
            wiring.connect(m, wiring.flipped(steps), shared.steps)
            m.d.comb += [shared.made.eq(rows.bits), self.bits.eq(shared.bits)]
        else:
            *earlier, last = machine.line_batches
            short = (steps.batch == len(earlier)) & (len(last) < machine.line_lanes)
            m.d.comb += self.bits.eq(Mux(short, rows.bits[: len(last)], rows.bits))
        self._count(m)
        return m

    def _numbers(self, m: Module) -> Value:
        """Those of the columns that the OP blocks now stand for."""
        machine, steps, size = self._machine, self.steps, self._machine.factor_columns
        if machine.is_log:
            digit = Cat(steps.cycle == bit for bit in range(machine.evidence_bits))
            return wire(m, digit, "digit").replicate(size)
        if not machine.sharing:
            return Value.cast(self.numbers)
        own = Signal(size * machine.evidence_bits)
        with m.Switch(select([batch.factor for batch in machine.row_batches], steps.row_batch)):
            for factor in range(len(machine.factor_rows)):
                with m.Case(factor):
                    m.d.comb += own.eq(self.numbers[factor * size :][:size])
        return own

    def _count(self, m: Module) -> None:
        machine, steps = self._machine, self.steps
        if machine.is_log:
            with m.If(steps.run):
                m.d.sync += self.counts.eq(Cat(self.counts[1:], self.bits))
            return
        counters = Counters(bits=machine.count_bits, lanes=machine.line_lanes)
        m.submodules.counters = counters
        m.d.comb += [
            counters.clear.eq(steps.clear),
            counters.enable.eq(steps.run),
            counters.increments.eq(self.bits),
            self.counts.eq(counters.counts),
        ]
