# amaranth: UnusedElaboratable=no
"""The streams of shared rows, kept until every line has used them."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.sharing import Sharing

from ..sliced import planes
from ..verilog import Replica
from .interfaces import steps_signature
from .rows import product


class Streams(wiring.Component):
    """A shift register of `length` bits for each lane, with no reset.

    `write` shifts `new` in. `turn` shifts `bits` back in, so that it plays again and again.
    """

    def __init__(self, *, length: int, lanes: int) -> None:
        self._length = length
        super().__init__({"write": In(1), "turn": In(1), "new": In(lanes), "bits": Out(lanes)})

    def elaborate(self, platform: object) -> Module:
        m, lanes = Module(), len(self.bits)
        kept = Signal(planes(self._length, lanes).size, reset_less=True)
        m.d.comb += self.bits.eq(kept[:lanes])
        with m.If(self.write | self.turn):
            m.d.sync += kept.eq(Cat(kept[lanes:], Mux(self.write, self.new, self.bits)))
        return m


class SharedRows(wiring.Component):
    """Keeps each batch of rows as it is `made`, and multiplies them for each batch of lines.

        made ─▶ Streams ─┬─▶ a line's row of factor 0 ─┐
                Streams ─┼─▶ a line's row of factor 1 ─┼─▶ product ─▶ bits
                  ...    └─▶ ...                      ─┘

    Which row a line takes is only wiring. A row's stream is far shorter than its N levels.
    """

    def __init__(self, machine: MatrixParameters, sharing: Sharing) -> None:
        self._machine, self._sharing = machine, sharing
        super().__init__(
            {
                "steps": In(steps_signature(machine)),
                "made": In(machine.op_lanes),
                "bits": Out(machine.line_lanes),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, steps, rows = Module(), self._machine, self.steps, []
        for number, batch in enumerate(machine.row_batches):
            kept = Streams(length=machine.stream_bits, lanes=len(batch.rows))
            m.submodules[f"streams{number}"] = Replica(kept, f"streams_of_{len(batch.rows)}")
            m.d.comb += [
                kept.write.eq(steps.make & (steps.row_batch == number)),
                kept.turn.eq(steps.run),
                kept.new.eq(self.made),
            ]
            rows += list(kept.bits)
        factors = [
            Signal.like(self.bits, name=f"factor{f}") for f in range(len(self._sharing.rows))
        ]
        with m.Switch(steps.batch):
            for number, lines in enumerate(machine.line_batches):
                with m.Case(number):
                    for factor, taken in zip(factors, self._sharing.rows.tolist(), strict=True):
                        m.d.comb += factor.eq(Cat(rows[taken[line]] for line in lines))
        m.d.comb += self.bits.eq(product(m, machine, factors, steps.run))
        return m
