"""One frame's evidences, each kept once however many lines share it."""

from __future__ import annotations

import math
from itertools import accumulate

from amaranth.hdl import Array, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.wide_pairs import WIDE_EVIDENCE_BITS
from stochloc.golden.matrix.worth import most_total
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.golden.stream.products import gains

from ..memories import SinglePort
from ..parts import greater, register, select, wire
from .table import delay_shape, is_wide

#: A wide pair's row holds the highest of so many lags, up to its own. No line spans fewer.
_POOL = 3


class Rows(wiring.Component):
    """A row for each delay of each pair, in one memory, and each pair's highest evidence.

    It does one thing at a time to one `column`. Hold `fill` or `ask` until it is answered.

    | Port | Carries |
    |---|---|
    | `fill`, `filled` | Take the column's evidences from `close` or `wide`; this is the last |
    | `top` | The total of a line that had every pair's highest evidence |
    | `ask`, `known` | Look up a line's `delay`, and `span` lags each side of it on a wide pair |
    | `shortfall` | With `known`: by how much that is under the column's highest |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "close": In(stream.Signature(machine.evidence_bits)),
                "wide": In(stream.Signature(WIDE_EVIDENCE_BITS)),
                "column": In(range(len(machine.pairs))),
                "fill": In(1),
                "filled": Out(1),
                "top": Out(range(most_total(machine, machine.vote_rule) + 1)),
                "ask": In(1),
                "delay": In(delay_shape(machine)),
                "span": In(range(machine.wide_span + 1)),
                "known": Out(1),
                "shortfall": Out(machine.evidence_bits),
            }
        )

    @staticmethod
    def line_cycles(machine: StreamParameters) -> int:
        """To answer for every column."""
        reads = math.ceil((2 * machine.wide_span + 1) / _POOL)
        return 2 * len(machine.close_pairs) + (reads + 1) * len(machine.wide_pairs)

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        close, wide = len(machine.close_pairs), len(machine.wide_pairs)
        reaches = [machine.close_reach] * close + [machine.wide_reach] * wide
        bits = [machine.evidence_bits] * close + [WIDE_EVIDENCE_BITS] * wide
        *firsts, depth = accumulate((2 * reach + 1 for reach in reaches), initial=0)
        m.submodules.rows = rows = SinglePort(max(bits), depth, bulk=1)
        spanning = is_wide(m, machine, self.column)
        tops = [register(each, "top") for each in bits]
        top = wire(m, Value.cast(Array(tops)[self.column]), "highest")
        m.d.comb += self.top.eq(
            sum(each * int(n) for each, n in zip(tops, gains(machine), strict=True))
        )

        row = Signal(range(2 * max(reaches) + 1))
        new = wire(m, Mux(spanning, self.wide.payload, self.close.payload), "new")
        latest, two = register(WIDE_EVIDENCE_BITS, "latest"), register(WIDE_EVIDENCE_BITS, "two")
        m.d.comb += [
            self.close.ready.eq(self.fill & ~spanning),
            self.wide.ready.eq(self.fill & spanning),
            rows.write.eq(self.fill & Mux(spanning, self.wide.valid, self.close.valid)),
            # A pair's first two rows are never read, so what came before them does not matter.
            rows.write_data.eq(Mux(spanning, greater(self.wide.payload, two), new)),
        ]
        with m.If(rows.write):
            m.d.comb += self.filled.eq(row == 2 * Mux(spanning, reaches[-1], reaches[0]))
            m.d.sync += row.eq(Mux(self.filled, 0, row + 1))
            with m.If((row == 0) | (new > top)):
                m.d.sync += Array(tops)[self.column].eq(new)
            with m.If(spanning):
                m.d.sync += [latest.eq(new), two.eq(greater(self.wide.payload, latest))]

        # Rows are read from the span's far end, and the last is moved up to its near end.
        back = Signal(range(2 * machine.wide_span + _POOL))
        near, far = _POOL - 1 - self.span, self.span - back
        last = wire(m, ~spanning | (far <= near), "last")
        wanted = self.delay + Mux(spanning, Mux(last, near, far), 0)
        middles = [first + reach for first, reach in zip(firsts, reaches, strict=True)]
        kept, evidence = register(WIDE_EVIDENCE_BITS, "kept"), rows.read_data
        if wide:
            evidence = wire(m, greater(evidence, kept), "evidence")
        m.d.comb += [
            rows.addr.eq(
                Mux(self.fill, select(firsts, self.column), select(middles, self.column))
                + Mux(self.fill, row, wanted)
            ),
            rows.read.eq(self.ask & ~self.known),
            self.shortfall.eq(top - evidence),
        ]
        m.d.sync += self.known.eq(rows.read & last)
        with m.If(rows.read):
            m.d.sync += [kept.eq(Mux(back == 0, 0, evidence)), back.eq(Mux(last, 0, back + _POOL))]
        return m
