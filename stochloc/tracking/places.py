"""The places where a talker may be, and what one pick says about them.

A belief is a probability for each place, shape (places,).
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from stochloc.designs.base import Design
from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.room import Room

from .array import Array

#: The error of a good pick in a pair's path difference, in metres: a fixed part, and a share of
#: the pair's spacing. A rough pick is `_ROUGH` times worse.
_PATH_NOISE = 0.001
_SPACING_NOISE = 0.004
_ROUGH = 3.0

#: A walking talker's step in one block, along each axis, in metres.
_STEP = 0.45
_RING_PLACES = 180
_RING_RADIUS = 2.0


def gives_directions(design: Design) -> bool:
    """Whether the design's picks tell a talker's direction but not the range."""
    return design.candidates is not design.room.cells or Array(design.room, design.pairs).compact


class Places:
    """The room's cells or, if only `directions` can be told, a ring around the array.

    A flat array's places on its far side are folded onto their mirror images.
    """

    def __init__(self, array: Array, directions: bool) -> None:
        self.array, self.directions, room = array, directions, array.room
        if directions:
            angles = np.arange(_RING_PLACES) * 2 * np.pi / _RING_PLACES
            ring = np.column_stack([np.cos(angles), np.sin(angles)])
            self.points: Floats = room.centre[:2] + _RING_RADIUS * ring
            self.spacing = 2 * np.pi * _RING_RADIUS / _RING_PLACES
            self._kernels = [_walking_kernel(self.points)]
        else:
            self.points, self.spacing = room.cells[:, :2], room.cell
            axes = (np.arange(count)[:, None] * room.cell for count in room.shape)
            self._kernels = [_walking_kernel(axis) for axis in axes]
        self._x, self._y = np.ascontiguousarray(self.points.T, np.float32)
        self.azimuths = array.room.azimuths(self.points).astype(np.float32)
        self._paths = np.ascontiguousarray(array.paths(self.raised(self.points)).T, np.float32)
        self._open = np.all(self.folded(self.points) == self.points, axis=1).astype(np.float32)
        self.count = int(self._open.sum())
        self.explanations = lru_cache(maxsize=(1 << 18) // len(self.points))(self._explanations)

    def place_of(self, candidate: Floats) -> Floats:
        """Where a machine's candidate (x, y, z) lies among the places, shape (2,)."""
        point, centre = candidate[:2], self.array.room.centre[:2]
        if self.directions:
            angle = np.radians(self.array.room.azimuths(point))
            point = centre + _RING_RADIUS * np.array([np.cos(angle), np.sin(angle)])
        return self.folded(point)

    def folded(self, points: Floats) -> Floats:
        """`points` (..., 2), each moved to the near side of a flat array where the room allows."""
        if self.array.normal is None:
            return points
        images = self.array.reflect(points)
        behind = (images - points) @ self.array.normal > 1e-6
        allowed = behind & (self._inside(images) | self.directions)
        return np.where(allowed[..., None], images, points)

    def mirror_of(self, point: Floats) -> Floats | None:
        """The other place that sounds like `point`, if a talker could be there."""
        if self.array.normal is None:
            return None
        image = self.array.reflect(point)
        distinct = np.linalg.norm(image - point) > 1.5 * self.spacing
        if self.directions:  # the range is unknown, so any room at all on that side will do
            centre = self.array.room.centre[:2]
            return image if distinct and self._inside(centre + (image - centre) / 8) else None
        return image if distinct and self._inside(image) else None

    def distances(self, point: Floats) -> Floats:
        x, y = point.tolist()
        return np.asarray(np.sqrt((self._x - x) ** 2 + (self._y - y) ** 2))

    def walked(self, belief: Floats) -> Floats:
        """`belief` after a block of walking."""
        if self.directions:
            return np.asarray(self._kernels[0] @ belief)
        along_x, along_y = self._kernels
        return np.asarray(along_x @ belief.reshape(len(along_x), -1) @ along_y.T).ravel()

    def _explanations(self, x: float, y: float) -> Floats:
        """Beliefs, shape (4, places), if a pick at (x, y) is good, rough, half right or stray.

        A half-right pick agrees with the talker in one pair only, as when it joins the bearing of
        one talker to the bearing of another.
        """
        array, point = self.array, self.raised(np.array([x, y]))
        noise = _PATH_NOISE + _SPACING_NOISE * array.spacings
        variances = noise**2 + (array.slopes(point) * self.spacing) ** 2 / 12
        misfits = (self._paths - array.paths(point).astype(np.float32)[:, None]) ** 2
        misfits *= (-0.5 / variances).astype(np.float32)[:, None]
        # The pairs of one pick do not err apart, so together they count as two.
        misfit = misfits.sum(axis=0) * min(2 / len(misfits), 1)
        misfit -= misfit.max()
        beliefs = np.ones((4, len(misfit)), np.float32)
        beliefs[0] = np.exp(np.maximum(misfit, -30))
        beliefs[1] = np.exp(np.maximum(misfit / _ROUGH**2, -30))
        beliefs[2] = np.exp(np.maximum(misfits / 4, -30)).sum(axis=0)
        beliefs *= self._open
        return np.asarray(beliefs / beliefs.sum(axis=1, keepdims=True))

    def raised(self, points: Floats) -> Floats:
        """`points` (..., 2) with the height at which the places lie."""
        room = self.array.room
        return np.insert(points, 2, room.centre[2] if self.directions else room.height, axis=-1)

    def _inside(self, points: Floats) -> Bools:
        return np.asarray(np.all((points >= 0) & (points <= self.array.room.size[:2]), axis=-1))


@lru_cache(maxsize=4)
def places_for(room: Room, pairs: tuple[tuple[int, int], ...], directions: bool) -> Places:
    """Recordings made in one room share its places."""
    return Places(Array(room, pairs), directions)


def _walking_kernel(points: Floats) -> Floats:
    """Column j says where a walker at point j goes in one block."""
    exponents = -0.5 * np.sum((points[:, None] - points) ** 2, axis=-1) / _STEP**2
    kernel = np.exp(np.maximum(exponents, -30))
    return np.asarray(kernel / kernel.sum(axis=0), np.float32)
