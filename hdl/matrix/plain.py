"""Fig. 1 of Frisch et al., block for block. It is the reference that `grid` is proven equal to.

              column 0       column 1             column C−1
              number         number               number
                │              │                    │
    line 0  ─▶ [OP] ───────▶ [OP] ─── ... ─────▶ [OP] ─▶ counter
    line 1  ─▶ [OP] ───────▶ [OP] ─── ... ─────▶ [OP] ─▶ counter

At full size, its 92,160 submodules would take a quarter of an hour to generate.
"""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.op_blocks import op_logic
from stochloc.golden.matrix.parameters import MatrixParameters

from .interfaces import grid_signature


class OpBlock(wiring.Component):
    """One evidence: its memory, its bit-stream generator, and the AND gate that multiplies.

    The generator is the machine's entry in `golden.matrix.op_blocks`. To change it in the model
    and in the delivered Verilog too, add one there.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._logic, bits = op_logic(machine.op_block), machine.evidence_bits
        super().__init__(
            {"load": In(1), "level": In(bits), "number": In(bits), "left": In(1), "right": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        evidence = Signal.like(self.level, reset_less=True)
        with m.If(self.load):
            m.d.sync += evidence.eq(self.level)
        fires = self._logic.fires(evidence, self._logic.share(self.number, len(self.number)))
        m.d.comb += self.right.eq(self.left & fires.any())
        return m


class Line(wiring.Component):
    """Eq. 3 for one candidate position: a chain of OP blocks, and a counter of its ones."""

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "loads": In(machine.columns),
                "level": In(machine.evidence_bits),
                "numbers": In(data.ArrayLayout(machine.evidence_bits, machine.columns)),
                "run": In(1),
                "clear": In(1),
                "bit": Out(1),
                "count": Out(machine.count_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        product = self.run
        for column in range(self._machine.columns):
            m.submodules[f"op{column}"] = op = OpBlock(self._machine)
            m.d.comb += [
                op.load.eq(self.loads[column]),
                op.level.eq(self.level),
                op.number.eq(self.numbers[column]),
                op.left.eq(product),
            ]
            product = op.right
        m.d.comb += self.bit.eq(product)
        with m.If(self.clear):
            m.d.sync += self.count.eq(0)
        with m.Elif(product):
            m.d.sync += self.count.eq(self.count + 1)
        return m


class PlainGrid(wiring.Component):
    """A `Line` for each candidate position, with nothing shared or folded. See `grid_signature`."""

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(grid_signature(machine))

    def elaborate(self, platform: object) -> Module:
        m, steps = Module(), self.steps
        loads = Cat(steps.load & (steps.column == c) for c in range(self._machine.columns))
        for index in range(self._machine.lines):
            m.submodules[f"line{index}"] = line = Line(self._machine)
            m.d.comb += [
                line.loads.eq(loads),
                line.level.eq(Cat(plane[index] for plane in self.levels[0])),
                line.numbers.eq(self.numbers),
                line.run.eq(steps.run),
                line.clear.eq(steps.clear),
                self.bits[index].eq(line.bit),
                Cat(plane[index] for plane in self.counts).eq(line.count),
            ]
        return m
