"""Squares the picks' scores on their way out."""

from __future__ import annotations

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import StreamParameters

from ..parts import count, step, taken
from .reader import found_layout


def pick_layout(machine: StreamParameters) -> data.StructLayout:
    most = machine.most_score * machine.stress.most_gain
    return data.StructLayout({"line": range(machine.lines), "score": range(most + 1)})


class Stress(wiring.Component):
    """Multiplies by adding, since it has all day. Matches `golden.matrix.reader.Stress`.

    | Port | Carries |
    |---|---|
    | `places` | Two rounds of `max_talkers` places; each is taken only as its pick is |
    | `picks` | Each one's `line`, with its `score` or, in the second round, its quiet part |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        places, picks = (stream.Signature(each(machine)) for each in (found_layout, pick_layout))
        super().__init__({"places": In(places), "picks": Out(picks)})

    @staticmethod
    def cycles(machine: StreamParameters) -> int:
        """For both rounds."""
        return 2 * machine.max_talkers * (machine.stress.most_gain + 1)

    def elaborate(self, platform: object) -> Module:
        m, stress, found, pick = (
            Module(),
            self._machine.stress,
            self.places.payload,
            self.picks.payload,
        )
        added, most = Signal(range(stress.most_gain)), self._machine.max_talkers
        place, second_round = Signal(range(most)), Signal()
        m.d.comb += [pick.line.eq(found.line), self.places.ready.eq(taken(self.picks))]
        with m.If(taken(self.picks)):
            m.d.sync += [pick.score.eq(0), self.picks.valid.eq(0)]
            count(m, (place, most), (second_round, 2))
        with m.Elif(self.places.valid & ~self.picks.valid):
            # It takes as long for any score, since an empty place holds none.
            m.d.sync += self.picks.valid.eq(step(m, added, stress.most_gain))
            with m.If(added <= found.score >> stress.shift):
                m.d.sync += pick.score.eq(pick.score + Mux(second_round, found.quiet, found.score))
        return m
