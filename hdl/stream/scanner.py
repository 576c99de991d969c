"""One pass over the lines."""

from __future__ import annotations

import math

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from stochloc.golden.stream.parameters import StreamParameters

from ..memories import SinglePort
from ..parts import greater, register, step, wire
from .support import Support, line_sums
from .table import line_words
from .totals import Step, Totals, line_steps, line_tag

_OCTAVE_BITS = 4
# So many octaves fill one of the FPGA's RAMs. In a longer table, neighbours share their highest.
_OCTAVES = 1024
# From a line's being taken to the offer of the next.
_OFFER_CYCLES = 2


def found_layout(machine: StreamParameters) -> data.StructLayout:
    """A `line`, its `score`, and the part of that from `quiet` frames."""
    score = range(machine.most_score + 1)
    return data.StructLayout({"line": range(machine.lines), "score": score, "quiet": score})


def others_layout(machine: StreamParameters) -> data.StructLayout:
    """Some `lines`, and a bit for each that `counts`."""
    lines = data.ArrayLayout(range(machine.lines), machine.max_talkers)
    return data.StructLayout({"lines": lines, "counts": machine.max_talkers})


class Scanner(wiring.Component):
    """Takes each `Step` in turn: `SCORE` on the lines, and `QUIET` on the best alone.

    With `Totals` and `Support`, it matches `golden.stream.support.Support.best`. Other talkers only
    lower a score. So a scan with no others notes each line's octave, and those that follow pass
    over a line whose octave is under the best so far. The table's last line is always scored.

    | Port | Carries |
    |---|---|
    | `others` | The other talkers; taken only as `found` is |
    | `found` | The best line |
    | `table` | Reads the geometry |
    | `lines`, `sums` | A line for `Totals` and `Support`, and what they make of it |
    | `scored`, `line`, `score` | Each line's score, for the probe |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "others": In(stream.Signature(others_layout(machine))),
                "found": Out(stream.Signature(found_layout(machine))),
                "table": Out(line_words(machine)),
                "lines": Out(line_steps(machine)),
                "sums": In(line_sums(machine)),
                "line": Out(range(machine.lines)),
                "score": Out(range(machine.most_score + 1)),
                "scored": Out(1),
            }
        )

    @staticmethod
    def cycles(machine: StreamParameters) -> int:
        """The most for one scan."""

        def line(step: Step | int) -> int:
            return Totals.line_cycles(machine, _OFFER_CYCLES) + Support.line_cycles(machine, step)

        # Scores overlap each other. Any other line is counted as if it went through alone.
        alone = [Step.FORGET, Step.SCORE, Step.QUIET]
        alone += [Step.SAMPLE] * (1 << machine.sample_shift) + [Step.EXPLAIN] * machine.max_talkers
        rest = sum(_OFFER_CYCLES + Totals.delay_cycles(machine) + line(each) for each in alone)
        return machine.lines * (_OFFER_CYCLES + line(Step.SCORE)) + rest + 8

    def elaborate(self, platform: object) -> Module:
        m, machine, word, others = Module(), self._machine, self.table.data, self.others.payload
        line, other = Signal(range(machine.lines)), Signal(range(machine.max_talkers))
        best_line, best = register(len(line), "best_line"), register(len(self.score), "best")
        score, now = register(len(best), "score"), Signal(Step)
        wanted = Signal()
        asked = Mux(now == Step.EXPLAIN, others.lines[other], line)
        m.d.comb += [
            self.table.addr.eq(Mux(now == Step.QUIET, best_line, asked)),
            self.lines.payload.line.eq(line),
            self.lines.payload.word.eq(word),
            self.lines.payload.step.eq(now),
            self.score.eq(score),
            wanted.eq((now != Step.EXPLAIN) | others.counts.bit_select(other, 1)),
            self.found.payload.eq(Cat(best_line, best, score)),
        ]

        # Sums come back a few lines late.
        sums, tag, arrived = self.sums.payload, register(line_tag(machine), "tag"), Signal()
        m.d.comb += [self.sums.ready.eq(1), self.scored.eq(arrived & (now == Step.SCORE))]
        m.d.comb += self.line.eq(tag.line)
        m.d.sync += arrived.eq(self.sums.valid)
        with m.If(self.sums.valid):
            weighted = sums.sum * (4 - sums.tag.discount).as_unsigned()[:3] >> 2
            m.d.sync += [score.eq(weighted), tag.eq(sums.tag)]

        shared = ceil_log2(math.ceil(machine.lines / _OCTAVES))
        m.submodules.octaves = octaves = SinglePort(_OCTAVE_BITS, (machine.lines - 1 >> shared) + 1)
        best_octave, octave = register(_OCTAVE_BITS, "best_octave"), _octave(m, score)
        first = wire(m, ~others.counts.any(), "first")
        m.d.comb += [
            octaves.addr.eq(Mux(first, tag.line, line) >> shared),
            octaves.write.eq(first & self.scored),
            octaves.write_data.eq(octave),
            octaves.read.eq(~first & self.table.en & (now == Step.SCORE)),
        ]
        if shared:
            highest = register(_OCTAVE_BITS, "highest")
            with m.If(tag.line[:shared].any()):
                m.d.comb += octaves.write_data.eq(greater(octave, highest))
            with m.If(octaves.write):
                m.d.sync += highest.eq(octaves.write_data)
        with m.If(self.scored & (score > best)):
            m.d.sync += [best_line.eq(tag.line), best.eq(score), best_octave.eq(octave)]
        offered = Signal()  # an offer stands, even if the best then rises
        m.d.sync += offered.eq(self.lines.valid & ~self.lines.ready)
        hopeless = ~first & ~word.last & ~offered & (octaves.read_data < best_octave)
        passed_over = (now == Step.SAMPLE) & ~word.sampled | (now == Step.SCORE) & hopeless

        with m.FSM():
            with m.State("FETCH"), m.If(self.others.valid):
                m.d.comb += self.table.en.eq(wanted)
                m.next = "OFFER"
            with m.State("OFFER"):
                m.d.comb += self.lines.valid.eq(wanted & ~passed_over)
                with m.If(~self.lines.valid | self.lines.ready):
                    m.next = "FETCH"
                    with m.If(now == Step.FORGET):
                        m.d.sync += [now.eq(Step.SAMPLE), Cat(best_line, best, best_octave).eq(0)]
                    with m.Elif(now == Step.EXPLAIN):
                        with m.If(step(m, other, machine.max_talkers)):
                            m.d.sync += now.eq(Step.SCORE)
                    with m.Elif((now != Step.QUIET) & ~word.last):
                        m.d.sync += line.eq(line + 1)
                    with m.Elif(now == Step.SAMPLE):
                        m.d.sync += [line.eq(0), now.eq(Step.EXPLAIN)]
                    with m.Else():
                        m.d.sync += line.eq(0)
                        m.next = "AWAIT"
            with m.State("AWAIT"):
                with m.If(self.scored & tag.last):
                    m.d.sync += now.eq(Step.QUIET)
                    m.next = "FETCH"
                with m.Elif(arrived & ~self.scored):
                    m.d.sync += now.eq(Step.FORGET)
                    m.next = "ANSWER"
            with m.State("ANSWER"):
                m.d.comb += [self.found.valid.eq(1), self.others.ready.eq(self.found.ready)]
                with m.If(self.found.ready):
                    m.next = "FETCH"
        return m


def _octave(m: Module, score: Signal) -> Value:
    """The length of `score` in bits, without those that `_OCTAVE_BITS` cannot count."""
    octave = Signal(_OCTAVE_BITS)
    for length, bit in enumerate(score[max(len(score) + 1 - (1 << _OCTAVE_BITS), 0) :], 1):
        with m.If(bit):
            m.d.comb += octave.eq(length)
    return octave
