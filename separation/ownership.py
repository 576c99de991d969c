"""Tells a source of its own from an echo, or a piece, of another.

Speech is sparse, so most of a talker's sound lies where the others are quiet, while an echo sounds
only where its origin does or just did. And two talkers are unrelated, while the pieces of one stay
in step.
"""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Bools, Floats

from .hermitian import adjoint
from .reverberation import WINDOW_SECONDS
from .spectra import TINY, Stft, power

# All are set by hand, to part true talkers from planted echoes and pieces on the tuning scenes.
_BAND_HZ = (125, 4000)
#: A point is a source's own if it has this many times the others' power, in the frames around it.
_DOMINANCE = 4.0
_FRAMES_BEFORE, _FRAMES_AFTER = 3, 1
#: Shares of a source's energy: the least that is its own, and the most that others predict.
_LEAST_OWN, _MOST_SHARED = 0.45, 0.25


class Ownership:
    """Listens to so many separated `sources`. `energies` are half whitened, so no band decides."""

    def __init__(self, sources: int, rate: float) -> None:
        self._stft = Stft(WINDOW_SECONDS, rate)
        self.energies, self._own = np.zeros((2, sources))
        self._shared = np.zeros((sources, sources))

    def add(self, voices: Floats) -> None:
        """`voices` has shape (sources, samples)."""
        stft, peak = self._stft, np.abs(voices).max(initial=0) or 1
        frames = np.arange(0, len(stft.times(voices.shape[1])), 2)
        spectra = stft(voices / peak, frames, slice(*np.searchsorted(stft.frequencies, _BAND_HZ)))
        powers = power(spectra)
        totals = powers.sum(axis=1, keepdims=True)
        others = np.pad(totals - powers, ((0, 0), (0, 0), (_FRAMES_BEFORE, _FRAMES_AFTER)))
        shifts = range(_FRAMES_BEFORE + _FRAMES_AFTER + 1)
        rivals = np.maximum.reduce([others[..., n : n + len(frames)] for n in shifts])
        weights = float(peak) / np.sqrt(totals.mean(axis=(1, 2), dtype=float) + TINY)
        # A soft talker is allowed half of the decibels by which it lies under the others.
        mine, theirs = (np.tensordot(weights, each, 1) for each in (powers, totals - powers))
        own = np.vecdot(mine, mine)
        softness = own / (np.maximum(own, np.vecdot(mine, theirs)) + 1e-300)
        rivals *= np.sqrt(softness, dtype=np.float32)[:, None]
        sums = powers.sum(axis=2)
        self.energies += weights @ sums
        self._own += weights @ np.sum(powers * (powers > _DOMINANCE * rivals), axis=2)
        predicted = power(spectra @ adjoint(spectra)) / (sums[:, None] + TINY)
        self._shared += np.tensordot(weights, predicted, 1)

    def independent(self, senior: int) -> Bools:
        """Which sources are their own. Of two in step, the one to go is not among the first
        `senior`, or else is the fainter.
        """
        count = len(self.energies)
        ranks = np.argsort(np.lexsort((self.energies, np.arange(count) < senior)))
        shared = np.sum(self._shared * (ranks[:, None] < ranks), axis=1)
        return np.asarray(
            (self._own >= _LEAST_OWN * self.energies) & (shared <= _MOST_SHARED * self.energies)
        )
