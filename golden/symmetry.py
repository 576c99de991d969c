"""Microphones in one upright plane cannot tell its two sides apart."""

from __future__ import annotations

import numpy as np

from .arrays import Floats
from .room import Room

_FLAT = 0.005


def flat_normal(room: Room) -> Floats | None:
    """For such an array, the unit vector (x, y) across it, towards the middle of the room."""
    plan = np.array(room.microphones)[:, :2] - room.centre[:2]
    normal = np.linalg.eigh(plan.T @ plan)[1][:, 0]
    if np.abs(plan @ normal).max() > min(_FLAT, room.distances(room.microphones).max() / 20):
        return None
    inwards = (np.array(room.size[:2]) / 2 - room.centre[:2]) @ normal
    return np.asarray(normal if inwards >= 0 else -normal)
