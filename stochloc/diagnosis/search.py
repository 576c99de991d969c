"""Finds the times of arrival that a recording shows, and the place that comes nearest to them.

A score here is the mean correlation of all pairs at the lags that some times of arrival imply.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room

from .fit import Delays
from .hearing import LAG_RATE

#: Changes times of arrival (..., microphones) by an amount (..., 1) of some fault.
Warp: TypeAlias = Callable[[Floats, Floats], Floats]

#: The rounds of the random search, and how its steps shrink. Set by hand, to end near 1 cm.
_ROUNDS, _SHRINK = 5, 0.55
#: Steps in x, y, z and the amount of a fault. The first stays put.
_STEPS = np.vstack([np.zeros(4), np.random.default_rng(0).uniform(-1, 1, (39, 4))])


class Arrivals:
    """The `times`, in lags about their mean, that give the best `score` whatever the geometry.

    `table` is from `Hearing.correlations`, made positive. `chance` is the usual size of its values.
    """

    def __init__(self, table: Floats) -> None:
        count, _, lags = table.shape
        microphones, middle = np.arange(count), lags // 2
        padded = np.zeros((count, count, 2 * lags), table.dtype)
        padded[..., middle : middle + lags] = table
        shifted = sliding_window_view(padded, lags, axis=2)

        def scores(times: Floats) -> Floats:
            lag = 2 * middle + times[..., :, None] - times[..., None, :]
            return np.asarray(padded[microphones[:, None], microphones, lag].sum(axis=(-1, -2)))

        starts = table.argmax(axis=-1).T - middle
        starts[microphones, microphones] = 0
        times = starts[scores(starts).argmax()]
        for each in microphones:
            times[each] = shifted[each, microphones, middle - times].sum(axis=0).argmax() - middle
        pairs = count * (count - 1)
        self.times: Floats = times - times.mean()
        self.score = float(scores(times)) / pairs
        self.chance = float(np.sqrt(np.vdot(table, table) / pairs / lags)) + 1e-12


class Region:
    """The box from `low` to `high`, with a lattice of `points` about `step` apart.

    `times` holds each point's times of arrival, in lags about their mean. A place that is
    `within` so many metres of a microphone explains nothing.
    """

    def __init__(
        self, room: Room, low: ArrayLike, high: ArrayLike, step: ArrayLike, within: float = 0
    ) -> None:
        self._soonest = within * LAG_RATE / room.sound_speed
        self._room, self._low, self._high = room, np.asarray(low), np.asarray(high)
        counts = np.maximum(np.round((self._high - self._low) / step), 1).astype(int)
        self._step = (self._high - self._low) / counts
        self.points: Floats = self._low + (np.indices(counts).reshape(3, -1).T + 0.5) * self._step
        x, y, z = (self._step / 2).tolist()
        self.delays = Delays(room, self.points, (x, y, z))
        times = self._times(self.points)
        self.times: Floats = times - times.mean(axis=1, keepdims=True)
        self._sizes = np.vecdot(self.times, self.times)

    def misses(self, times: Floats) -> Floats:
        """Each point's squared distance from `times`, which have a mean of zero."""
        return np.asarray(self._sizes - 2 * self.times @ times + times @ times)

    def climb(
        self,
        table: Floats,
        starts: Floats,
        warp: Warp | None = None,
        amounts: ArrayLike = 0,
        leeway: float = 0,
    ) -> tuple[float, Floats]:
        """The best score near any of the points `starts`, and its (x, y, z, amount).

        With a `warp`, each start has one of `amounts`, which may move by about `leeway`.
        """
        first, second, lags = self.delays.first, self.delays.second, table.shape[-1]
        rows = (first * len(table) + second) * lags + lags // 2
        states = np.column_stack([starts, np.broadcast_to(amounts, len(starts))])
        steps = _STEPS * [*self._step, leeway]
        for _ in range(_ROUNDS):
            trials = states[:, None] + steps
            trials[..., :3] = np.minimum(np.maximum(trials[..., :3], self._low), self._high)
            times = self._times(trials[..., :3])
            allowed = times.min(axis=-1) >= self._soonest
            times = warp(times, trials[..., 3:]) if warp else times
            lag = np.rint(times[..., first] - times[..., second]).astype(int)
            scores = table.take(rows + lag.clip(-(lags // 2), lags // 2)).sum(axis=-1) * allowed
            states, steps = trials[np.arange(len(states)), scores.argmax(axis=1)], steps * _SHRINK
        return float(scores.max()) / len(rows), states[scores.max(axis=1).argmax()]

    def _times(self, points: Floats) -> Floats:
        return self._room.distances(points) * (LAG_RATE / self._room.sound_speed)
