"""A report, as bytes."""

from __future__ import annotations

from collections.abc import Sequence

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.packets import HEADER, LEVEL, PICK, QUIET, VOTE, Layout, size

from ..parts import step, wire

#: A byte of a packet.
BYTES = stream.Signature(data.StructLayout({"data": 8, "last": 1}))


class Encoder(wiring.Component):
    """Sends from a register. Matches `golden.stream.packets.encode_report`.

    | Port | Carries |
    |---|---|
    | `reports` | A `count` of talkers, a `verdict` and `lost`; taken as the last byte is made |
    | `picks` | For each report, `most` scores, then as many quiet parts. Only `count` are sent |
    | `votes` | If it has a layout of a `vote`: the bank's, up to one that weighs 0 |
    | `packets` | `BYTES` |
    """

    #: For each byte.
    CYCLES = 2

    def __init__(
        self,
        most: int,
        pick: data.StructLayout,
        verdict: data.StructLayout,
        vote: data.StructLayout | None = None,
    ) -> None:
        self._most, self._sends_bank = most, vote is not None
        report = data.StructLayout({"count": range(most + 1), "verdict": verdict, "lost": 1})
        ports = {"reports": In(stream.Signature(report)), "picks": In(stream.Signature(pick))}
        votes = {} if vote is None else {"votes": In(stream.Signature(vote))}
        super().__init__({**ports, **votes, "packets": Out(BYTES)})

    def elaborate(self, platform: object) -> Module:
        m, report, found = Module(), self.reports.payload, self.picks.payload
        verdict, byte = report.verdict, Signal(self.packets.payload.shape())
        place, item = Signal(range(size(PICK))), Signal(range(max(self._most, len(verdict.dead))))
        free, wanted = wire(m, self.reports.valid & ~self.packets.valid, "free"), Signal()
        with m.If(wanted):
            m.d.sync += [self.packets.payload.eq(byte), self.packets.valid.eq(1)]
        with m.Elif(self.packets.ready):
            m.d.sync += self.packets.valid.eq(0)

        def send(layout: Layout, values: Sequence[Value | int], shown: Value | int = 1) -> Value:
            """Make the next byte of a word, if it is `shown`. Gives whether that is its last."""
            word = Signal(data.StructLayout(layout))
            m.d.comb += [word[name].eq(value) for name, value in zip(layout, values, strict=True)]
            m.d.comb += [byte.data.eq(word.as_value().word_select(place, 8)), wanted.eq(shown)]
            return step(m, place, size(layout))

        def send_picks(layout: Layout, values: Sequence[Value], then: str) -> None:
            with m.If(free & self.picks.valid), m.If(send(layout, values, item < report.count)):
                m.d.comb += self.picks.ready.eq(1)
                with m.If(step(m, item, self._most)):
                    m.next = then

        with m.FSM():
            with m.State("HEADER"), m.If(free):
                flags = report.count, verdict.steady, report.lost, 1, self._sends_bank, verdict.dead
                with m.If(send(HEADER, flags)):
                    m.next = "PICKS"
            with m.State("PICKS"):
                send_picks(PICK, (found.line, found.score), "QUIET")
            with m.State("QUIET"):
                send_picks(QUIET, (found.score,), "VOTES" if self._sends_bank else "LEVELS")
            if self._sends_bank:
                vote = self.votes.payload
                with m.State("VOTES"), m.If(free & self.votes.valid):
                    with m.If(send(VOTE, (vote.line, vote.weight, vote.quiet))):
                        m.d.comb += self.votes.ready.eq(1)
                        with m.If(vote.weight == 0):
                            m.next = "LEVELS"
            with m.State("LEVELS"), m.If(free), m.If(send(LEVEL, (verdict.loudest[item],))):
                with m.If(step(m, item, len(verdict.dead))):
                    m.d.comb += [byte.last.eq(1), self.reports.ready.eq(1)]
                    m.next = "HEADER"
        return m
