"""Finds and counts the talkers."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import StreamParameters

from ..parts import register, shift_in, step, taken, wire
from .reader import Reader, found_layout, others_layout

_ROUNDS = 2


class Search(wiring.Component):
    """Matches `golden.search.search`.

    The talkers lie on a ring of `max_talkers` places, which goes round once for the first two,
    and once more to find the first again and then the rest. A scan is always for the first place,
    given the others.

    | Port | Carries |
    |---|---|
    | `requests` | The `most` talkers to find, and whether to `guess`; taken only as `counts` is |
    | `counts` | How many were found |
    | `places` | While a count is on offer, two rounds of the places. Take them all first |
    | `others`, `found` | A scan, and its best line |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine, counts = machine, range(machine.max_talkers + 1)
        super().__init__(
            {
                "requests": In(stream.Signature(data.StructLayout({"most": counts, "guess": 1}))),
                "counts": Out(stream.Signature(counts)),
                "places": Out(stream.Signature(found_layout(machine))),
                "others": Out(stream.Signature(others_layout(machine))),
                "found": In(stream.Signature(found_layout(machine))),
            }
        )

    @staticmethod
    def cycles(machine: StreamParameters) -> int:
        """The most for one search, with its scans."""
        scans = machine.max_talkers + 1
        return scans * Reader.cycles(machine) + _ROUNDS * machine.max_talkers + 1

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        request, new, most = self.requests.payload, self.found.payload, machine.max_talkers
        ring = [register(found_layout(machine), "place") for _ in range(most)]
        used, count, turn = Signal(most), self.counts.payload, Signal(range(most))
        turning, replacing, again = Signal(), Signal(), Signal()
        shown = Signal(range(_ROUNDS + 1))
        m.d.comb += [
            self.others.payload.lines.eq(Cat(each.line for each in ring)),
            self.others.payload.counts[1:].eq(used[1:]),
            self.found.ready.eq(1),
            self.places.payload.eq(ring[0]),
        ]
        with m.If(turning):
            m.d.sync += shift_in(ring, Mux(replacing, new, ring[0]))
            m.d.sync += shift_in(used, replacing | used[0])

        def go_round(scanning: Value, then: str) -> None:
            m.d.comb += [self.others.valid.eq(scanning), turning.eq(~scanning | self.found.valid)]
            with m.If(turning), m.If(step(m, turn, most)):
                m.next = then

        sure = wire(m, new.score > machine.least_chip_score, "sure")
        extending = wire(m, (turn == count) & (count != request.most), "extending")
        with m.If(self.found.valid):
            m.d.comb += replacing.eq(used[0] | sure | request.guess & new.score.any())
            with m.If(replacing & extending):
                m.d.sync += [count.eq(count + 1), again.eq(sure & (turn == 1))]

        with m.FSM():
            with m.State("FIRST_TWO"), m.If(self.requests.valid):
                go_round(extending & (turn < 2), "THE_REST")
            with m.State("THE_REST"):
                go_round(Mux(turn < 2, again & (turn == 0), extending), "ANSWER")
            with m.State("ANSWER"):
                m.d.comb += [self.counts.valid.eq(1), self.requests.ready.eq(self.counts.ready)]
                m.d.comb += [self.places.valid.eq(shown != _ROUNDS), turning.eq(taken(self.places))]
                with m.If(turning), m.If(step(m, turn, most)):
                    m.d.sync += shown.eq(shown + 1)
                with m.If(self.counts.ready):
                    m.d.sync += Cat(count, used, again, shown).eq(0)
                    m.next = "FIRST_TWO"
        return m
