"""One frame after another, from its evidences to its vote."""

from __future__ import annotations

from amaranth.hdl import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..parts import register, taken
from .controller import Controller
from .draws import draws_signature
from .grid import Grid
from .interfaces import counts_layout, steps_signature, transfer_layout, vote_layout
from .judge import Judge


class Voter(wiring.Component):
    """Matches `golden.matrix.model.run_block`, on any `draws`. `machine.Matrix` has the ports."""

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "evidences": In(stream.Signature(transfer_layout(machine))),
                "draws": Out(draws_signature(machine)),
                "fresh": In(1),
                "votes": Out(stream.Signature(vote_layout(machine))),
                "steps": Out(steps_signature(machine)),
                "bits": Out(machine.line_lanes),
                "counts": Out(counts_layout(machine)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, vote = Module(), self._machine, self.votes.payload
        m.submodules.controller = controller = Controller(machine)
        m.submodules.grid = grid = Grid(machine)
        m.submodules.judge = judge = Judge(machine)
        steps, transfer = controller.steps, self.evidences.payload
        wiring.connect(m, steps, grid.steps, wiring.flipped(self.steps))
        m.d.comb += [
            controller.transfers.valid.eq(self.evidences.valid),
            self.evidences.ready.eq(controller.transfers.ready),
            controller.decided.eq(judge.decided),
            controller.fresh.eq(self.fresh),
            controller.votes.ready.eq(self.votes.ready),
            self.draws.restart.eq(controller.restart),
            self.draws.next_frame.eq(taken(self.votes)),
            self.draws.rewind.eq(controller.loaded),
            self.draws.advance.eq(steps.make if machine.sharing else steps.run),
            grid.levels.eq(transfer.levels),
            grid.numbers.eq(self.draws.numbers),
            judge.counts.eq(grid.counts),
            judge.batch.eq(steps.batch),
            judge.check.eq(controller.check),
            judge.keep.eq(controller.checking & (steps.batch != len(machine.line_batches) - 1)),
            judge.key.eq(self.draws.key),
            self.bits.eq(grid.bits),
            self.counts.eq(grid.counts),
            self.votes.valid.eq(controller.votes.valid),
        ]
        with m.If(self.votes.valid):
            m.d.comb += [vote.line.eq(judge.line), vote.weight.eq(judge.strength)]
        if machine.worth_bits:
            worth, quiet = register(machine.worth_bits, "worth"), register(1, "quiet")
            with m.If(steps.load):
                m.d.sync += [worth.eq(transfer.worth), quiet.eq(transfer.quiet)]
            with m.If(self.votes.valid):
                m.d.comb += [vote.weight.eq(judge.strength * worth), vote.quiet.eq(quiet)]
        return m
