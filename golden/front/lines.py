"""What each line of a machine stands for, and when its sound reaches each microphone."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from ..arrays import Floats, Ints
from ..room import Room
from .parameters import Pair

#: An array narrower than this, in metres, gives directions and not positions.
COMPACT = 0.35
DIRECTION_RANGE = 2.0
#: A mouth is seldom close to a wall, and echoes often seem to be. So a line's score loses a
#: quarter for each of these distances, in metres, that its whole cell is within.
BY_THE_WALL = (0.2, 0.4)

# Each elevation, in degrees, with the step between its azimuths. Stored captures number the lines,
# so a new ring goes at the end.
_LOW_RINGS = ((0, 3), (15, 3), (30, 3), (45, 3), (60, 3))
_HIGH_RINGS = ((70, 6), (80, 12), (89, 360))
_HEIGHT_DOUBT = 0.05
# A peak is about a lag wide, so a cell's lags can stop this short of its edge, in metres.
_CELL_RIM = 0.02


def is_compact(room: Room) -> bool:
    return bool(room.distances(room.microphones).max() < COMPACT)


def candidates(room: Room) -> Floats:
    """What each line stands for, shape (lines, 3): a cell, or a point along a direction."""
    if not is_compact(room):
        return room.cells
    offsets = room.microphones - room.centre
    if np.linalg.matrix_rank(offsets, tol=1e-3) == 1:
        rings: Sequence[tuple[float, int]] = _LOW_RINGS[:1]
    elif np.ptp(offsets[:, 2]) < 1e-3:
        # A level array cannot tell above from below, so look to the talkers' side.
        side = np.copysign(1, room.height - room.centre[2])
        rings = [(side * up, step) for up, step in _LOW_RINGS + _HIGH_RINGS]
    else:
        rings = [
            ring
            for some in (_LOW_RINGS, _HIGH_RINGS)
            for ring in sorted({(side * up, step) for up, step in some for side in (-1, 1)})
        ]
    up, around = np.radians([(up, at) for up, step in rings for at in range(0, 360, step)]).T
    units = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], axis=1)
    return np.asarray(room.centre + DIRECTION_RANGE * units)


def priors(room: Room) -> Floats:
    """What each line's score is multiplied by, shape (lines,)."""
    points = candidates(room)[:, :2]
    clearance = np.minimum(points, room.size[:2] - points).min(axis=1)
    quarters = np.less.outer(clearance + room.cell / 2 - 1e-6, BY_THE_WALL).sum(axis=1)
    return np.asarray(1 - quarters / 4 * (not is_compact(room)))


def arrivals(room: Room, points: Floats, rate: float) -> Floats:
    """The samples that sound takes from `points` to each microphone: (microphones, points)."""
    return np.asarray(room.distances(points).T * (rate / room.sound_speed))


def differences(times: Floats | Ints, pairs: Sequence[Pair]) -> Floats:
    """By how much each pair's first microphone is the later, from `times` (microphones, points)."""
    first, second = np.array(pairs, int).reshape(-1, 2).T
    return np.asarray(times[first] - times[second])


def spans(room: Room, pairs: Sequence[Pair], rate: float) -> Ints:
    """How many lags each way a talker anywhere in a line's cell may be, on average over `pairs`.

    It is at least 1, since a peak can fall on either side of a delay.
    """
    half, points = max(room.cell / 2 - _CELL_RIM, 0), candidates(room)
    if not pairs:
        return np.ones(len(points), int)
    corners = product((-half, half), (-half, half), (-_HEIGHT_DOUBT, _HEIGHT_DOUBT))
    lags = [differences(arrivals(room, points + corner, rate), pairs) for corner in corners]
    return np.asarray(np.ceil(np.ptp(lags, axis=0).mean(axis=0) / 2 - 0.25).clip(1), int)
