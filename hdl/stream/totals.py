"""From a line to its total in each column."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import BANDS
from stochloc.golden.front.wide_pairs import WIDE_EVIDENCE_BITS
from stochloc.golden.stream.parameters import StreamParameters

from ..front.interpolator import evidence_word
from ..parts import count, register, taken, wire
from .bit_streams import BitStreams
from .stores import CloseStore, WideStore, wide_lanes
from .table import arrival, line_word


class Step(enum.Enum, shape=3):  # type: ignore[call-arg, misc]
    """What a line is for."""

    FORGET = 0  # reset the bars
    SAMPLE = 1  # add it to the mean
    EXPLAIN = 2  # raise the bars to it
    SCORE = 3
    QUIET = 4  # score it on the quiet frames alone


def line_tag(machine: StreamParameters) -> data.StructLayout:
    """Goes along with a `line`: its `discount`, and whether it is the table's `last`."""
    return data.StructLayout({"line": range(machine.lines), "discount": 2, "last": 1})


def line_steps(machine: StreamParameters) -> stream.Signature:
    fields = {"line": range(machine.lines), "word": line_word(machine), "step": Step}
    return stream.Signature(data.StructLayout(fields))


def frame_totals(machine: StreamParameters) -> stream.Signature:
    bands = data.ArrayLayout(range(machine.most_total + 1), BANDS)
    fields = {"bands": bands, "step": Step, "tag": line_tag(machine)}
    return stream.Signature(data.StructLayout(fields))


class Totals(wiring.Component):
    """The wide store works on a part of a line while the close store works on the part before.

        lines ─► WideStore ─► held ─┬─────────────────────────────────┬► + ─► totals
                                    └► CloseStore ─► + or BitStreams ─┘

    | Port | Carries |
    |---|---|
    | `close`, `wide` | A block's evidence, from whichever kinds of pair there are |
    | `full`, `release` | It has all come; it may now go |
    | `lines` | A `line`, its `word` of the table, and its `step`; taken as its last part begins |
    | `totals` | For each frame, the total of both `bands`, and the line's `step` and `tag` |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "close": In(stream.Signature(evidence_word(machine))),
                "wide": In(stream.Signature(WIDE_EVIDENCE_BITS)),
                "full": Out(1),
                "release": In(1),
                "lines": In(line_steps(machine)),
                "totals": Out(frame_totals(machine)),
            }
        )

    @staticmethod
    def line_cycles(machine: StreamParameters, offer: int) -> int:
        """From one line to the next, if that comes `offer` cycles after the one is taken."""
        parts = machine.segments // wide_lanes(machine) if machine.wide_pairs else 1
        adding = machine.frames // parts * (machine.cycles if machine.stochastic else 1) + 1
        close = CloseStore.line_cycles(machine) if machine.close_pairs else 0
        return close + parts * max(adding, offer + Totals.delay_cycles(machine))

    @staticmethod
    def delay_cycles(machine: StreamParameters) -> int:
        """From a lone line's offer to the start of its first part."""
        return WideStore.part_cycles(machine) if machine.wide_pairs else 1

    def elaborate(self, platform: object) -> Module:
        m, machine, line = Module(), self._machine, self.lines.payload
        lanes = wide_lanes(machine) if machine.wide_pairs else machine.segments
        frame, lane = Signal(range(machine.segment_frames)), Signal(range(lanes))
        part, stores = Signal(range(machine.segments // lanes)), []
        in_line, in_part, beginning, adding = Signal(), Signal(), Signal(), Signal()

        def attach(name: str, store: Any, evidence: Any, asked: Value) -> Any:
            m.submodules[name] = store
            stores.append(store)
            wiring.connect(m, wiring.flipped(evidence), store.evidence)
            m.d.comb += [store.lines.valid.eq(asked), store.release.eq(self.release)]
            return store

        def hold(value: Any, name: str) -> Any:
            held = register(value.shape(), name)
            with m.If(beginning):
                m.d.sync += held.eq(value)
            return held

        m.d.comb += [self.lines.ready.eq(~in_part), beginning.eq(taken(self.lines))]
        known, wide, close = in_part, Const(0), [Const(0)] * BANDS
        if machine.wide_pairs:
            store = attach("wide", WideStore(machine), self.wide, self.lines.valid)
            m.d.comb += [store.lines.payload.eq(line.word), store.answers.ready.eq(~in_part)]
            m.d.comb += [self.lines.ready.eq(store.lines.ready), beginning.eq(taken(store.answers))]
            wide = wire(m, hold(store.answers.payload, "segments")[lane], "wide_total")
        if machine.close_pairs:
            store = attach("close", CloseStore(machine), self.close, in_line)
            for delay, mics in zip(store.lines.payload, machine.close_pairs, strict=True):
                index = arrival(m, machine, line.word, *mics) + machine.close_reach
                m.d.comb += delay.eq(hold(index[: len(delay)], "delay"))
            answers = store.answers
            close = [sum(each[band] for each in answers.payload) for band in range(BANDS)]
            if machine.stochastic:
                m.submodules.streams = streams = BitStreams(machine)
                wiring.connect(m, answers, streams.evidence)
                m.d.comb += streams.restart.eq(~in_line)
                answers, close = streams.sums, list(streams.sums.payload)
            known = in_part & answers.valid
            m.d.comb += answers.ready.eq(adding)

        totals = register(self.totals.payload.shape(), "totals")
        m.d.comb += [
            self.full.eq(Cat(store.full for store in stores).all()),
            adding.eq(known & (~self.totals.valid | self.totals.ready)),
            self.totals.payload.eq(totals),
        ]
        step = hold(Value.cast(line.step), "step")
        tag = hold(Cat(line.line, line.word.discount, line.word.last), "tag")
        with m.If(beginning):
            m.d.sync += [in_line.eq(1), in_part.eq(1)]
        with m.If(adding):
            for total, sum_ in zip(totals.bands, close, strict=True):
                m.d.sync += total.eq((sum_ << machine.rule.close_shift) + wide)
            m.d.sync += [self.totals.valid.eq(1), Cat(totals.step, totals.tag).eq(Cat(step, tag))]
            with m.If(count(m, (frame, machine.segment_frames), (lane, lanes))):
                m.d.sync += [
                    in_part.eq(0),
                    in_line.eq(~count(m, (part, machine.segments // lanes))),
                ]
        with m.Elif(self.totals.ready):
            m.d.sync += self.totals.valid.eq(0)
        return m
