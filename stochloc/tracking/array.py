"""What an array's shape lets it know."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room
from stochloc.golden.symmetry import flat_normal

#: Under this width, in metres, a wavefront's curve is lost in the noise at any useful range.
_COMPACT = 0.15
_MAX_PAIRS = 16


class Array:
    """The microphones of `room`, as a machine that compares `pairs` of them uses them."""

    def __init__(self, room: Room, pairs: Sequence[tuple[int, int]]) -> None:
        self.room = room
        apart = room.distances(room.microphones)
        self.aperture = float(apart.max())
        spaced = np.linspace(0, len(pairs) - 1, min(len(pairs), _MAX_PAIRS)).round().astype(int)
        self.first, self.second = np.array(pairs)[spaced].T
        self.spacings: Floats = apart[self.first, self.second]
        self.compact = self.aperture < (_COMPACT if len(apart) > 2 else 1.0)
        #: For a flat array, the unit vector across it, towards the middle of the room.
        self.normal = flat_normal(room)

    def paths(self, points: Floats) -> Floats:
        """The path differences for `points` (..., 3), in metres, shape (..., pairs)."""
        distances = self.room.distances(points)
        return np.asarray(distances[..., self.first] - distances[..., self.second])

    def gradients(self, points: Floats) -> Floats:
        """The change in `paths` for each metre along each axis, shape (..., pairs, 3)."""
        offsets = points[..., None, :] - self.room.microphones
        towards = offsets / (np.linalg.norm(offsets, axis=-1, keepdims=True) + 1e-9)
        return np.asarray(towards[..., self.first, :] - towards[..., self.second, :])

    def slopes(self, points: Floats) -> Floats:
        """The same for the steepest movement in the plan, shape (..., pairs)."""
        return np.asarray(np.linalg.norm(self.gradients(points)[..., :2], axis=-1))

    def reflect(self, points: Floats) -> Floats:
        """The mirror images of `points` (..., 2) in a flat array."""
        assert self.normal is not None
        beside = (points - self.room.centre[:2]) @ self.normal
        return np.asarray(points - 2 * beside[..., None] * self.normal)

    @staticmethod
    def turns(first: ArrayLike, second: ArrayLike) -> Floats:
        """The angles between azimuths, from 0 to 180 degrees."""
        return np.asarray(180 - np.abs(np.abs(np.subtract(first, second)) - 180))
