"""Microphones on a hard body, which sound must go around."""

from __future__ import annotations

import numpy as np

from .arrays import Floats
from .front.lines import DIRECTION_RANGE, is_compact
from .room import Room


def may_be_a_ball(room: Room) -> bool:
    """Whether the array is small enough to be one, and has enough microphones to tell."""
    return len(room.microphones) >= 4 and is_compact(room)


def paths_around(room: Room, points: Floats) -> Floats:
    """Woodworth's paths on a rigid sphere, in metres beyond that to its centre.

    `points` stand for directions. Shape (points, microphones).
    """
    offsets = room.microphones - room.centre
    radii = np.linalg.norm(offsets, axis=1)
    cosines = (points - room.centre) @ offsets.T / (DIRECTION_RANGE * radii + 1e-9)
    shadowed = np.arcsin(np.minimum(np.abs(cosines), 1))
    return np.asarray(radii * np.where(cosines > 0, -cosines, shadowed))
