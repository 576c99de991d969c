"""Finds out whether a small array is open, or lies on a hard body, which no room file says."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from .geometry import Geometry
from .kernels import totals

#: The open array is the usual one, so a ball must fit this much better. Set by hand.
_BETTER = 1.1


class Body:
    """Chooses among `geometries`, the open one first, by all that has been heard so far."""

    def __init__(self, geometries: list[Geometry]) -> None:
        self._geometries, self._fits = geometries, np.zeros(len(geometries))

    def geometry(self, evidences: Floats) -> Geometry:
        """Take in a window's `evidences`. Each frame counts by the direction that fits it best."""
        if len(self._geometries) == 1:
            return self._geometries[0]
        table = evidences.reshape(-1, evidences.shape[-1])
        for n, each in enumerate(self._geometries):
            self._fits[n] += np.sum(totals(table, each.rows).max(axis=0) ** 2) / _BETTER**n
        return self._geometries[self._fits.argmax()]
