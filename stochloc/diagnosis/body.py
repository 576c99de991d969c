"""Whether delays that no open array gives are those of microphones on a hard body."""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.ball import may_be_a_ball, paths_around
from stochloc.golden.front.lines import candidates
from stochloc.golden.room import Room

from .hearing import LAG_RATE

#: Low frequencies take up to this much longer around a ball than a ray does. Set by hand.
_SLOWER = np.linspace(1, 1.2, 5)


def score_on_a_ball(room: Room, table: Floats) -> float:
    """The best mean of `table` that any direction gives on a rigid sphere, or 0 if it is none."""
    if not may_be_a_ball(room):
        return 0.0
    paths = paths_around(room, candidates(room))
    times = np.multiply.outer(_SLOWER, paths) * LAG_RATE / room.sound_speed
    first, second = np.triu_indices(len(room.microphones), 1)
    lags = np.rint(times[..., first] - times[..., second]).astype(int) + table.shape[-1] // 2
    return float(table[first, second, lags].mean(axis=-1).max())
