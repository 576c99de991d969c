"""Where a talker may be, and the lags that each place gives: directly, and by way of a wall."""

from __future__ import annotations

from itertools import combinations, product

import numpy as np

from ..arrays import Floats, Ints
from ..ball import may_be_a_ball, paths_around
from ..front.lines import DIRECTION_RANGE, candidates, is_compact
from ..front.pairs import CLOSE, most_telling
from ..jit import vectorised
from ..room import Room
from ..symmetry import flat_normal
from .parameters import SAMPLE_RATE, Model

#: Mouths are sought from this far below the room's `height` to this far above, in metres.
_BELOW, _ABOVE, _LAYERS = 0.35, 0.45, 3
_CELL, _MOST_CELLS = 0.12, 6000
#: The steps between the directions of a compact array, as metres at `DIRECTION_RANGE`.
_DIRECTION_STEPS = 0.1, 0.1, 0.5
_MOST_PAIRS, _LEAST_REACH = 16, 24
#: A correlation's peak reaches so many samples each way.
_PEAK = 1.5
_BY_A_WALL = 0.4
#: At the frequencies of speech, a wave goes around a ball this much more slowly than a ray.
_SLOWER = 1.05
#: An echo within this many metres of the direct path merges with it.
_MERGED = 0.1
#: A pair keeps so many products of two paths, and none lighter than this.
_ECHO_TERMS, _FAINTEST_ECHO = 16, 0.08
LATTICE = np.array(list(product((-1, 0, 1), repeat=3)))


