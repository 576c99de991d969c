"""The payloads and ports that the matrix's blocks share."""

from __future__ import annotations

from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..sliced import planes


def index(count: int) -> range:
    """The shape of an index to `count` things. Verilog has no wire of no bits."""
    return range(max(count, 2))


def column_layout(machine: MatrixParameters) -> data.ArrayLayout:
    """One column's evidence levels, a lane for each row of a batch."""
    return planes(machine.evidence_bits, machine.op_lanes)


def levels_layout(machine: MatrixParameters) -> data.ArrayLayout:
    return data.ArrayLayout(column_layout(machine), machine.transfer_columns)


def transfer_layout(machine: MatrixParameters) -> data.StructLayout:
    """As `golden.matrix.planes.transfers` packs it. The marks of a frame's last transfer count."""
    marks = {"worth": machine.worth_bits, "quiet": min(machine.worth_bits, 1)}
    return data.StructLayout({"levels": levels_layout(machine), **marks})


def numbers_layout(machine: MatrixParameters) -> data.ArrayLayout:
    return data.ArrayLayout(machine.evidence_bits, machine.columns)


def counts_layout(machine: MatrixParameters) -> data.ArrayLayout:
    return planes(machine.count_bits, machine.line_lanes)


def vote_layout(machine: MatrixParameters) -> data.StructLayout:
    """A frame's winner. A weight of 0 is no vote."""
    weight, quiet = range(machine.full_weight + 1), min(machine.worth_bits, 1)
    return data.StructLayout({"line": index(machine.lines), "weight": weight, "quiet": quiet})


def total_layout(machine: MatrixParameters) -> data.StructLayout:
    """One line's fusion counters; `last` marks the last line of the block."""
    total = machine.full_total.bit_length()
    quiet = total * bool(machine.worth_bits)
    return data.StructLayout(
        {"line": index(machine.lines), "total": total, "last": 1, "quiet": quiet}
    )


def steps_signature(machine: MatrixParameters) -> wiring.Signature:
    """What the controller tells the grid to do in this cycle.

    `load` stores a transfer, from column `column` on. `make` takes bit `cycle` of the streams of
    the shared rows in `row_batch`. `run` does so for the lines in `batch`, and the edge counts it.
    """
    return wiring.Signature(
        {
            "load": Out(1),
            "column": Out(index(machine.factor_columns // machine.transfer_columns)),
            "make": Out(1),
            "row_batch": Out(index(len(machine.row_batches))),
            "run": Out(1),
            "batch": Out(index(len(machine.line_batches))),
            "cycle": Out(range(machine.stream_bits + 1)),
            "clear": Out(1),
        }
    )


def grid_signature(machine: MatrixParameters) -> wiring.Signature:
    """The OP blocks and line counters, in either of their forms.

    While `steps.run` is high, `bits` holds each line's product for this cycle's random `numbers`.
    """
    return wiring.Signature(
        {
            "steps": In(steps_signature(machine)),
            "levels": In(levels_layout(machine)),
            "numbers": In(numbers_layout(machine)),
            "bits": Out(machine.line_lanes),
            "counts": Out(counts_layout(machine)),
        }
    )
