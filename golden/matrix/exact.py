"""Eqs. 3 and 4 in floating point."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats
from .draws import tie_keys
from .model import winners
from .parameters import MatrixParameters
from .results import Marks, Votes


def exact_block(machine: MatrixParameters, evidences: Iterable[Floats], marks: Marks) -> Votes:
    """The votes of an ideal machine, from pieces of log evidences: (frames, rows, N)."""
    logs = np.concatenate([piece.sum(axis=2, dtype=float) for piece in evidences])
    if machine.sharing:
        logs = logs[:, machine.sharing.rows].sum(axis=1)
    best = logs.max(axis=1)
    possible = best > -np.inf
    relative = np.exp(logs - np.where(possible, best, 0)[:, None])
    strengths = np.exp(best) * machine.cycles if machine.weighted_votes else possible
    return Votes(
        counts=np.exp(logs) * machine.cycles,
        posteriors=relative / np.maximum(relative.sum(axis=1, keepdims=True), 1),
        cycles=np.full(len(logs), machine.cycles),
        lines=winners(logs, tie_keys(machine)) * possible,
        weights=strengths * marks.worths,
    )
