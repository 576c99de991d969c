"""The OP blocks and line counters, bit-sliced so that the full size generates in seconds."""

from __future__ import annotations

from math import isqrt

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..sliced import Comparators, Counters, nonzero
from ..verilog import Replica
from .interfaces import column_layout, grid_signature


class Column(wiring.Component):
    """One `plain.OpBlock` for every line. Holds lines × evidence_bits flip-flops, with no reset."""

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "load": In(1),
                "levels": In(column_layout(machine)),
                "number": In(machine.evidence_bits),
                "left": In(machine.lines),
                "right": Out(machine.lines),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.comparators = comparators = Comparators(
            bits=self._machine.evidence_bits, lanes=self._machine.lines
        )
        evidences = Signal(column_layout(self._machine), reset_less=True)
        with m.If(self.load):
            m.d.sync += evidences.eq(self.levels)
        m.d.comb += [
            comparators.levels.eq(evidences),
            comparators.threshold.eq(nonzero(self.number)),
            self.right.eq(self.left & comparators.fires),
        ]
        return m


class Grid(wiring.Component):
    """A `Column` for each evidence, and the line counters. Equal to `plain.PlainGrid`.

    The load bus is cut into about √columns banks, and is held at zero in all but the one being
    loaded. Otherwise each load would charge the data pin of every flip-flop in the matrix.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(grid_signature(machine))

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        bank_size = isqrt(machine.columns)
        product = Mux(self.run, (1 << machine.lines) - 1, 0)
        for first in range(0, machine.columns, bank_size):
            bank = range(first, min(first + bank_size, machine.columns))
            chosen = self.load & self.column.matches(*bank)
            bus = Signal(column_layout(machine), name=f"bank{first // bank_size}")
            m.d.comb += bus.eq(Mux(chosen, self.levels, 0))
            for index in bank:
                column = Column(machine)
                m.submodules[f"column{index}"] = Replica(column, "column")
                m.d.comb += [
                    column.load.eq(self.load & (self.column == index)),
                    column.levels.eq(bus),
                    column.number.eq(self.numbers[index]),
                    column.left.eq(product),
                ]
                product = column.right
        m.submodules.counters = counters = Counters(bits=machine.count_bits, lanes=machine.lines)
        m.d.comb += [
            counters.clear.eq(self.clear),
            counters.enable.eq(self.run),
            counters.increments.eq(product),
            self.bits.eq(product),
            self.counts.eq(counters.counts),
        ]
        return m
