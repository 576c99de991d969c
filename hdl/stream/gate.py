"""Says which frames may vote, before they are correlated."""

from __future__ import annotations

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.levels import GRADES, busy_peaks
from stochloc.golden.stream.gate import least_peaks, threshold_steps
from stochloc.golden.stream.parameters import StreamParameters

from ..front.levels import frame_levels, most_peaks_sum
from ..front.onsets import LEVEL_BITS
from ..parts import greater, step, taken, wire

#: A frame of the matrix: 1 more than its `grade`, or 0 if it is not live; and its `level`.
MARK = data.StructLayout({"grade": range(GRADES + 1), "level": LEVEL_BITS})


class Gate(wiring.Component):
    """Matches `golden.stream.gate.Gate`. Whether a frame is quiet is known only at its block's end.

    | Port | Carries |
    |---|---|
    | `levels` | Each band-frame's `peaks` and `level` |
    | `marks` | A `MARK` for each frame of the matrix |
    | `wanted` | With close pairs, after each mark: whether that frame is live |
    """

    #: For each band-frame.
    CYCLES = 2

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        ports = {"levels": In(frame_levels(machine)), "marks": Out(stream.Signature(MARK))}
        super().__init__({**ports, "wanted": Out(stream.Signature(1))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        (self._choose if self._machine.close_pairs else self._pool)(m)
        return m

    def _grade(self, peaks: Value) -> Value:
        busy = busy_peaks(self._machine) * self._machine.pooled
        return sum((peaks >= busy * grade for grade in range(1, GRADES)), start=Value.cast(1))

    def _choose(self, m: Module) -> None:
        machine, heard, mark = self._machine, self.levels.payload, self.marks.payload
        least, (rise, fall) = least_peaks(machine), threshold_steps(machine)
        threshold = Signal(range(max(most_peaks_sum(machine), least) + rise + 1), init=least)
        live = wire(m, heard.peaks >= (threshold if rise else least), "live")
        m.d.comb += [
            mark.grade.eq(Mux(live, self._grade(heard.peaks), 0)),
            mark.level.eq(heard.level),
            self.marks.valid.eq(self.levels.valid & ~self.wanted.valid),
            self.wanted.payload.eq(live),
            self.levels.ready.eq(taken(self.wanted)),
        ]
        with m.If(taken(self.marks) | taken(self.wanted)):
            m.d.sync += self.wanted.valid.eq(~self.wanted.valid)
        if rise:
            with m.If(self.levels.ready):
                moved = wire(m, threshold + Mux(live, rise, -fall), "moved")
                m.d.sync += threshold.eq(greater(moved, Value.cast(least)))

    def _pool(self, m: Module) -> None:
        machine, heard, mark = self._machine, self.levels.payload, self.marks.payload
        peaks = Signal(range(most_peaks_sum(machine) * machine.pooled + 1))
        pooled = Signal(range(machine.pooled))
        m.d.comb += [self.levels.ready.eq(~self.marks.valid), mark.grade.eq(self._grade(peaks))]
        with m.If(taken(self.levels)):
            m.d.sync += [
                peaks.eq(peaks + heard.peaks),
                mark.level.eq(greater(mark.level, heard.level)),
            ]
            m.d.sync += self.marks.valid.eq(step(m, pooled, machine.pooled))
        with m.Elif(taken(self.marks)):
            m.d.sync += [peaks.eq(0), mark.level.eq(0), self.marks.valid.eq(0)]
