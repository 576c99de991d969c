"""Microphones on a hard body, which sound must go around."""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.front.lines import DIRECTION_RANGE, candidates, is_compact
from stochloc.golden.room import Room

from .hearing import LAG_RATE

#: Low frequencies take up to this much longer around a ball than a ray does. Set by hand.
_SLOWER = np.linspace(1, 1.2, 5)


def score_on_a_ball(room: Room, table: Floats) -> float:
    """The best mean of `table` that any direction gives, by Woodworth's delays on a rigid sphere.

    It is 0 for an array that is too large to be one, or has too few microphones to tell.
    """
    if len(room.microphones) < 4 or not is_compact(room):
        return 0.0
    offsets = room.microphones - room.centre
    radii = np.linalg.norm(offsets, axis=1)
    cosines = (candidates(room) - room.centre) @ offsets.T / (DIRECTION_RANGE * radii + 1e-9)
    paths = radii * np.where(cosines > 0, -cosines, np.arcsin(np.minimum(np.abs(cosines), 1)))
    times = np.multiply.outer(_SLOWER, paths) * LAG_RATE / room.sound_speed
    first, second = np.triu_indices(len(radii), 1)
    lags = np.rint(times[..., first] - times[..., second]).astype(int) + table.shape[-1] // 2
    return float(table[first, second, lags].mean(axis=-1).max())
