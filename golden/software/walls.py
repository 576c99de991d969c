"""Finds where the walls really are, since a room is seldom measured to the centimetre."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from .mixture import Mixture, Source

# All are set by hand, on rooms with exact walls and with walls 5 cm off.
#: The shifts that are tried for each wall, in metres.
_SHIFTS = np.linspace(-0.12, 0.12, 25)
_MOVED = np.repeat(np.eye(6, dtype=bool), len(_SHIFTS), axis=0)
#: The shares of gain that a shift must add: for each wall, and for all together.
_EACH, _TOGETHER = 0.02 * (1 - np.exp(-np.abs(_SHIFTS) / 0.03)), 0.25
#: A window is too little to change anything once the others have so many times its gain.
_SETTLED = 4
#: A room is dry if its echoes hold under this share of the evidence that they should.
_DRY = 0.4


class Walls:
    """`shifts` moves each wall to where the strongest talkers' echoes have fitted best so far.

    It is None in a room that has no echoes to speak of.
    """

    def __init__(self) -> None:
        self._scans, self._as_told = np.zeros((6, len(_SHIFTS))), 0.0
        self._echoes = np.zeros(2)
        self.shifts: Floats | None = np.zeros(6)

    def survey(self, mixture: Mixture, first: Source) -> bool:
        """Take in a window's strongest source, and say whether a wall has moved by over a step."""
        before = self.shifts
        if _SETTLED * first.gain < self._as_told:
            return False
        # Wrong walls misplace a source, so it settles between two scans. A broader search finds
        # better fits that are further from the truth.
        shifts = _best(_scan(mixture, first.point, np.zeros(6) if before is None else before))
        self._scans += _scan(mixture, mixture.settled(first.point, shifts)[1], shifts)
        self._as_told += mixture.settled(first.point, np.zeros(6))[0]
        worth_it = self._scans.max(axis=1).mean() > (1 + _TOGETHER) * self._as_told
        shifts = _best(self._scans) * worth_it
        self._echoes += mixture.echo_evidence(first, shifts)
        self.shifts = None if self._echoes[0] < _DRY * self._echoes[1] else shifts
        if before is None or self.shifts is None:
            return before is not self.shifts
        return bool(np.abs(self.shifts - before).max() > 0.015)


def _scan(mixture: Mixture, point: Floats, shifts: Floats) -> Floats:
    """The gain with each wall in turn at each shift: shape (6, shifts)."""
    trials = np.where(_MOVED, np.tile(_SHIFTS, 6)[:, None], shifts)
    return mixture.gains_alone(np.tile(point, (len(trials), 1)), trials).reshape(6, -1)


def _best(scans: Floats) -> Floats:
    return np.asarray(_SHIFTS[(scans * (1 - _EACH)).argmax(axis=1)])
