"""The state machine that loads, runs and judges each frame."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters


class Controller(wiring.Component):
    """Sequence the frames of a block. Matches `golden.matrix.model.MatrixModel.frame`.

        wait ─▶ load ─▶ run ─▶ check ─▶ vote ─▶ load, or wait after the last frame
                         ▲───────┘

    A check ends the frame at full length, or sooner if no line has fired or one leads `alone`
    with `best` at least `clear_count`. `votes` carries the weight. A block starts once the fusion
    bank is `fresh`. `golden.matrix.model.vote_cycles` gives the timing.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "columns": In(stream.Signature(0)),
                "votes": Out(stream.Signature(range(machine.full_weight + 1))),
                "best": In(machine.count_bits),
                "alone": In(1),
                "fresh": In(1),
                "restart": Out(1),
                "load": Out(1),
                "column": Out(range(max(machine.columns, 2))),
                "run": Out(1),
                "clear": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        elapsed = Signal(machine.count_bits)
        frame = Signal(range(max(machine.frames, 2)))
        winner_is_clear = self.alone & (self.best >= machine.clear_count)

        if machine.weighted_votes:
            for halvings, cycles in enumerate(reversed(machine.checks)):
                with m.If(elapsed == cycles):
                    m.d.comb += self.votes.payload.eq(self.best << halvings)
        else:
            m.d.comb += self.votes.payload.eq(self.best.any())

        with m.FSM():
            with m.State("wait"):
                with m.If(self.fresh):
                    m.d.comb += self.restart.eq(1)
                    m.next = "load"
            with m.State("load"):
                m.d.comb += [self.columns.ready.eq(1), self.load.eq(self.columns.valid)]
                with m.If(self.load):
                    m.d.sync += self.column.eq(self.column + 1)
                    with m.If(self.column == machine.columns - 1):
                        m.d.sync += self.column.eq(0)
                        m.next = "run"
            with m.State("run"):
                m.d.comb += self.run.eq(1)
                m.d.sync += elapsed.eq(elapsed + 1)
                with m.If(Cat(elapsed == cycles - 1 for cycles in machine.checks).any()):
                    m.next = "check"
            with m.State("check"):
                m.next = "run"
                with m.If((elapsed == machine.cycles) | (self.best == 0) | winner_is_clear):
                    m.next = "vote"
            with m.State("vote"):
                m.d.comb += self.votes.valid.eq(1)
                with m.If(self.votes.ready):
                    m.d.comb += self.clear.eq(1)
                    m.d.sync += [elapsed.eq(0), frame.eq(frame + 1)]
                    m.next = "load"
                    with m.If(frame == machine.frames - 1):
                        m.d.sync += frame.eq(0)
                        m.next = "wait"
        return m
