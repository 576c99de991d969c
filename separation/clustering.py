"""Gives each point of a spectrogram to a talker, by a complex angular Gaussian mixture.

Each talker has a spatial covariance at each frequency, learnt from the recording and pulled toward
the one that its position predicts. Frequencies agree on who is who through the mixture's weights,
which follow each talker's activity and pitch.
"""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .echoes import from_strongest_paths
from .hermitian import conditioned, directions, scatter
from .route import Legs
from .spectra import TINY, groups, power, shares

# All are set by hand, for the SDR of the tuning scenes.
#: Exponents of a talker's share of a band, of a frame, and of the frame's direct sound; and of the
#: frame as EM restarts. They are below one since neighbouring points say the same.
_BAND_EXPONENT, _FRAME_EXPONENT, _DIRECT_EXPONENT, _RESTART_EXPONENT = 0.7, 0.1, 0.15, 0.3
#: The weight of the harmonic comb, in the logarithm of a talker's prior.
_PITCH_WEIGHT = 4.0
#: The bands are even below the knee, and logarithmic above it, as mels are.
_BANDS, _BAND_KNEE_HZ = 10, 1000.0
#: The pitches of adults. Above the top, a frame no longer resolves their harmonics.
_PITCHES_HZ, _HARMONICS_TOP_HZ = np.geomspace(70, 350, 128), 2500.0


def taught_masks(spectra: Complexes, speaking: Floats, legs: Legs, prior: Complexes) -> Floats:
    """Masks with no EM, from the frames in which only one talker is `speaking`.

    That has shape (1, talkers, frames). The other arguments and the result are as for `Clustering`.
    """
    bins, channels, frames = spectra.shape
    alone, masks = speaking * (speaking.sum(axis=1) == 1), []
    for group in groups(bins, channels**2 * frames // 4):
        heard_from, loudness = directions(spectra[group]), _loudness(spectra[group])
        heard = legs.heard(alone * loudness, heard_from)
        fits, _ = legs.likelihoods(conditioned(heard + prior[:, group], 1e-4), heard_from)
        masks.append(shares(fits * speaking))
    return np.concatenate(masks)


def _loudness(spectra: Complexes) -> Floats:
    """How much each point counts, with a mean of one in each bin: shape (bins, 1, frames)."""
    loudness = (power(spectra).sum(axis=1, keepdims=True) + TINY) ** 0.25
    return np.asarray(loudness / loudness.mean(axis=2, keepdims=True))


class Clustering:
    """The mixture over `spectra` (bins, microphones, frames). Masks are (bins, talkers, frames)."""

    def __init__(self, spectra: Complexes, frequencies: Floats) -> None:
        self._energy = power(spectra).sum(axis=1, keepdims=True) + TINY
        self._directions, self._loudness = directions(spectra), _loudness(spectra)
        self._bands = _Bands(frequencies)
        self._combs = _harmonic_combs(frequencies)

    def guess(self, legs: Legs, expected: Complexes, activity: Floats) -> Floats:
        """The masks that `expected` covariances and each talker's `activity` in each frame give."""
        return shares(legs.likelihoods(expected, self._directions)[0] * activity)

    def restart(self, legs: Legs, masks: Floats) -> Floats:
        """Fresh masks that keep only what all frequencies of `masks` agree on."""
        heard = scatter(masks * self._loudness, self._directions)
        return self.guess(
            legs, from_strongest_paths(heard)[None], masks.mean(axis=0) ** _RESTART_EXPONENT
        )

    def fit(
        self,
        legs: Legs,
        masks: Floats,
        prior: Complexes,
        iterations: int,
        activity: Floats,
    ) -> Floats:
        """`masks` after EM. `prior` is the expected covariances times their weight in frames."""
        closeness: Floats | float = 1.0
        for _ in range(iterations):
            heard = legs.heard(masks * closeness * self._loudness, self._directions)
            fits, closeness = legs.likelihoods(conditioned(heard + prior, 1e-4), self._directions)
            masks = shares(fits * self._weights(masks, activity))
        return masks

    def _weights(self, masks: Floats, activity: Floats) -> Floats:
        """How likely each talker is at each point, judging by the rest of its frame."""
        in_bands = shares(self._bands.pool(masks * self._loudness)) + 1e-4
        in_frames = masks.mean(axis=0) + 1e-3
        weights = self._bands.spread(
            in_bands**_BAND_EXPONENT * in_frames**_FRAME_EXPONENT * activity**_DIRECT_EXPONENT
        )
        weights[: self._combs.shape[1]] *= np.exp(_PITCH_WEIGHT * self._harmonics(masks))
        return weights

    def _harmonics(self, masks: Floats) -> Floats:
        """The comb that best fits each talker in each frame, as tall as it fits well."""
        bins = self._combs.shape[1]
        magnitudes = np.sqrt(masks[:bins] * self._energy[:bins])
        envelope = self._bands.envelope(magnitudes.sum(axis=1, keepdims=True))
        flattened = (magnitudes / envelope).reshape(bins, -1)
        fits = np.maximum(self._combs @ flattened * (4 / bins), 1e-3)
        best = fits.max(axis=0)
        votes = (fits / best) ** 8
        votes *= np.minimum(best, 0.5) / votes.sum(axis=0)
        return np.asarray((self._combs.T @ votes).reshape(magnitudes.shape))


class _Bands:
    """Overlapping bands that widen with frequency."""

    def __init__(self, frequencies: Floats) -> None:
        warped = np.log1p(frequencies / _BAND_KNEE_HZ)
        place = np.clip(warped / warped[-1] * _BANDS - 0.5, 0, _BANDS - 1)
        offsets = (place[:, None] - np.arange(_BANDS)).astype(np.float32)
        self._pool = np.exp(-np.minimum(0.4 * offsets.T**2, 20))
        self._spread = np.maximum(1 - np.abs(offsets), 0)
        low = frequencies[frequencies < _HARMONICS_TOP_HZ]
        near = (np.abs(low[:, None] - low) < 200).astype(np.float32)
        self._near = near / near.sum(axis=1, keepdims=True)

    def pool(self, values: Floats) -> Floats:
        return np.tensordot(self._pool, values, 1)

    def spread(self, values: Floats) -> Floats:
        return np.tensordot(self._spread, values, 1)

    def envelope(self, values: Floats) -> Floats:
        return np.tensordot(self._near, values, 1)


def _harmonic_combs(frequencies: Floats) -> Floats:
    """A ripple with zero mean for each pitch, shape (pitches, bins below the top harmonic)."""
    low = frequencies[frequencies < _HARMONICS_TOP_HZ].astype(np.float32)
    harmonic = low / _PITCHES_HZ[:, None].astype(np.float32)
    fade = np.sqrt(np.sin(np.pi / 2 * (1 - low / _HARMONICS_TOP_HZ)))
    combs = np.cos(2 * np.pi * harmonic) * fade * (harmonic > 0.5)
    return np.asarray(combs - combs.sum(axis=1, keepdims=True) / max(len(low), 1))
