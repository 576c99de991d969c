"""The steady noise under the voices, such as a fan's."""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .spectra import TINY, Stft, blur, power

# Both are set by hand, on talkers beside a fan and on talkers who never pause.
#: The frames between these ranks of loudness are averaged; the very quietest may be silence.
_RANKS = (0.02, 0.08)
#: Noise varies by less than this, in nepers of power, across those frames. Speech varies by more.
_STEADY = 0.12


class Background:
    """Its spectrum, from the quietest frames of the `powers` (bins, 1, frames) that `stft` gave.

    `quietest` is their power. Where the talkers never pause, that is still speech. The frames then
    differ more than noise would, and less of them is taken for the background.
    """

    def __init__(self, powers: Floats, stft: Stft) -> None:
        loudness = np.log(powers[:, 0]).mean(axis=0)
        sounding = np.count_nonzero(powers.max(axis=(0, 1)) > 2 * TINY) or 1
        first, last = (int(rank * sounding) for rank in _RANKS)
        quiet = np.argsort(loudness)[-sounding:][first : last + 1]
        self.quietest = blur(powers[..., quiet].mean(axis=2, keepdims=True), 0, 0.25)
        steadiness = _STEADY / max(float(np.ptp(loudness[quiet])), _STEADY)
        self._frequencies = stft.frequencies
        self._density = self.quietest.ravel() * steadiness**4 * stft.rate / stft.size

    def powers(self, stft: Stft) -> Floats:
        """Its power in each bin of `stft`, shape (bins, 1, 1)."""
        density = np.interp(stft.frequencies, self._frequencies, self._density)
        return np.asarray(density * stft.size / stft.rate, np.float32)[:, None, None]

    def subtracted(self, spectra: Complexes, stft: Stft) -> Complexes:
        """The first channel of `spectra`, turned down where it is mostly background."""
        heard = blur(blur(power(spectra).mean(axis=1, keepdims=True), 0, 0.2), 2, 0.2)
        gains = np.maximum(1 - self.powers(stft) / (heard + TINY), 0)
        return np.asarray(spectra[:, :1] * gains)
