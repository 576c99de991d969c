"""One pass over the fusion bank, for the line with the highest score."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.reader import (
    BAR_SHIFT,
    SCORE_SHIFT,
    SPENT,
    WHOLE_SHARE,
    Bell,
    bells,
    claims,
    credit_table,
)
from stochloc.golden.stream.parameters import StreamParameters

from ..parts import greater, positive_part, register, select, shift_in, step, wire
from .bank import bank_port
from .table import delay_shape, is_wide, table_port

#: The low bits of a sum that its score does without: two more for the prior, which is in quarters.
_FRACTION = SCORE_SHIFT + 2


def found_layout(machine: StreamParameters) -> data.StructLayout:
    """A `line`, its `score`, and the part of that from `quiet` frames."""
    score = range(machine.most_score + 1)
    return data.StructLayout({"line": range(machine.lines), "score": score, "quiet": score})


def others_layout(machine: StreamParameters) -> data.StructLayout:
    """Some `lines`, and a bit for each that `counts`."""
    lines = data.ArrayLayout(range(machine.lines), machine.max_talkers)
    return data.StructLayout({"lines": lines, "counts": machine.max_talkers})


class Task(enum.Enum, shape=2):  # type: ignore[call-arg, misc]
    """What a line's shares of the votes are for."""

    CLAIM = 0  # another talker raises their bars
    SCORE = 1
    QUIET = 2  # the best line's score from quiet frames


