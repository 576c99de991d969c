"""The matrix for a trace, with one line picked out of the planes."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..parts import taken
from .interfaces import index
from .machine import Matrix


def place_layout(machine: MatrixParameters) -> data.StructLayout:
    """Where a line is worked, and where each of its rows is: in which batch, and in which lane."""
    place = data.StructLayout(dict.fromkeys(("batch", "lane"), index(machine.rows + machine.lines)))
    rows = data.ArrayLayout(place, len(machine.factor_rows))
    return data.StructLayout({"line": place, "rows": rows})


def place_of(machine: MatrixParameters, line: int) -> int:
    """The value of `WatchedMatrix.watched` that shows `line`."""
    rows = machine.sharing.rows[:, line].tolist() if machine.sharing else [line]
    places = [
        {"batch": number, "lane": batch.rows.index(row)}
        for row in rows
        for number, batch in enumerate(machine.row_batches)
        if row in batch.rows
    ]
    own = dict(zip(("batch", "lane"), divmod(line, machine.line_lanes), strict=True))
    return int(place_layout(machine).const({"line": own, "rows": places}).as_bits())


class WatchedMatrix(Matrix):
    """`line` shows the line that is `watched`, as `plain.Line` would.

    Each evidence shows from when it is loaded, `bit` while the line is `running`, and `count`
    until it runs again.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        shown = {"frame": Out(index(machine.frames + 1)), "running": Out(1), "bit": Out(1)}
        shown["count"] = Out(machine.count_bits)
        shown |= {f"evidence{c}": Out(machine.evidence_bits) for c in range(machine.columns)}
        super().__init__(
            machine, watched=In(place_layout(machine)), line=Out(wiring.Signature(shown))
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, steps = super().elaborate(platform), self._machine, self._voter.steps
        line, own = self.line, self.watched.line
        at_work, last_count = steps.batch == own.batch, Signal.like(line.count)
        m.d.comb += [
            line.running.eq(self.run & at_work),
            line.bit.eq(at_work & self.bits.bit_select(own.lane, 1)),
            line.count.eq(Mux(at_work, _lane(self.counts, own.lane), last_count)),
        ]
        m.d.sync += [last_count.eq(line.count), line.frame.eq(line.frame + taken(self.votes))]
        for column in range(machine.columns):
            factor, within = divmod(column, machine.factor_columns)
            transfer, part = divmod(within, machine.transfer_columns)
            row, batch = (
                self.watched.rows[factor],
                steps.row_batch if machine.sharing else steps.batch,
            )
            with m.If(steps.load & (batch == row.batch) & (steps.column == transfer)):
                level = _lane(self.evidences.payload.levels[part], row.lane)
                m.d.sync += getattr(line, f"evidence{column}").eq(level)
        return m


def _lane(planes: data.View, lane: Value) -> Value:
    return Cat(plane.bit_select(lane, 1) for plane in planes)
