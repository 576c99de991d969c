"""Tells from the levels that a talker may be beside a close pair, and nearer than any pick.

There a pair's delay changes too much across a cell, so a line further out on the same bearing can
fit better. A pair may also just have more gain, so a pick is doubted, and not moved.
"""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Bools

from .array import Array
from .gaussian import Gaussian
from .rule import TrackingRule

#: A talker is this near a pair, in metres, that hears much more than microphones twice as far.
_NEAR = 0.6
#: Picks share a pair's bearing while the cosine between them is over this.
_SAME_BEARING = 0.97


class Nearness:
    """Watches the array's pairs that are `close`. Points in the plan are complex numbers."""

    def __init__(self, array: Array, close: Bools, rule: TrackingRule) -> None:
        self._rule, room = rule, array.room
        self._pairs: list[tuple[int, int, list[int], complex]] = []
        for first, second in np.column_stack([array.first, array.second])[close].tolist():
            middle = np.add(room.microphones[first], room.microphones[second]) / 2
            if far := np.flatnonzero(room.distances(middle) > 2 * _NEAR).tolist():
                self._pairs.append((first, second, far, complex(*middle[:2])))

    def pair(self, levels: tuple[int, ...]) -> complex | None:
        """The middle of the pair that a block's loudest sound seems to be beside, if any."""
        for first, second, far, middle in self._pairs if levels else ():
            lead = min(levels[first], levels[second]) - max(levels[mic] for mic in far)
            if lead >= self._rule.louder:
                return middle
        return None

    def doubted(self, seen: Gaussian, strongest: Gaussian, pair: complex) -> Gaussian:
        """`seen`, with a doubt towards the `pair` if it is on the `strongest` pick's bearing."""
        ray, bearing = (complex(each.x, each.y) - pair for each in (seen, strongest))
        if (ray * bearing.conjugate()).real <= _SAME_BEARING * abs(ray * bearing):
            return seen
        ray *= self._rule.nearer * max(1 - _NEAR / abs(ray), 0)
        return seen.stretched(ray.real, ray.imag)
