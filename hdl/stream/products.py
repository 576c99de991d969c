"""Eq. 3 for one line, a column at a time. Both ways match `golden.stream.products`."""

from __future__ import annotations

import numpy as np
from amaranth.hdl import Array, Cat, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.draws import Draws
from stochloc.golden.sources import LFSR_WIDTH, numbers
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.golden.stream.products import full_count, levels

from ..parts import positive_part, register, select, wire
from .table import is_wide


class Product(wiring.Component):
    """`count` is that of the columns so far, with this one's `shortfall`. It is combinational.

    `keep` goes on to the next `column`; column 0 starts a new line. `salt` is the seeder's state.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "column": In(range(len(machine.pairs))),
                "shortfall": In(machine.evidence_bits),
                "salt": In(LFSR_WIDTH),
                "keep": In(1),
                "count": Out(range(full_count(machine) + 1)),
            }
        )


class BitStreams(Product):
    """An OP block, the line's AND gate and its counter, as in the paper, for all cycles at once.

        shortfall ─► level ─► ≥ ─► AND ─► count the ones
                              ▲     ▲ │
        salt ─► XOR ─► numbers ┘     └─┘ the columns before

    A column's numbers are points of a Sobol sequence, which each frame's salt shifts.
    """

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        draws, (close, *_, wide) = Draws.of(machine.matrix), np.repeat(levels(machine), 2, axis=0)
        by_kind = (select(each.tolist(), self.shortfall) for each in (wide, close))
        level = wire(m, Mux(is_wide(m, machine, self.column), *by_kind), "level")
        flips = Array(Cat(self.salt[bit] for bit in bits) for bits in draws.mixes.tolist())
        shift = wire(m, Value.cast(flips[self.column]), "shift")
        points = numbers(
            "sobol", sources=draws.sources, bits=draws.bits, seed=draws.seed, cycles=machine.cycles
        )
        fires = Cat(level >= (select(each, self.column) ^ shift) for each in points.tolist())
        before = register(machine.cycles, "before")
        so_far = Mux(self.column == 0, (1 << machine.cycles) - 1, before)
        ones = wire(m, Mux(level.any(), fires & so_far, 0), "ones")
        m.d.comb += self.count.eq(_sum(list(ones)))
        with m.If(self.keep):
            m.d.sync += before.eq(ones)
        return m


class LogSum(Product):
    """Takes each shortfall off the full count."""

    def elaborate(self, platform: object) -> Module:
        m, machine, before = Module(), self._machine, register(len(self.count), "before")
        close = self.shortfall << machine.vote_rule.close_shift
        term = Mux(is_wide(m, machine, self.column), self.shortfall, close)
        so_far = Mux(self.column == 0, full_count(machine), before)
        m.d.comb += self.count.eq(positive_part(m, so_far - term))
        with m.If(self.keep):
            m.d.sync += before.eq(self.count)
        return m


def _sum(terms: list[Value]) -> Value:
    """As a balanced tree."""
    half = len(terms) // 2
    return _sum(terms[:half]) + _sum(terms[half:]) if half else terms[0]
