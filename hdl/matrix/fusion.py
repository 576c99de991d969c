"""The fusion counter bank."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..memories import SinglePort
from ..parts import step
from .interfaces import index, total_layout, vote_layout


class FusionBank(wiring.Component):
    """Sum each frame's vote into its line's counter (Frisch et al., section II-B).

    Takes a vote every other cycle. Three cycles after a block's last vote it offers the totals,
    a line a cycle, and takes one more to clear each that is not 0. After reset it takes a cycle a
    line to clear. `fresh` is high between blocks. Matches `golden.matrix.fusion.tally`.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "votes": In(stream.Signature(vote_layout(machine))),
                "totals": Out(stream.Signature(total_layout(machine))),
                "fresh": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, out = Module(), self._machine, self.totals.payload
        word = data.StructLayout({"total": len(out.total), "quiet": len(out.quiet)})
        m.submodules.counters = counters = SinglePort(word.size, machine.lines)
        old, new = word(counters.read_data), word(counters.write_data)
        vote, frame = Signal(vote_layout(machine), name="vote"), Signal(index(machine.frames))
        m.d.comb += [counters.addr.eq(out.line), out.last.eq(out.line == machine.lines - 1)]
        with m.FSM():
            with m.State("clear"):
                m.d.comb += counters.write.eq(1)
                with m.If(step(m, out.line, machine.lines)):
                    m.next = "listen"
            with m.State("listen"):
                m.d.comb += [self.votes.ready.eq(1), self.fresh.eq(frame == 0)]
                with m.If(self.votes.valid):
                    m.d.comb += [counters.read.eq(1), counters.addr.eq(self.votes.payload.line)]
                    m.d.sync += vote.eq(self.votes.payload)
                    m.next = "add"
            with m.State("add"):
                m.d.comb += [
                    counters.write.eq(1),
                    counters.addr.eq(vote.line),
                    new.total.eq(old.total + vote.weight),
                    new.quiet.eq(old.quiet + Mux(vote.quiet.any(), vote.weight, 0)),
                ]
                m.next = "listen"
                with m.If(step(m, frame, machine.frames)):
                    m.next = "fetch"
            with m.State("fetch"):
                m.d.comb += counters.read.eq(1)
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += [self.totals.valid.eq(1), Cat(out.total, out.quiet).eq(old)]
                with m.If(self.totals.ready):
                    with m.If(old.total != 0):
                        m.d.comb += counters.write.eq(1)
                        m.next = "fetch"
                    with m.Elif(~out.last):
                        m.d.comb += [counters.read.eq(1), counters.addr.eq(out.line + 1)]
                    with m.If(step(m, out.line, machine.lines)):
                        m.next = "listen"
        return m
