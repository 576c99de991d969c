"""The fusion counter bank."""

from __future__ import annotations

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from .interfaces import line_shape, total_layout, vote_layout


class FusionBank(wiring.Component):
    """Sum each frame's vote into its line's counter (Frisch et al., section II-B).

    Takes a vote every other cycle. Three cycles after a block's last vote it offers the totals,
    a line a cycle, and clears each as it goes. After reset it takes a cycle a line to clear.
    `fresh` is high between blocks. Matches `golden.matrix.fusion.tally`.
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
        m, machine = Module(), self._machine
        m.submodules.counters = counters = memory.Memory(
            shape=range(machine.full_total + 1), depth=len(line_shape(machine)), init=[]
        )
        read, write = counters.read_port(), counters.write_port()
        line = Signal(line_shape(machine))
        weight = Signal.like(self.votes.payload.weight)
        frame = Signal(range(max(machine.frames, 2)))
        last = line == machine.lines - 1
        following = Mux(last, 0, line + 1)
        m.d.comb += [
            read.en.eq(0),
            write.addr.eq(line),
            self.totals.payload.line.eq(line),
            self.totals.payload.total.eq(Mux(self.totals.valid, read.data, 0)),
            self.totals.payload.last.eq(last),
        ]
        with m.FSM():
            with m.State("clear"):
                m.d.comb += write.en.eq(1)
                m.d.sync += line.eq(following)
                with m.If(last):
                    m.next = "listen"
            with m.State("listen"):
                m.d.comb += [self.votes.ready.eq(1), self.fresh.eq(frame == 0)]
                with m.If(self.votes.valid):
                    m.d.comb += [read.en.eq(1), read.addr.eq(self.votes.payload.line)]
                    m.d.sync += [
                        line.eq(self.votes.payload.line),
                        weight.eq(self.votes.payload.weight),
                    ]
                    m.next = "add"
            with m.State("add"):
                m.d.comb += [write.en.eq(1), write.data.eq(read.data + weight)]
                m.d.sync += frame.eq(frame + 1)
                m.next = "listen"
                with m.If(frame == machine.frames - 1):
                    m.d.sync += [frame.eq(0), line.eq(0)]
                    m.next = "fetch"
            with m.State("fetch"):
                m.d.comb += read.en.eq(1)
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.totals.valid.eq(1)
                with m.If(self.totals.ready):
                    m.d.comb += [write.en.eq(1), read.en.eq(~last), read.addr.eq(following)]
                    m.d.sync += line.eq(following)
                    with m.If(last):
                        m.next = "listen"
        return m
