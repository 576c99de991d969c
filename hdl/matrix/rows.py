# amaranth: UnusedElaboratable=no
"""The OP blocks, bit-sliced so that the full size generates in seconds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import isqrt
from operator import and_, or_

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.op_blocks import COMPARATOR, OpLogic, op_logic
from stochloc.golden.matrix.parameters import MatrixParameters

from ..parts import wire
from ..sliced import Comparators, SerialAdders, nonzero, planes
from ..verilog import Replica
from .interfaces import column_layout, index, levels_layout


def product(m: Module, machine: MatrixParameters, streams: Sequence[Value], run: Value) -> Value:
    """Eq. 3, lane by lane, while `run` is high: AND gates, or else adders of logarithms."""
    lanes = len(streams[0])
    if not machine.is_log:
        return wire(m, reduce(and_, streams, Mux(run, (1 << lanes) - 1, 0))[:lanes], "product")
    m.submodules.adders = adders = SerialAdders(terms=len(streams), lanes=lanes)
    m.d.comb += [adders.enable.eq(run), adders.terms.eq(Cat(streams))]
    return wire(m, Mux(run, adders.digits, 0), "product")


class Generators(wiring.Component):
    """Each lane's bit by any `logic`, whose shared part is built once. Combinational."""

    def __init__(self, logic: OpLogic, *, bits: int, lanes: int) -> None:
        self._logic = logic
        super().__init__(
            {"levels": In(planes(bits, lanes)), "number": In(bits), "fires": Out(lanes)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        shared = wire(m, self._logic.share(self.number, len(self.number)), "shared")
        levels = (Cat(bits) for bits in zip(*self.levels, strict=True))
        m.d.comb += self.fires.eq(Cat(self._logic.fires(each, shared).any() for each in levels))
        return m


class Column(wiring.Component):
    """The memory and the generator of a `plain.OpBlock`, for every lane. It has no reset.

    With logarithms, `number` has a 1 at the digit of the levels that is due.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "load": In(1),
                "levels": In(column_layout(machine).size),
                "number": In(machine.evidence_bits),
                "fires": Out(machine.op_lanes),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        logic, sizes = (
            op_logic(machine.op_block),
            {"bits": len(self.number), "lanes": len(self.fires)},
        )
        evidences = Signal(column_layout(machine), reset_less=True)
        with m.If(self.load):
            m.d.sync += evidences.eq(self.levels)
        if machine.is_log:
            digits = (Mux(due, plane, 0) for due, plane in zip(self.number, evidences, strict=True))
            m.d.comb += self.fires.eq(reduce(or_, digits))
            return m
        blocks: Comparators | Generators
        if logic is COMPARATOR:
            m.submodules.comparators = blocks = Comparators(**sizes)
            m.d.comb += blocks.threshold.eq(nonzero(self.number))
        else:
            m.submodules.generators = blocks = Generators(logic, **sizes)
            m.d.comb += blocks.number.eq(self.number)
        m.d.comb += [blocks.levels.eq(evidences), self.fires.eq(blocks.fires)]
        return m


class Bank(wiring.Component):
    """The product of `size` columns. `levels` is for each of them, or else a bus to all.

    A bus rests at zero unless one of them is being loaded. Without that, each load would charge
    the data pin of every flip-flop in the matrix.
    """

    def __init__(self, machine: MatrixParameters, size: int) -> None:
        self._machine, ways = machine, min(size, machine.transfer_columns)
        super().__init__(
            {
                "loads": In(size),
                "levels": In(data.ArrayLayout(column_layout(machine).size, ways)),
                "numbers": In(data.ArrayLayout(machine.evidence_bits, size)),
                "run": In(1),
                "product": Out(machine.op_lanes),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, levels, streams = Module(), list(self.levels), []
        if len(levels) < len(self.loads):
            levels = [wire(m, Mux(self.loads.any(), levels[0], 0), "bus")] * len(self.loads)
        for at, (load, own) in enumerate(zip(self.loads, levels, strict=True)):
            column = Column(self._machine)
            m.submodules[f"column{at}"] = Replica(column, "column")
            m.d.comb += [
                column.load.eq(load),
                column.levels.eq(own),
                column.number.eq(self.numbers[at]),
            ]
            streams.append(column.fires)
        m.d.comb += self.product.eq(product(m, self._machine, streams, self.run))
        return m


class Rows(wiring.Component):
    """One batch of rows: N columns of OP blocks, in about √N banks, and each row's product."""

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine, columns = machine, machine.factor_columns
        super().__init__(
            {
                "load": In(1),
                "column": In(index(columns // machine.transfer_columns)),
                "levels": In(levels_layout(machine)),
                "numbers": In(data.ArrayLayout(machine.evidence_bits, columns)),
                "run": In(1),
                "bits": Out(machine.op_lanes),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, streams = Module(), self._machine, []
        size, together = isqrt(machine.factor_columns), machine.transfer_columns
        for first in range(0, machine.factor_columns, size):
            columns = range(machine.factor_columns)[first : first + size]
            bank = Bank(machine, len(columns))
            m.submodules[f"bank{first // size}"] = Replica(bank, f"bank_of_{len(columns)}")
            m.d.comb += [
                bank.loads.eq(Cat(self.load & (self.column == c // together) for c in columns)),
                bank.levels.eq(self.levels[first % together :][: len(bank.levels)]),
                bank.numbers.eq(self.numbers[columns.start : columns.stop]),
                bank.run.eq(self.run),
            ]
            streams.append(bank.product)
        m.d.comb += self.bits.eq(product(m, machine, streams, self.run))
        return m
