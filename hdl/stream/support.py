"""Sums what a line's totals have beyond the bars, and keeps the bars."""

from __future__ import annotations

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import BANDS
from stochloc.golden.stream.parameters import STEEPER, StreamParameters

from ..front.levels import SHIFT_BITS, WORTH, Levels
from ..memories import SinglePort
from ..parts import greater, positive_part, step, taken, wire
from .totals import Step, frame_totals, line_tag


def line_sums(machine: StreamParameters) -> stream.Signature:
    fields = {"sum": range(machine.most_score + 1), "tag": line_tag(machine)}
    return stream.Signature(data.StructLayout(fields))


class Support(wiring.Component):
    """Does each line's `Step`, a frame at a time. The prior is left to `Scanner`.

    A bar keeps `sample_shift` fraction bits, so that adding the sampled lines takes their mean.
    Its weight lies beside it, so that scoring reads one memory.

    | Port | Carries |
    |---|---|
    | `totals` | A line's frames. The first step after new levels is `FORGET` |
    | `worth` | A word for each frame of `FORGET` and of `QUIET` |
    | `sums` | For `SCORE` and `QUIET`: the line's `sum`, with its `tag` |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        ports = {"totals": In(frame_totals(machine)), "worth": In(WORTH)}
        super().__init__({**ports, "sums": Out(line_sums(machine))})

    @staticmethod
    def line_cycles(machine: StreamParameters, step: Step | int) -> int:
        """Beyond one for each frame, with `worth` as slow as `Levels` may be."""
        each = {Step.SCORE: 0, Step.SAMPLE: 1, Step.EXPLAIN: 1}.get(step, Levels.WORTH_CYCLES)
        return 1 + machine.frames * each

    def elaborate(self, platform: object) -> Module:
        m, machine, shift = Module(), self._machine, self._machine.sample_shift
        most = machine.most_total + max(machine.chance, machine.margin) << shift
        column = data.StructLayout({"bar": range(most + 1), "shift": SHIFT_BITS})
        m.submodules.bars = bars = SinglePort(data.ArrayLayout(column, BANDS), machine.frames)
        frame, fetched, now = Signal(range(machine.frames)), Signal(), self.totals.payload.step
        quieting, working = wire(m, now == Step.QUIET, "quieting"), taken(self.totals)
        scoring = wire(m, quieting | (now == Step.SCORE), "scoring")
        weighing = wire(m, quieting | (now == Step.FORGET), "weighing")
        following = Mux(frame == machine.frames - 1, 0, frame + 1)
        m.d.comb += [
            self.totals.ready.eq(fetched & ~self.sums.valid & (self.worth.valid | ~weighing)),
            self.worth.ready.eq(working & weighing),
            bars.addr.eq(Mux(fetched & scoring, following, frame)),
            bars.read.eq(self.totals.valid & ~fetched | working & scoring),
            bars.write.eq(working & ~scoring),
        ]
        with m.If(bars.read | bars.write):
            m.d.sync += fetched.eq(bars.read)

        scores: list[Value] = []
        columns = self.totals.payload.bands, self.worth.payload, bars.read_data, bars.write_data
        for total, worth, old, new in zip(*columns, strict=True):
            m.d.comb += new.eq(old)
            with m.Switch(now):
                with m.Case(Step.FORGET):
                    m.d.comb += [new.bar.eq(machine.chance << shift), new.shift.eq(worth.shift)]
                with m.Case(Step.SAMPLE):
                    m.d.comb += new.bar.eq(old.bar + total)
                with m.Default():
                    raised = wire(m, total + machine.margin, "raised")
                    m.d.comb += new.bar[shift:].eq(greater(old.bar[shift:], raised))
            excess = positive_part(m, total - old.bar[shift:])
            excess = wire(m, Mux(quieting & ~worth.quiet, 0, excess), "excess")
            steep = excess + positive_part(m, excess - machine.knee) * STEEPER
            scores.append(wire(m, steep << old.shift, "weighted"))

        sums = Signal(self.sums.payload.shape())
        m.d.comb += self.sums.payload.eq(sums)
        with m.If(working):
            m.d.sync += self.sums.valid.eq(step(m, frame, machine.frames) & scoring)
        with m.If(taken(self.sums)):
            m.d.sync += [self.sums.valid.eq(0), sums.sum.eq(0)]
        with m.Elif(working & scoring):
            m.d.sync += [sums.sum.eq(sums.sum + sum(scores)), sums.tag.eq(self.totals.payload.tag)]
        return m
