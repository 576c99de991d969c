"""Which of a window's frames and steps each of its blocks is judged by."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from .parameters import HOPS, SPAN, STEP


class Spans:
    """The networks know sums over `SPAN` samples. So a shorter block is judged with the sound
    around it, and a longer one is scaled down. Times are in samples from the window's start.
    """

    def __init__(self, times: Ints, block: int, blocks: int) -> None:
        self.times, self.block, self.blocks, self.length = times, block, blocks, block * blocks
        self.steps: Ints = times.clip(0) // STEP
        self._width = min(max(block, SPAN), self.length)
        self.centres = (np.arange(blocks) + 0.5) * block

    @property
    def own(self) -> Floats:
        """Sums the frames of each block itself: shape (blocks, frames).

        Its first still holds the end of the block before, and does not show who speaks in this one.
        """
        block, within = np.divmod(self.times, self.block)
        return np.asarray((block == np.arange(self.blocks)[:, None]) & (within >= HOPS[0]), "f4")

    def frames(self, shift: float = 0) -> Floats:
        """Sums those of each block's span or, as far as the window goes, `shift` spans later."""
        return self._around(self.times, shift)

    def by_step(self, shift: float = 0) -> Floats:
        """The same for steps: shape (blocks, steps)."""
        return self._around(np.arange(STEP // 2, self.length, STEP), shift)

    def _around(self, times: Ints, shift: float) -> Floats:
        width = self._width
        starts = (self.centres + shift * SPAN - width / 2).clip(0, self.length - width)[:, None]
        return np.asarray(((starts <= times) & (times < starts + width)) * (SPAN / width), "f4")
