"""Eqs. 3 and 4 in floating point."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from .parameters import MatrixParameters
from .results import Frame


def exact_frame(machine: MatrixParameters, log_evidences: Floats) -> Frame:
    """The vote of an ideal machine, from log evidences of shape (lines, columns)."""
    logs = log_evidences.sum(axis=1, dtype=float)
    line = int(logs.argmax())
    counts = np.exp(logs) * machine.cycles
    if logs[line] == -np.inf:
        return Frame(counts, counts, machine.cycles, line, 0)
    relative = np.exp(logs - logs[line])
    weight = counts[line] if machine.weighted_votes else 1
    return Frame(counts, relative / relative.sum(), machine.cycles, line, weight)
