"""The state machine that loads, runs and judges each frame."""

from __future__ import annotations

from amaranth.hdl import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..parts import select, step
from .interfaces import index, steps_signature


class Controller(wiring.Component):
    """Sequence the frames of a block, in the cycles that `golden.matrix.timing` gives.

                 ┌─── next batch of lines ───┐
        wait ─▶ load ────────────────▶ run ─▶ check ─▶ vote ─▶ load, or wait after the last frame
                 ▲ └─▶ make ──────────▶ ▲───────┘
                 └─ next batch of rows

    Shared rows are all made first, so their lines need no more loading. A check ends a batch at
    full length, and the last batch as soon as the frame is `decided`. A block starts once the
    fusion bank is `fresh`.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "transfers": In(stream.Signature(0)),
                "votes": Out(stream.Signature(0)),
                "steps": Out(steps_signature(machine)),
                "check": Out(index(len(machine.checks))),
                "checking": Out(1),
                "decided": In(1),
                "fresh": In(1),
                "restart": Out(1),
                "loaded": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, steps = Module(), self._machine, self.steps
        frame = Signal(index(machine.frames))
        last_batch = steps.batch == len(machine.line_batches) - 1
        at_full_length = self.check == len(machine.checks) - 1
        cleared = [steps.cycle.eq(0), self.check.eq(0)]

        with m.FSM():
            with m.State("wait"):
                with m.If(self.fresh):
                    m.d.comb += self.restart.eq(1)
                    m.next = "load"
            with m.State("load"):
                m.d.comb += [self.transfers.ready.eq(1), steps.load.eq(self.transfers.valid)]
                with m.If(steps.load):
                    count = machine.factor_columns // machine.transfer_columns
                    with m.If(step(m, steps.column, count)):
                        m.d.comb += self.loaded.eq(1)
                        m.next = "make" if machine.sharing else "run"
            if machine.sharing:
                with m.State("make"):
                    m.d.comb += steps.make.eq(1)
                    with m.If(step(m, steps.cycle, machine.stream_bits)):
                        m.next = "load"
                        with m.If(step(m, steps.row_batch, len(machine.row_batches))):
                            m.next = "run"
            with m.State("run"):
                m.d.comb += steps.run.eq(1)
                m.d.sync += steps.cycle.eq(steps.cycle + 1)
                with m.If(steps.cycle == select([n - 1 for n in machine.checks], self.check)):
                    m.next = "check"
            with m.State("check"):
                m.d.comb += self.checking.eq(1)
                with m.If(last_batch & (at_full_length | self.decided)):
                    m.next = "vote"
                with m.Elif(at_full_length):
                    m.d.comb += steps.clear.eq(1)
                    m.d.sync += [*cleared, steps.batch.eq(steps.batch + 1)]
                    m.next = "run" if machine.sharing else "load"
                with m.Else():
                    m.d.sync += self.check.eq(self.check + 1)
                    m.next = "run"
            with m.State("vote"):
                m.d.comb += self.votes.valid.eq(1)
                with m.If(self.votes.ready):
                    m.d.comb += steps.clear.eq(1)
                    m.d.sync += [*cleared, steps.batch.eq(0)]
                    m.next = "load"
                    with m.If(step(m, frame, machine.frames)):
                        m.next = "wait"
        return m
