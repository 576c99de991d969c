"""Finds and counts the talkers, and sends the result packet."""

from __future__ import annotations

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import StreamParameters

from .fusion import Step, line_task
from .parts import PROBE, TASK, register, show, step, wire
from .table import BYTES, line_words

#: These two match `HEADER` and `PICK` in `golden.stream.packets`.
HEADER = data.StructLayout({"count": 4, "steady": 1, "lost": 1, "spare": 2, "dead": 16})
PICK = data.StructLayout({"line": 16, "score": 32})


class Scan(wiring.Component):
    """Finds the best line, given the `others` among `picks`. Matches `Chip.fusion` and an argmax.

    It forgets, explains each of the others away, then scores every line. If none scores above
    zero, `line` is `fallback`. All inputs hold while the task is busy.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        line = range(machine.lines)
        super().__init__(
            {
                "task": In(TASK),
                "picks": In(data.ArrayLayout(line, machine.max_talkers)),
                "others": In(machine.max_talkers),
                "lively": In(1),
                "fallback": In(line),
                "line": Out(line),
                "score": Out(machine.support_bits + machine.trust_bits - machine.score_shift),
                "table": Out(line_words(machine)),
                "support": Out(line_task(machine)),
                "trust": Out(line_task(machine)),
                "probe": Out(PROBE),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        doing, start, word = Signal(Step), Signal(), self.table.data
        for task in (self.support, self.trust):
            m.d.comb += [task.start.eq(start), task.step.eq(doing), task.line.eq(word)]
            m.d.comb += task.lively.eq(self.lively)
        trust = (self.trust.result + (Cat(word.prior, 1) << machine.trust))[: machine.trust_bits]
        support = self.support.result[: machine.support_bits]
        product = register(len(support) + len(trust), "product")
        score = product[machine.score_shift :]
        other, line = Signal(range(machine.max_talkers)), register(range(machine.lines), "line")

        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(self.task.start):
                m.d.sync += [doing.eq(Step.FORGET), line.eq(0), self.score.eq(0)]
                m.next = "START"
            with m.State("START"):
                m.d.comb += start.eq(1)
                m.next = "WORK"
            with m.State("WORK"), m.If(~self.support.busy & ~self.trust.busy):
                with m.If(doing == Step.SCORE):
                    m.d.sync += product.eq(support * trust)
                    m.next = "COMPARE"
                with m.Elif((doing == Step.EXPLAIN) & (other == 0)):
                    m.next = "FIRST_LINE"
                with m.Else():
                    m.d.sync += doing.eq(Step.EXPLAIN)
                    m.next = "NEXT_OTHER"
            with m.State("COMPARE"):
                with m.If(score > self.score):
                    m.d.sync += [self.score.eq(score), self.line.eq(line)]
                m.d.sync += line.eq(line + 1)
                m.d.comb += [self.table.en.eq(~word.last), self.table.addr.eq(line + 1)]
                m.next = "START"
                with m.If(word.last):
                    m.next = "IDLE"
            with m.State("NEXT_OTHER"):
                last = step(m, other, machine.max_talkers)
                with m.If(self.others.bit_select(other, 1)):
                    m.d.comb += [self.table.en.eq(1), self.table.addr.eq(self.picks[other])]
                    m.next = "START"
                with m.Elif(last):
                    m.next = "FIRST_LINE"
            with m.State("FIRST_LINE"):
                m.d.comb += self.table.en.eq(1)
                m.d.sync += [doing.eq(Step.SCORE), self.line.eq(self.fallback)]
                m.next = "START"
        m.d.comb += self.task.busy.eq(~fsm.ongoing("IDLE"))
        show(m, self.probe, fsm.ongoing("COMPARE"), score)
        return m


class Search(wiring.Component):
    """Picks talkers until one falls short, then revisits each. Matches `golden.stream.search`.

    The header is sent once the count is known, and each pick as it is revisited. `talkers` and
    `lost` are read at the start; `steady` and `dead` hold while the task is busy.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "task": In(TASK),
                "talkers": In(4),
                "lost": In(1),
                "steady": In(1),
                "dead": In(machine.microphones),
                "table": Out(line_words(machine)),
                "support": Out(line_task(machine)),
                "trust": Out(line_task(machine)),
                "packets": Out(BYTES),
                "probe": Out(PROBE),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        m.submodules.scan = scan = Scan(machine)
        for name in ("table", "support", "trust", "probe"):
            wiring.connect(m, getattr(scan, name), wiring.flipped(getattr(self, name)))
        most = machine.max_talkers
        picks = Array(register(range(machine.lines), "pick") for _ in range(most))
        count, turn = register(range(most + 1), "count"), register(range(most + 1), "turn")
        sure = register(range(most + 1), "sure")
        asked, lost, lively = register(4, "asked"), register(1, "lost"), register(1, "lively")
        share = register(max(len(scan.score) - machine.count_shift, 1), "share")
        end = wire(m, Mux(turn < sure, sure, count), "end")
        m.d.comb += [
            scan.picks.eq(Cat(picks)),
            scan.others.eq(Cat((end > each) & (turn != each) for each in range(most))),
            scan.lively.eq(lively),
            scan.fallback.eq(picks[turn]),
        ]

        clear = wire(m, scan.score > share + machine.chip_score(machine.least_score), "clear")
        passes = wire(m, Mux(asked == 0, clear, scan.score != 0), "passes")

        header, pick, place = Signal(HEADER), Signal(PICK), Signal(range(PICK.size // 8))
        m.d.comb += [header.count.eq(count), header.steady.eq(self.steady), header.lost.eq(lost)]
        m.d.comb += [header.dead.eq(self.dead), pick.line.eq(scan.line)]
        m.d.comb += pick.score.eq(Mux(passes, scan.score, 0))

        def send(fields: data.View, ends_packet: Value) -> Value:
            """Offer the next byte of `fields`. Gives whether their last byte is being taken."""
            size, byte = fields.shape().size // 8, self.packets.payload
            m.d.comb += [
                self.packets.valid.eq(1),
                byte.data.eq(fields.as_value().word_select(place, 8)),
                byte.last.eq((place == size - 1) & ends_packet),
            ]
            with m.If(self.packets.ready):
                last = step(m, place, size)
            return self.packets.ready & last

        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(self.task.start):
                m.d.sync += [count.eq(0), sure.eq(0), turn.eq(0), share.eq(0), lively.eq(0)]
                m.d.sync += [asked.eq(self.talkers), lost.eq(self.lost)]
                m.next = "PROPOSE"
            with m.State("PROPOSE"):
                with m.If(self.steady | (count == most) | (asked != 0) & (count == asked)):
                    m.next = "SEND_HEADER"
                with m.Else():
                    m.d.comb += scan.task.start.eq(1)
                    m.next = "JUDGE"
            with m.State("JUDGE"), m.If(~scan.task.busy):
                m.next = "SEND_HEADER"
                with m.If(passes):
                    m.d.sync += [picks[turn].eq(scan.line), turn.eq(turn + 1), count.eq(count + 1)]
                    with m.If(clear & (sure == count)):
                        m.d.sync += sure.eq(count + 1)
                    with m.If(count == 0):
                        m.d.sync += share.eq(scan.score >> machine.count_shift)
                        m.d.sync += lively.eq(scan.score < machine.chip_score(machine.lively_score))
                    m.next = "PROPOSE"
            with m.State("SEND_HEADER"):
                with m.If(send(header, count == 0)):
                    m.d.sync += turn.eq(0)
                    m.next = "REVISIT"
            with m.State("REVISIT"):
                m.d.comb += scan.task.start.eq(turn != count)
                m.next = "SEND_PICK"
                with m.If(turn == count):
                    m.next = "IDLE"
            with m.State("SEND_PICK"), m.If(~scan.task.busy):
                with m.If(send(pick, turn + 1 == count)):
                    m.d.sync += [picks[turn].eq(scan.line), turn.eq(turn + 1)]
                    m.next = "REVISIT"
        m.d.comb += self.task.busy.eq(~fsm.ongoing("IDLE"))
        return m
