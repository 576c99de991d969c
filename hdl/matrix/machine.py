"""The whole machine: evidences in, votes and the fused map out."""

from __future__ import annotations

from amaranth.hdl import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..sliced import Argmax
from ..sources import CIRCUITS
from .controller import Controller
from .fusion import FusionBank
from .grid import Grid
from .interfaces import column_layout, counts_layout, total_layout, vote_layout

TOP = "matrix"


class Matrix(wiring.Component):
    """The stochastic machine of Frisch et al., section II-C.

                      sources
                         ▼
        evidences ─▶   grid  ─▶ argmax ─┬─▶ fusion ─▶ totals
                    (controller)        └─▶ votes

    `evidences` takes a frame's columns in order, one a cycle. `votes` offers one for each frame,
    and until it is taken `counts` holds that frame's line counters. After a block's last vote,
    `totals` offers every line's sum. `run` and `bits` show the lines' bit streams.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "evidences": In(stream.Signature(column_layout(machine))),
                "votes": Out(stream.Signature(vote_layout(machine))),
                "totals": Out(stream.Signature(total_layout(machine))),
                "counts": Out(counts_layout(machine)),
                "run": Out(1),
                "bits": Out(machine.lines),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        m.submodules.controller = controller = Controller(machine)
        m.submodules.sources = sources = CIRCUITS[machine.source](
            machine.columns, machine.evidence_bits, machine.seed
        )
        m.submodules.grid = grid = Grid(machine)
        m.submodules.argmax = argmax = Argmax(bits=machine.count_bits, lanes=machine.lines)
        m.submodules.fusion = fusion = FusionBank(machine)
        wiring.connect(m, fusion.totals, wiring.flipped(self.totals))
        m.d.comb += [
            controller.columns.valid.eq(self.evidences.valid),
            self.evidences.ready.eq(controller.columns.ready),
            controller.best.eq(argmax.best),
            controller.alone.eq(argmax.alone),
            controller.fresh.eq(fusion.fresh),
            sources.restart.eq(controller.restart),
            sources.advance.eq(controller.run),
            grid.load.eq(controller.load),
            grid.column.eq(controller.column),
            grid.levels.eq(self.evidences.payload),
            grid.numbers.eq(sources.numbers),
            grid.run.eq(controller.run),
            grid.clear.eq(controller.clear),
            argmax.counts.eq(grid.counts),
            self.counts.eq(grid.counts),
            self.run.eq(controller.run),
            self.bits.eq(grid.bits),
            # A frame outlasts the bank's addition, so the bank is ready whenever a vote is valid.
            self.votes.valid.eq(controller.votes.valid),
            self.votes.payload.line.eq(argmax.lane),
            self.votes.payload.weight.eq(controller.votes.payload),
            controller.votes.ready.eq(self.votes.ready),
            fusion.votes.valid.eq(self.votes.valid & self.votes.ready),
            fusion.votes.payload.eq(self.votes.payload),
        ]
        return m
