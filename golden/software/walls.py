"""Finds where the walls really are, since a room is seldom measured to the centimetre."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from .mixture import Mixture, Source

#: The shifts that are tried for each wall, in metres.
_SHIFTS = np.linspace(-0.12, 0.12, 25)
_TRIALS = (np.eye(6)[:, None] * _SHIFTS[:, None]).reshape(-1, 6)
#: The shares of gain that a shift must add: for each wall, and for all together.
_EACH, _TOGETHER = 0.02 * (1 - np.exp(-np.abs(_SHIFTS) / 0.03)), 0.4
#: A room is dry if its echoes hold under this share of the evidence that they should.
_DRY = 0.4


class Walls:
    """`shifts` moves each wall to where the strongest talkers' echoes have fitted best so far.

    It is None in a room that has no echoes to speak of.
    """

    def __init__(self) -> None:
        self._gains = np.zeros((6, len(_SHIFTS)))
        self._echoes = np.zeros(2)
        self.shifts: Floats | None = np.zeros(6)

    def survey(self, mixture: Mixture, sources: Sequence[Source]) -> bool:
        """Take in the `sources` of one window, and say whether a wall has moved by over a step."""
        first, *others = sorted(sources, key=lambda each: -each.gain)
        self._gains += mixture.shifted_gains(first, others, _TRIALS).reshape(6, -1)
        shares = self._gains / (self._gains[:, len(_SHIFTS) // 2, None] + 1e-9) - 1
        before, worth_it = self.shifts, shares.max(axis=1).sum() > _TOGETHER
        shifts = _SHIFTS[(shares - _EACH).argmax(axis=1)] * worth_it
        self._echoes += mixture.echo_evidence(first, shifts)
        self.shifts = None if self._echoes[0] < _DRY * self._echoes[1] else shifts
        if before is None or self.shifts is None:
            return before is not self.shifts
        return bool(np.abs(self.shifts - before).max() > 0.015)
