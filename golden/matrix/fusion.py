"""Fusion of the frames' votes, and the choice of peaks (Frisch et al., section II-B)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..results import Pick
from .parameters import MatrixParameters
from .results import Frame

#: When counting talkers, a peak also needs this share of what a block of perfect frames gives.
_FAINTEST = 0.012
_MOST_COUNTED = 8


def tally(machine: MatrixParameters, frames: Sequence[Frame]) -> Floats:
    """The fusion counters after `frames`, shape (lines,)."""
    lines, weights = [f.line for f in frames], [f.weight for f in frames]
    return np.bincount(lines, weights, minlength=machine.lines).astype(float)


def pick_peaks(
    machine: MatrixParameters, totals: Floats, places: Floats, talkers: int | None
) -> tuple[Pick, ...]:
    """The `talkers` highest peaks, or all those above the threshold; a peak needs a vote.

    Each peak silences the lines whose `places` are within `peak_radius` before the next is taken.
    """
    scores = totals / machine.full_total
    floor = 0.0 if talkers else max(machine.threshold * scores.max(), _FAINTEST)
    picks: list[Pick] = []
    while len(picks) < (talkers or _MOST_COUNTED) and scores.max() > floor:
        line = int(scores.argmax())
        picks.append(Pick(line, float(scores[line])))
        scores[np.linalg.norm(places - places[line], axis=1) <= machine.peak_radius] = 0
    return tuple(picks)
