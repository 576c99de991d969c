"""The matrix behind 64-bit AXI4-Stream ports, as it is delivered."""

from __future__ import annotations

from amaranth.hdl import Cat, ClockSignal, Const, Instance, Module, ResetSignal, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.timing import block_cycles

from ..parts import register, step, taken
from ..sliced import planes
from .interfaces import counts_layout, index, total_layout, transfer_layout, vote_layout

TOP = "stochloc_matrix"
BUS_BITS = 64
#: A vote and its weight, or a line and its totals.
RESULT = data.StructLayout({"line": 16, "value": BUS_BITS - 16})
#: Where a total's quiet part starts in the value, on a machine that has one.
QUIET_BIT = 24
#: A frame's marks, on a machine that takes them.
MARKS = data.StructLayout({"worth": 8, "quiet": 1})


def beat_layout(machine: MatrixParameters) -> data.ArrayLayout:
    """The levels of neighbouring rows, each in a byte, or in two if it needs them."""
    lane = 8 if machine.evidence_bits <= 8 else 16
    return data.ArrayLayout(lane, BUS_BITS // lane)


def column_beats(machine: MatrixParameters) -> int:
    return -(-machine.op_lanes // int(beat_layout(machine).length))


def transfer_beats(machine: MatrixParameters) -> int:
    """Those of its columns, and one more for marks."""
    return machine.transfer_columns * column_beats(machine) + bool(machine.worth_bits)


def core_cycles(machine: MatrixParameters) -> int:
    """At most, from a block's first beat to its last total, if neither port waits.

    The loader gathers a batch's first transfer while the batch before it is worked.
    """
    beats, each = transfer_beats(machine), machine.factor_columns // machine.transfer_columns
    waiting = (each - 1) * (beats - 1) + max(beats - 1 - machine.stream_bits, 0)
    return block_cycles(machine) + machine.frames * len(machine.row_batches) * waiting + beats


def sends_votes(machine: MatrixParameters) -> bool:
    """With marks, the chip weighs the votes, and its fusion bank is the whole answer."""
    return not machine.worth_bits


class Loader(wiring.Component):
    """Gathers `transfer_beats` beats into a transfer. Matches `golden.matrix.planes.transfers`.

    Takes a beat a cycle, and offers the transfer on the cycle after its last. Lanes past the last
    row, and a lane's bits past `evidence_bits`, are ignored.
    """

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "beats": In(stream.Signature(beat_layout(machine))),
                "transfers": Out(stream.Signature(transfer_layout(machine))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, lanes = Module(), self._machine, self.beats.payload
        beats, transfer = column_beats(machine), self.transfers.payload
        beat, column = Signal(index(beats)), Signal(index(machine.transfer_columns + 1))
        marking = column == machine.transfer_columns
        m.d.comb += self.beats.ready.eq(~self.transfers.valid | self.transfers.ready)
        with m.If(self.transfers.ready):
            m.d.sync += self.transfers.valid.eq(0)
        with m.If(taken(self.beats)):
            with m.If(marking | step(m, beat, beats)):
                m.d.sync += beat.eq(0)
                with m.If(step(m, column, machine.transfer_columns + bool(machine.worth_bits))):
                    m.d.sync += self.transfers.valid.eq(1)
        for number, levels in enumerate(transfer.levels):
            layout = planes(machine.evidence_bits, beats * len(lanes))
            gathered = register(layout, f"gathered{number}")
            m.d.comb += levels.eq(Cat(plane[: machine.op_lanes] for plane in gathered))
            with m.If(taken(self.beats) & (column == number)):
                for bit, plane in enumerate(gathered):
                    m.d.sync += plane.eq(Cat(plane[len(lanes) :], (lane[bit] for lane in lanes)))
        if machine.worth_bits:
            marks = register(MARKS, "marks")
            m.d.comb += [transfer.worth.eq(marks.worth), transfer.quiet.eq(marks.quiet)]
            with m.If(taken(self.beats) & marking):
                m.d.sync += marks.eq(lanes)
        return m


class MatrixCore(wiring.Component):
    """Levels in, and for each block one packet out: any votes, and then every line's total.

        s_axis ─► Loader ─► Matrix ─┬─ votes ──┬─► m_axis
                                    └─ totals ─┘

    `matrix` names the module of `machine.Matrix`. `m_axis_tuser` is high on the totals.
    """

    def __init__(self, machine: MatrixParameters, matrix: str) -> None:
        self._machine, self._matrix = machine, matrix
        super().__init__(
            {
                "s_axis_tdata": In(BUS_BITS),
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                "m_axis_tdata": Out(RESULT),
                "m_axis_tuser": Out(1),
                "m_axis_tlast": Out(1),
                "m_axis_tvalid": Out(1),
                "m_axis_tready": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, result = Module(), self._machine, self.m_axis_tdata
        m.submodules.loader = loader = Loader(machine)
        vote, total = Signal(vote_layout(machine)), Signal(total_layout(machine))
        voting, totalling = Signal(), Signal()
        m.submodules.machine = Instance(
            self._matrix,
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            i_evidences__payload=loader.transfers.payload,
            i_evidences__valid=loader.transfers.valid,
            o_evidences__ready=loader.transfers.ready,
            o_votes__payload=vote,
            o_votes__valid=voting,
            i_votes__ready=self.m_axis_tready if sends_votes(machine) else Const(1),
            o_totals__payload=total,
            o_totals__valid=totalling,
            i_totals__ready=self.m_axis_tready,
            o_counts=Signal(counts_layout(machine), name="counts"),
            o_run=Signal(name="run"),
            o_bits=Signal(machine.line_lanes, name="bits"),
        )
        m.d.comb += [
            loader.beats.payload.eq(self.s_axis_tdata),
            loader.beats.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(loader.beats.ready),
            self.m_axis_tvalid.eq(totalling),
            self.m_axis_tuser.eq(totalling),
            self.m_axis_tlast.eq(totalling & total.last),
            result.line.eq(total.line),
            result.value.eq(total.total | total.quiet << QUIET_BIT),
        ]
        if sends_votes(machine):
            # No frame starts until the totals are out, so the two are never offered together.
            with m.If(voting):
                m.d.comb += self.m_axis_tvalid.eq(1)
                m.d.comb += [result.line.eq(vote.line), result.value.eq(vote.weight)]
        return m
