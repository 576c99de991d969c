"""The payloads and ports that the matrix's blocks share."""

from __future__ import annotations

from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..sliced import planes


def line_shape(machine: MatrixParameters) -> range:
    return range(max(machine.lines, 2))


def column_layout(machine: MatrixParameters) -> data.ArrayLayout:
    """One column's evidence levels, a lane for each line."""
    return planes(machine.evidence_bits, machine.lines)


def counts_layout(machine: MatrixParameters) -> data.ArrayLayout:
    return planes(machine.count_bits, machine.lines)


def vote_layout(machine: MatrixParameters) -> data.StructLayout:
    """A frame's winner. A weight of 0 is no vote."""
    return data.StructLayout(
        {"line": line_shape(machine), "weight": range(machine.full_weight + 1)}
    )


def total_layout(machine: MatrixParameters) -> data.StructLayout:
    """One line's fusion counter; `last` marks the last line of the block."""
    return data.StructLayout(
        {"line": line_shape(machine), "total": range(machine.full_total + 1), "last": 1}
    )


def grid_signature(machine: MatrixParameters) -> wiring.Signature:
    """The OP blocks and line counters, in either of their forms.

    `load` stores `levels` in column `column`. While `run` is high, `bits` holds each line's
    product for this cycle's random `numbers`, and the edge adds it to `counts`.
    """
    return wiring.Signature(
        {
            "load": In(1),
            "column": In(range(max(machine.columns, 2))),
            "levels": In(column_layout(machine)),
            "numbers": In(data.ArrayLayout(machine.evidence_bits, machine.columns)),
            "run": In(1),
            "clear": In(1),
            "bits": Out(machine.lines),
            "counts": Out(counts_layout(machine)),
        }
    )
