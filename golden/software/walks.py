"""Finds walkers: the paths through the grid that gain the most, by Viterbi's algorithm."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..jit import vectorised
from .geometry import Geometry
from .mixture import Mixture, Source
from .parameters import SAMPLE_RATE, STEP, Model

#: The fastest walk, in metres a second.
_FASTEST = 2.0


class Walk(NamedTuple):
    """`places` has a point of the grid for each step, and `source` one for each frame.

    `seated`, shape (steps, steps), is what each of those places gains in each step, with
    nobody else there.
    """

    places: Ints
    source: Source
    seated: Floats


class Walks:
    """A move is an offset in the grid's order, with a cost from each point."""

    def __init__(self, geometry: Geometry, model: Model) -> None:
        self._geometry, points, seconds = geometry, geometry.points, STEP / SAMPLE_RATE
        reach = max(_FASTEST * seconds, 1.5 * geometry.cell)
        pairs = KDTree(points).query_pairs(reach, output_type="ndarray")
        pairs = pairs[np.isclose(*points[pairs.T, 2])]  # a mouth keeps its height
        start, end = np.vstack([pairs, pairs[:, ::-1]]).T
        self._offsets, moves = np.unique(start - end, return_inverse=True)
        self._costs = np.full((len(self._offsets), len(points)), np.inf, np.float32)
        speeds = np.linalg.norm(points[end] - points[start], axis=1) / seconds
        self._costs[moves, end] = model.effort * speeds**2

    def find(self, mixture: Mixture, steps: Ints, count: int) -> list[Walk]:
        """Each beside the others. `steps` says in which of `count` steps each frame lies."""
        points, priors = self._geometry.points, self._geometry.priors
        alone = mixture.step_gains([], steps, count) * priors

        def best(*others: Walk) -> Walk:
            rivals = [each.source for each in others]
            gains = mixture.step_gains(rivals, steps, count) * priors if others else alone
            usual = gains.max(axis=1).mean() + np.float32(1e-6)
            places = best_path(gains / usual, self._offsets, self._costs)
            fits = mixture.grid[places[steps], np.arange(len(steps))]
            gain = float(gains[np.arange(count), places].sum())
            return Walk(places, Source(points[places[steps]], fits, gain), alone[:, places].T)

        # The first path strays towards a second talker until that one is explained. A third
        # serves one who walks while two others speak.
        second = best(best())
        return [first := best(second), second, best(first, second)]


@vectorised
def best_path(scores: Floats, offsets: Ints, costs: Floats) -> Ints:
    """The point for each step with the highest sum of `scores` (steps, points), which it spoils.

    Coming to point p from p + offsets[k] costs costs[k, p], and staying costs nothing.
    """
    steps, points = scores.shape
    for step in range(1, steps):
        before, best = scores[step - 1], scores[step - 1].copy()
        for move, offset in enumerate(offsets):
            low, high = max(-offset, 0), points - max(offset, 0)
            here, there, its = best[low:high], before[low + offset :], costs[move, low:high]
            for n in range(len(here)):
                here[n] = max(here[n], there[n] - its[n])
        scores[step] += best
    path = np.empty(steps, np.int64)
    path[-1] = np.argmax(scores[-1])
    for step in range(steps - 1, 0, -1):
        point = path[step]
        ways = np.append(point, (point + offsets) % points)
        gains = scores[step - 1][ways]
        gains[1:] -= costs[:, point]
        path[step - 1] = ways[np.argmax(gains)]
    return path