class Geometry:
    """A grid of `points` in three dimensions or, for a compact array, of `directions`.

    A pair has `2 * reach + 1` lags, `oversampling` to a sample. A row is one lag of one pair.
    `spans` says how many lags each way a talker in a point's cell may be, for each pair.
    """

    def __init__(self, room: Room, model: Model) -> None:
        self.room, self.directions, self._model = room, is_compact(room), model
        self.microphones = np.array(room.microphones)
        every = list(combinations(range(len(room.microphones)), 2))
        self.pairs = most_telling(room, every, _MOST_PAIRS)
        self.first, self.second = np.array(self.pairs).T.copy()
        spacings = room.distances(room.microphones)[self.first, self.second]
        self.close = spacings <= CLOSE
        widest = spacings.max() * SAMPLE_RATE / room.sound_speed
        self.oversampling = max(int(np.ceil(_LEAST_REACH / widest)), 4 if self.close.any() else 2)
        self.reach = int((1.35 if may_be_a_ball(room) else 1.1) * widest * self.oversampling) + 4
        scale = self.oversampling * SAMPLE_RATE / room.sound_speed
        self._layout = self.microphones, self.first, self.second, scale, self.reach
        self._lay_grid()
        self.cell = float(self._step[0])
        self.rows, self.priors = self.rows_of(self.points), self.prior(self.points).astype("f4")
        some = self.points[:: len(self.points) // 300 + 1]
        corners = np.array([self.rows_of(some + way * self._step / 2) for way in LATTICE])
        self.spans = np.median(np.ptp(corners, axis=0), axis=0) / 2 * (not self.directions)

    def _lay_grid(self) -> None:
        room = self.room
        if self.directions:
            self.points = candidates(room)
            if (normal := flat_normal(room)) is not None:  # the far side sounds the same
                self.points = self.points[(self.points - room.centre)[:, :2] @ normal > -1e-6]
            self._step = np.multiply(_DIRECTION_STEPS, (1, 1, int(np.ptp(self.points[:, 2]) > 0)))
            self._low = self.points.min(axis=0) - (1, 1, 0)
            self._high = self.points.max(axis=0) + np.array((1, 1, 0))
            return
        x, y, z = room.size
        self._low = np.array([0, 0, max(room.height - _BELOW, 0)])
        self._high = np.array([x, y, min(room.height + _ABOVE, z)])
        cell = max(_CELL, np.sqrt(x * y / _MOST_CELLS))
        counts = int(np.ceil(x / cell)), int(np.ceil(y / cell)), _LAYERS
        self._step = (self._high - self._low) / counts
        self.points = self._low + (np.indices(counts).reshape(3, -1).T + 0.5) * self._step

    def rows_of(self, points: Floats) -> Ints:
        """Each pair's row for the direct paths from `points`: shape (points, pairs)."""
        return _rows(np.ascontiguousarray(points), *self._layout)

    def echoes_of(self, points: Floats, shifts: Floats) -> tuple[Ints, Floats]:
        """The rows and weights, each (points, terms), of the direct paths and their first echoes.

        The direct terms come first. A point's weights make a matched filter with the
        norm of the direct paths alone, or places with many echoes would gain from any sound.

        `shifts`, shape (6,) or (points, 6), moves the low and the high wall along each axis.
        """
        walls, model = np.outer(self.room.size, (0, 1)).ravel() + shifts, self._model
        walls = np.broadcast_to(walls, (len(points), 6)).copy()
        peak = _PEAK * self.oversampling
        return _echoes(points, walls, model.reflection, model.echo_path, peak, *self._layout)

    def around(self, points: Floats, level: int) -> Floats:
        """The `LATTICE` about each of `points`, three times finer for each `level`."""
        near = (points[:, None] + LATTICE * self._step / 3**level).reshape(-1, 3)
        near = np.minimum(np.maximum(near, self._low), self._high)
        if self.directions:
            rays = near - self.room.centre
            near = self.room.centre + DIRECTION_RANGE * rays / np.linalg.norm(rays, axis=1)[:, None]
        return np.asarray(near)

    def prior(self, points: Floats) -> Floats:
        """What the gain of each of `points` is multiplied by."""
        if self.directions:
            return np.ones(len(points))
        (x, y, _), (width, depth, _) = points.T, self.room.size
        clearance = np.minimum(np.minimum(x, width - x), np.minimum(y, depth - y))
        return np.asarray(1 - self._model.wall_penalty * np.maximum(1 - clearance / _BY_A_WALL, 0))


class BallGeometry(Geometry):
    """The same directions and lags, for microphones in the surface of a hard ball."""

    def rows_of(self, points: Floats) -> Ints:
        _, first, second, scale, reach = self._layout
        paths = paths_around(self.room, points) * (_SLOWER * scale)
        lags = np.clip(paths[:, first] - paths[:, second], -reach, reach) + reach + 0.5
        return np.ascontiguousarray(lags + np.arange(len(first)) * (2 * reach + 1), np.uint32)


def geometries(room: Room, model: Model) -> list[Geometry]:
    """Those that the array may have, the open one first. A line is never a ball."""
    round_ = may_be_a_ball(room) and flat_normal(room) is None
    return [kind(room, model) for kind in (Geometry, BallGeometry)[: 1 + round_]]


@vectorised
def _rows(
    points: Floats, microphones: Floats, first: Ints, second: Ints, scale: float, reach: int
) -> Ints:
    rows, paths = np.empty((len(points), len(first)), np.uint32), np.empty(len(microphones))
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        for n in range(len(microphones)):
            dx, dy, dz = x - microphones[n, 0], y - microphones[n, 1], z - microphones[n, 2]
            paths[n] = np.sqrt(dx * dx + dy * dy + dz * dz) * scale
        for pair in range(len(first)):
            lag = int(paths[first[pair]] - paths[second[pair]] + reach + 0.5)
            rows[point, pair] = pair * (2 * reach + 1) + lag
    return rows


@vectorised
def _echoes(
    points: Floats,
    walls: Floats,
    reflection: float,
    echo_path: float,
    peak: float,
    microphones: Floats,
    first: Ints,
    second: Ints,
    scale: float,
    reach: int,
) -> tuple[Ints, Floats]:
    """Path 0 is direct, and paths 1 to 6 come from the source's image in each wall."""
    shape = len(points), _ECHO_TERMS * len(first)
    rows, weights = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
    paths, sizes = np.empty((len(microphones), 7)), np.ones((len(microphones), 7))
    lags = np.empty(shape[1])
    for point in range(len(points)):
        for mic in range(len(microphones)):
            square = 0.0
            for axis in range(3):
                square += (points[point, axis] - microphones[mic, axis]) ** 2
            direct = paths[mic, 0] = np.sqrt(square)
            for wall in range(6):
                axis, at = wall // 2, walls[point, wall]
                more = 4 * (points[point, axis] - at) * (microphones[mic, axis] - at)
                path = paths[mic, wall + 1] = np.sqrt(square + max(more, 0)) + 1e-9
                fading = min((path - direct) / _MERGED, 1) / (1 + (path - direct) / echo_path)
                sizes[mic, wall + 1] = reflection * direct / path * fading
        row, weight, term, square = rows[point], weights[point], len(first), 0.0
        for pair in range(len(first)):
            a, b, start, zero = first[pair], second[pair], term, pair * (2 * reach + 1) + reach
            direct = (paths[a, 0] - paths[b, 0]) * scale
            row[pair], weight[pair] = int(zero + direct + 0.5), 1
            for i in range(7):
                for j in range(i == 0, 7):
                    size = sizes[a, i] * sizes[b, j]
                    if size > _FAINTEST_ECHO and term < shape[1]:
                        lag = (paths[a, i] - paths[b, j]) * scale
                        if abs(lag) < reach:
                            row[term], weight[term], lags[term] = int(zero + lag + 0.5), size, lag
                            overlap = max(1 - abs(lag - direct) / peak, 0)
                            for other in range(start, term):
                                overlap += weight[other] * max(1 - abs(lag - lags[other]) / peak, 0)
                            square += size * (size + 2 * overlap)
                            term += 1
        weight *= np.float32((1 + square / len(first)) ** -0.5)
    return rows, weights
