"""Tells stereo whose treble a lossy codec has put in phase, as Vorbis does at low rates.

Such a recording has lost its delays there, and seems to come from straight ahead.
"""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Floats

# All are set by hand, on stereo that was and was not coded by Vorbis.
_FRAME_SECONDS = 0.064
_MIDDLE_HERTZ, _TREBLE_HERTZ = (300, 700), (2000, 3500)
#: A bin is in phase, or opposed, under this sine. Chance alone makes 0.2% so.
_IN_PHASE = 0.003
#: The treble's share of such bins must pass this, and the middle's.
_LEAST_SHARE = 0.013


class Coupling:
    """A delay or an echo turns the phase more at higher frequencies; only a codec turns it less."""

    def __init__(self, rate: float) -> None:
        self._size = round(_FRAME_SECONDS * rate)
        hertz = np.fft.rfftfreq(self._size, 1 / rate)
        bands = _MIDDLE_HERTZ, _TREBLE_HERTZ
        self._bands = np.array([(low <= hertz) & (hertz < high) for low, high in bands])
        self._in_phase, self._heard = np.zeros(2), np.zeros(2)

    @property
    def found(self) -> bool:
        middle, treble = self._in_phase / np.maximum(self._heard, 1)
        return bool(treble > max(_LEAST_SHARE, middle))

    def listen(self, block: Floats) -> None:
        """Take in a block of shape (samples, 2)."""
        frames = block.T[:, : len(block) // self._size * self._size].reshape(2, -1, self._size)
        left, right = np.fft.rfft(frames * np.hanning(self._size))
        cross = left * right.conj()
        self._in_phase += self._bands @ (np.abs(cross.imag) < _IN_PHASE * np.abs(cross)).sum(axis=0)
        self._heard += self._bands @ np.count_nonzero(cross, axis=0)
