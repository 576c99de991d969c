"""The clock cycles that the matrix takes, if no port waits."""

from __future__ import annotations

from .parameters import MatrixParameters


def frame_cycles(machine: MatrixParameters, ended: int | None = None) -> int:
    """From a frame's first transfer to the next frame's, if its streams had the length `ended`.

    A transfer, a stream's bit, a check and the vote each take one. Only the last batch of lines
    can end early. Shared rows are worked first, and on their own.
    """
    checks = machine.checks
    ended = ended or checks[-1]
    loading = machine.factor_columns // machine.transfer_columns
    rows = len(machine.row_batches) * (loading + machine.stream_bits * bool(machine.sharing))
    earlier = (len(machine.line_batches) - 1) * (checks[-1] + len(checks))
    return rows + earlier + ended + checks.index(ended) + 2


def block_cycles(machine: MatrixParameters) -> int:
    """At most. A total takes a cycle, and one more to clear if its line had a vote."""
    totals = machine.lines + min(machine.lines, machine.frames)
    return machine.frames * frame_cycles(machine) + totals + 3
