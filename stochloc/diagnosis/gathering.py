"""Joins short blocks, since noise passes for speech in too little of it."""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.results import BLOCK_SECONDS


class Gatherer:
    """Gives at least half a block of the default length, as a recording's last may be."""

    def __init__(self, rate: float) -> None:
        self._least = int(BLOCK_SECONDS * rate / 2)
        self._held: Floats | None = None

    def add(self, block: Floats) -> Floats | None:
        """`block` after those held before it, or None if they are still too little."""
        sound = block if self._held is None else np.concatenate([self._held, block])
        self._held = sound if len(sound) < self._least else None
        return sound if self._held is None else None