class Shares(wiring.Component):
    """A line's share of a vote, a pair a cycle. Matches `golden.matrix.reader.BankReader.shares`.

    While `learn` is high it takes the line's `delay` for each `pair`, and while `compare` is, the
    vote's. `last` marks the last pair, and `share` is whole from the cycle after.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        given = {"learn": In(1), "compare": In(1), "delay": In(delay_shape(machine))}
        told = {"pair": Out(range(len(machine.pairs))), "last": Out(1)}
        super().__init__({**given, **told, "share": Out(range(WHOLE_SHARE + 1))})

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        own = [register(delay_shape(machine), "own") for _ in machine.pairs]
        apart = wire(m, abs(Mux(self.compare, self.delay - own[0], 0)), "apart")
        close, wide = (_part(m, bell, apart) for bell in bells(machine, machine.vote_rule))
        with m.If(self.learn | self.compare):
            m.d.comb += self.last.eq(step(m, self.pair, len(own)))
            m.d.sync += shift_in(own, Mux(self.learn, self.delay, own[0]))
        with m.If(self.compare):
            part = Mux(is_wide(m, machine, self.pair), wide, close)
            m.d.sync += self.share.eq(Mux(self.pair == 0, 0, self.share) + part)
        return m


def _part(m: Module, bell: Bell, apart: Value) -> Value:
    bits, place = (len(bell.parts) - 1).bit_length(), apart[bell.shift :]
    parts = [*bell.parts, *[0] * (1 << bits)][: 1 << bits]
    return wire(m, Mux(place[bits:].any(), 0, select(parts, place[:bits])), "part")


class Reader(wiring.Component):
    """Does each `Task` in turn. Matches `golden.matrix.reader.Reading.best`.

    Each vote's line is scored in its turn, unless it is spent or turns out to have had a turn.
    The bars are the bank's own in a pass with no other talker, so that must come first.

    | Port | Carries |
    |---|---|
    | `others` | The other talkers; taken only as `found` is |
    | `found` | The best line |
    | `bank`, `table` | Read the votes and the geometry |
    | `scored`, `line`, `score` | Each line's score, for the probe |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "others": In(stream.Signature(others_layout(machine))),
                "found": Out(stream.Signature(found_layout(machine))),
                "bank": Out(bank_port(machine)),
                "table": Out(table_port(machine)),
                "line": Out(range(machine.lines)),
                "score": Out(range(machine.most_score + 1)),
                "scored": Out(1),
            }
        )

    @staticmethod
    def cycles(machine: StreamParameters) -> int:
        """The most for one pass."""
        votes, pairs = machine.most_votes, len(machine.pairs)
        task = votes * (pairs + 2) + pairs + 6
        return (votes + machine.max_talkers + 1) * task + machine.max_talkers * votes + 4

    def elaborate(self, platform: object) -> Module:
        m, machine, bank, table = Module(), self._machine, self.bank, self.table
        m.submodules.shares = shares = Shares(machine)
        others, vote, task, line = self.others.payload, bank.vote, Signal(Task), self.line
        other, first_claim = Signal(range(machine.max_talkers)), Signal()
        candidate, place = Signal.like(bank.count), Signal.like(bank.count)
        best_line, best = register(len(line), "best_line"), register(len(self.score), "best")
        total, discount = register(len(best) + _FRACTION, "total"), register(2, "discount")
        claiming, spent = wire(m, task == Task.CLAIM, "claiming"), bank.bar == SPENT
        claim = wire(
            m, select(claims(machine.vote_rule).tolist(), shares.share[BAR_SHIFT:]), "claim"
        )
        adding = Signal()
        pending = self._accumulate(m, adding, total, shares.share, discount)
        following = wire(m, (place + 1)[: len(place)], "following")
        m.d.comb += [
            table.pair.eq(shares.pair),
            table.addr.eq(vote.line),
            shares.delay.eq(table.delay),
            bank.addr.eq(place),
            bank.new_bar.eq(Mux(first_claim, claim, greater(claim, bank.bar))),
            self.score.eq(total[_FRACTION:]),
            self.found.payload.eq(Cat(best_line, best, self.score)),
        ]

        def begin(chosen: Value) -> None:
            m.d.comb += [table.en.eq(1), table.addr.eq(chosen)]
            m.d.sync += line.eq(table.addr)
            m.next = "LEARN"

        def next_vote() -> None:
            m.d.sync += place.eq(following)
            m.next = "FETCH"
            with m.If(following == bank.count):
                m.d.sync += place.eq(0)
                m.next = "FINISH"
            with m.Else():
                m.d.comb += [bank.en.eq(1), bank.addr.eq(following)]

        def next_other() -> None:
            with m.If(step(m, other, machine.max_talkers)):
                m.d.sync += task.eq(Task.SCORE)

        with m.FSM():
            with m.State("IDLE"), m.If(self.others.valid):
                m.d.sync += [Cat(best_line, best, candidate).eq(0), first_claim.eq(1)]
                m.d.sync += task.eq(Mux(bank.count == 0, Task.SCORE, Task.CLAIM))
                m.next = "CHOOSE"
            with m.State("CHOOSE"):
                m.d.sync += total.eq(0)
                with m.If(claiming):
                    with m.If(others.counts.bit_select(other, 1)):
                        begin(others.lines[other])
                    with m.Else():
                        next_other()
                with m.Elif(candidate != bank.count):
                    m.d.comb += [bank.en.eq(1), bank.addr.eq(candidate)]
                    m.d.sync += candidate.eq(candidate + 1)
                    m.next = "CONSIDER"
                with m.Elif(best.any()):
                    m.d.sync += task.eq(Task.QUIET)
                    begin(best_line)
                with m.Else():
                    m.next = "ANSWER"
            with m.State("CONSIDER"):
                m.next = "CHOOSE"
                with m.If(~spent):
                    begin(vote.line)
            with m.State("LEARN"):
                m.d.comb += shares.learn.eq(1)
                with m.If(shares.last):
                    m.d.comb += bank.en.eq(1)
                    m.d.sync += discount.eq(table.word.discount)
                    m.next = "FETCH"
            with m.State("FETCH"):
                with m.If((task == Task.SCORE) & (vote.line == line) & (following < candidate)):
                    m.d.sync += place.eq(0)
                    m.next = "CHOOSE"
                with m.Elif(spent & ~(claiming & first_claim) | (task == Task.QUIET) & ~vote.quiet):
                    next_vote()
                with m.Else():
                    m.d.comb += table.en.eq(1)
                    m.next = "COMPARE"
            with m.State("COMPARE"):
                m.d.comb += shares.compare.eq(1)
                with m.If(shares.last & claiming):
                    m.next = "REBAR"
                with m.Elif(shares.last):
                    m.next = "ADD"
            with m.State("REBAR"):
                m.d.comb += bank.rebar.eq(1)
                m.next = "ADD"
            with m.State("ADD"):
                m.d.comb += adding.eq(~claiming)
                next_vote()
            with m.State("FINISH"), m.If(~pending):
                m.next = "CHOOSE"
                with m.If(claiming):
                    m.d.sync += first_claim.eq(0)
                    next_other()
                with m.Elif(task == Task.QUIET):
                    m.next = "ANSWER"
                with m.Else():
                    m.d.comb += self.scored.eq(1)
                    with m.If(Cat(~line, self.score) > Cat(~best_line, best)):
                        m.d.sync += [best_line.eq(line), best.eq(self.score)]
            with m.State("ANSWER"):
                m.d.comb += [self.found.valid.eq(1), self.others.ready.eq(self.found.ready)]
                with m.If(self.found.ready):
                    m.next = "IDLE"
        return m

    def _accumulate(
        self, m: Module, adding: Signal, total: Signal, share: Value, quarters: Value
    ) -> Signal:
        """Add what `share` gets of the vote in hand, less `quarters`. Gives whether it is pending.

        The factors are registered, since a small FPGA has no time to multiply them too.
        """
        curve = credit_table(self._machine.vote_rule).astype(int).tolist()
        weight, pending = self.bank.vote.weight, Signal()
        credit, kept = register(len(share), "credit"), register(len(weight) + 2, "kept")
        excess = positive_part(m, share - (self.bank.bar << BAR_SHIFT))
        lost = Mux(quarters[0], weight, 0) + Mux(quarters[1], weight << 1, 0)
        m.d.sync += pending.eq(adding)
        with m.If(adding):
            m.d.sync += [credit.eq(select(curve, excess)), kept.eq((weight << 2) - lost)]
        with m.If(pending):
            m.d.sync += total.eq(total + kept * credit)
        return pending
