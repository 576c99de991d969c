"""How well each delay of each pair fits, frame by frame."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import fft, signal

from ..arrays import Floats, Ints
from .geometry import Geometry
from .parameters import HOPS, Model

#: Up to so many lags, summing the spectrum for each is faster than an inverse FFT.
_FEW_LAGS = 400
#: A lag at which two frames hardly overlap is taken to have this share of their products.
_LEAST_OVERLAP = 0.1


class Frames(NamedTuple):
    """`sounds` has shape (frames, microphones, samples). `powers` is each frame's direct sound,
    and `times` the sample at its middle.
    """

    sounds: Floats
    powers: Floats
    times: Ints


class Correlator:
    """A pair's evidence is knee × asinh(z ÷ knee), less its mean over the lags, where z is the
    correlation of the two direct sounds over its spread by chance.

    Frames are as short as the array's delays allow, so that few hold two talkers.
    """

    def __init__(self, geometry: Geometry, model: Model, hop: int | None = None) -> None:
        self._geometry, self._model, oversampling = geometry, model, geometry.oversampling
        longest = geometry.reach // oversampling
        self._hop = hop = hop or next((each for each in HOPS if 2 * each > longest), HOPS[-1])
        self._window = signal.windows.cosine(2 * hop).astype(np.float32)
        self._past, self._time = np.zeros((len(geometry.microphones), hop), np.float32), 0
        self._lags = np.arange(-geometry.reach, geometry.reach + 1)
        # The window's ends are faint, so a correlation may wrap around by half its reach.
        self._size = 2 * fft.next_fast_len(max(hop + longest // 4, longest + 1), real=True)
        overlaps = signal.correlate(self._window**2, self._window**2)[2 * hop - 1 :]
        overlaps = np.interp(np.abs(self._lags) / oversampling, range(2 * hop), overlaps)
        spreads = np.sqrt(np.maximum(overlaps / overlaps.max(), _LEAST_OVERLAP) * hop)[:, None]
        self._scales = (oversampling / model.knee / spreads).astype(np.float32)
        self._basis: Floats | None = None
        if len(self._lags) <= _FEW_LAGS:
            later = self._lags >= 0
            phases = (
                2 * np.pi * np.outer(self._lags[later] / oversampling, fft.rfftfreq(self._size))
            )
            sizes = 2 / (self._size * oversampling) * self._scales[later]
            self._basis = (sizes * [np.cos(phases), np.sin(phases)]).astype(np.float32)

    def frames(self, direct: Floats) -> Frames:
        """Take the next block of direct sound, shape (microphones, samples)."""
        hop, start, self._time = self._hop, self._time, self._time + direct.shape[1]
        sound, self._past = np.hstack([self._past, direct]), direct[:, -hop:]
        halves = sound.reshape(len(sound), -1, hop).swapaxes(0, 1)
        sounds = np.concatenate([halves[:-1], halves[1:]], axis=2)
        sounds *= self._window
        powers = np.vecdot(sounds, sounds) / hop
        sounds *= (powers[..., None] + self._model.damping) ** -0.5
        return Frames(sounds, powers.mean(axis=1), np.arange(start, self._time, hop))

    def evidences(self, sounds: Floats) -> Floats:
        """Of the `sounds` of some `Frames`: shape (pairs, lags, frames)."""
        geometry = self._geometry
        spectra = [fft.rfft(each, self._size) for each in sounds.swapaxes(0, 1)]
        evidences = np.empty((len(geometry.pairs), len(self._lags), len(sounds)), np.float32)
        mean = np.full(len(self._lags), 1 / len(self._lags), np.float32)
        for evidence, (first, second) in zip(evidences, geometry.pairs, strict=True):
            cross = spectra[first] * spectra[second].conj()
            if self._basis is None:
                lagged = fft.irfft(cross, self._size * geometry.oversampling).T[self._lags]
                np.multiply(lagged, self._scales, out=evidence)
            else:
                even, odd = self._basis @ np.array([cross.real, cross.imag]).mT
                np.subtract(even, odd, out=evidence[geometry.reach :])
                np.add(even, odd, out=evidence[geometry.reach :: -1])
            np.arcsinh(evidence, out=evidence)
            evidence -= mean @ evidence
            evidence *= self._model.knee
        return evidences
