"""A block's evidence, and what it holds for a line.

Each store takes a block's `evidence`, and is then `full` until `release`. Meanwhile it answers
`lines`, and takes each only with the last word of its answer.
"""

from __future__ import annotations

import math
from typing import Any

from amaranth.hdl import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.wide_pairs import WIDE_EVIDENCE_BITS
from stochloc.golden.stream.parameters import StreamParameters

from ..front.interpolator import evidence_word
from ..memories import RAM_BITS, SinglePort
from ..parts import count, greater, register, select, shift_in, step, taken, wire
from .table import arrival, line_word

# Two of the FPGA's RAMs side by side, and the widest macro that is as cheap to read by the bit.
_ROW_BITS = 2 * RAM_BITS
#: The lags that a word of the wide store stands for. No line spans fewer.
_POOL = 3


def _ports(evidence: Any, line: Any, answer: Any) -> dict[str, Any]:
    return {
        "evidence": In(stream.Signature(evidence)),
        "full": Out(1),
        "release": In(1),
        "lines": In(stream.Signature(line)),
        "answers": Out(stream.Signature(answer)),
    }


def close_answer(machine: StreamParameters) -> data.ArrayLayout:
    return data.ArrayLayout(evidence_word(machine), len(machine.close_pairs))


def _row_frames(machine: StreamParameters) -> int:
    return min(_ROW_BITS // evidence_word(machine).size, machine.frames)


def wide_lanes(machine: StreamParameters) -> int:
    """The segments in one part of a block: as many as fit a word, in parts of equal size."""
    most = RAM_BITS // WIDE_EVIDENCE_BITS
    return max(lanes for lanes in range(1, most + 1) if machine.segments % lanes == 0)


class CloseStore(wiring.Component):
    """A row of the memory holds several frames of one pair's delay. The first row may be short.

    | Port | Carries |
    |---|---|
    | `evidence` | Each frame's pairs, and each pair's delays; a word a cycle |
    | `lines` | Each pair's delay, counted from the most negative |
    | `answers` | For each frame, every pair's evidence at that delay |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        line = data.ArrayLayout(range(machine.delays), len(machine.close_pairs))
        super().__init__(_ports(evidence_word(machine), line, close_answer(machine)))

    @staticmethod
    def line_cycles(machine: StreamParameters) -> int:
        """Beyond one for each answer."""
        return math.ceil(machine.frames / _row_frames(machine)) * (len(machine.close_pairs) - 1) + 1

    def elaborate(self, platform: object) -> Module:
        m, machine, answers = Module(), self._machine, self.answers
        pairs, delays, lanes = len(machine.close_pairs), machine.delays, _row_frames(machine)
        layout = data.ArrayLayout(evidence_word(machine), lanes)
        stride = pairs * delays
        depth = math.ceil(machine.frames / lanes) * stride
        m.submodules.rows = rows = SinglePort(layout, depth, masked=True, bulk=1)
        base, lane = Signal(range(depth)), Signal(range(lanes), init=-machine.frames % lanes)
        delay, pair = Signal(range(delays)), Signal(range(pairs))
        last_lane, last_rows = lane == lanes - 1, wire(m, base == depth - stride, "last_rows")
        next_rows = base.eq(Mux(last_rows, 0, base + stride))
        writing = taken(self.evidence)
        within = Mux(self.full, self.lines.payload[pair], delay)
        m.d.comb += [
            rows.addr.eq(base + (select(range(0, stride, delays), pair) + within)),
            self.evidence.ready.eq(~self.full),
            rows.write.eq(writing << lane),
            rows.write_data.eq(self.evidence.payload.as_value().replicate(lanes)),
        ]
        with m.If(writing), m.If(count(m, (delay, delays), (pair, pairs), (lane, lanes))):
            m.d.sync += [next_rows, self.full.eq(last_rows)]
            with m.If(last_rows):
                m.d.sync += lane.eq(lane.init)
        with m.If(self.release):
            m.d.sync += self.full.eq(0)

        # While the last rows are on offer, `base` is back at 0.
        spent, ending = wire(m, taken(answers) & last_lane, "spent"), base == 0
        reading = wire(m, self.lines.valid & (~answers.valid | spent & ~ending), "reading")
        m.d.comb += [rows.read.eq(reading), self.lines.ready.eq(spent & ending)]
        with m.If(taken(answers)):
            m.d.sync += lane.eq(Mux(last_lane, Mux(ending, lane.init, 0), lane + 1))
            m.d.sync += answers.valid.eq(~last_lane)
        earlier = [register(layout, "earlier") for _ in range(pairs - 1)]
        with m.If(reading & (pair != 0)):
            m.d.sync += shift_in(earlier, rows.read_data)
        with m.If(reading), m.If(step(m, pair, pairs)):
            m.d.sync += [next_rows, answers.valid.eq(1)]
        m.d.comb += answers.payload.eq(Cat(row[lane] for row in (*earlier, rows.read_data)))
        return m


class WideStore(wiring.Component):
    """A word of the memory holds a lag of each segment in one part of the block.

    It holds the highest of that lag and the two before, so a span takes a third of the reads.

    | Port | Carries |
    |---|---|
    | `evidence` | Each segment's pairs, and each pair's lags |
    | `lines` | A word of the table |
    | `answers` | For each part: each segment's sum over the pairs of their `highest` |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        answer = data.ArrayLayout(range(machine.most_wide + 1), wide_lanes(machine))
        super().__init__(_ports(WIDE_EVIDENCE_BITS, line_word(machine), answer))

    @staticmethod
    def segment_cycles(machine: StreamParameters) -> int:
        return 2 * len(machine.wide_pairs) * machine.wide_lags

    @staticmethod
    def part_cycles(machine: StreamParameters) -> int:
        """For each answer."""
        return len(machine.wide_pairs) * math.ceil((2 * machine.wide_span + 1) / _POOL) + 2

    def elaborate(self, platform: object) -> Module:
        m, machine, line = Module(), self._machine, self.lines.payload
        pairs, lags = len(machine.wide_pairs), machine.wide_lags
        lanes, stride = wide_lanes(machine), pairs * lags
        layout, parts = data.ArrayLayout(WIDE_EVIDENCE_BITS, lanes), machine.segments // lanes
        m.submodules.words = words = SinglePort(layout, parts * stride, bulk=1)
        place, lane, part = Signal(range(stride)), Signal(range(lanes)), Signal(range(parts))
        pair, back = Signal(range(pairs)), Signal(range(2 * machine.wide_span + _POOL))

        steps = machine.delay_steps
        delays = Array(arrival(m, machine, line, *mics) for mics in machine.wide_pairs)
        lag = wire(m, delays[pair] + steps // 2 >> steps.bit_length() - 1, "lag")
        # Words are read from the span's far end, and the last is moved up to its near end.
        near, far = _POOL - 1 - line.span, line.span - back
        last = wire(m, far <= near, "last")
        wanted = select(range(machine.wide_reach, stride, lags), pair) + lag + Mux(last, near, far)
        latest, pooled = register(WIDE_EVIDENCE_BITS, "latest"), register(WIDE_EVIDENCE_BITS, "two")
        new = self.evidence.payload
        m.d.comb += [
            words.addr.eq(
                select(range(0, parts * stride, stride), part) + Mux(self.full, wanted, place)
            ),
            words.write_data.eq(Cat(words.read_data.as_value(), greater(new, pooled))[len(new) :]),
        ]

        arrived, opening = Signal(), register(1, "opening")
        closing, first_pair = register(1, "closing"), register(1, "first_pair")
        m.d.sync += arrived.eq(0)
        with m.FSM():
            with m.State("FETCH"), m.If(self.evidence.valid):
                m.d.comb += words.read.eq(1)
                m.next = "SHIFT_IN"
            with m.State("SHIFT_IN"):
                m.d.comb += [words.write.eq(1), self.evidence.ready.eq(1)]
                m.d.sync += [latest.eq(new), pooled.eq(greater(new, latest))]
                m.next = "FETCH"
                with m.If(count(m, (place, stride), (lane, lanes), (part, parts))):
                    m.d.sync += self.full.eq(1)
                    m.next = "SWEEP"
            with m.State("SWEEP"):
                with m.If(self.release):
                    m.d.sync += self.full.eq(0)
                    m.next = "FETCH"
                with m.Elif(self.lines.valid):
                    m.d.comb += words.read.eq(1)
                    m.d.sync += [arrived.eq(1), back.eq(Mux(last, 0, back + _POOL))]
                    m.d.sync += [opening.eq(back == 0), closing.eq(last)]
                    m.d.sync += first_pair.eq(pair == 0)
                    with m.If(last), m.If(step(m, pair, pairs)):
                        m.next = "FINISH"
            with m.State("FINISH"):
                m.next = "ANSWER"
            with m.State("ANSWER"):
                m.d.comb += self.answers.valid.eq(1)
                with m.If(self.answers.ready):
                    m.d.comb += self.lines.ready.eq(step(m, part, parts))
                    m.next = "SWEEP"

        for evidence, answer in zip(words.read_data, self.answers.payload, strict=True):
            kept, total = register(WIDE_EVIDENCE_BITS, "kept"), register(len(answer), "total")
            highest = wire(m, Mux(opening | (evidence > kept), evidence, kept), "highest")
            m.d.comb += answer.eq(total)
            with m.If(arrived):
                m.d.sync += kept.eq(highest)
            with m.If(arrived & closing):
                m.d.sync += total.eq(Mux(first_pair, 0, total) + highest)
        return m
