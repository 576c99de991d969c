"""How well each delay of each pair fits, column by column."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import fft

from ..arrays import Floats
from .geometry import Geometry
from .parameters import COLUMN, Model

#: Up to so many lags, summing the spectrum for each is faster than an inverse FFT.
_FEW_LAGS = 128
_WINDOW = np.sin(np.pi * (np.arange(2 * COLUMN, dtype=np.float32) + 0.5) / (2 * COLUMN))


class Columns(NamedTuple):
    """`evidences` has shape (pairs, lags, columns). `powers` is each column's direct sound."""

    evidences: Floats
    powers: Floats


class Correlator:
    """A pair's evidence is knee × asinh(z ÷ knee), less its mean over the lags, where z is the
    correlation of the two direct sounds over its spread by chance.
    """

    def __init__(self, geometry: Geometry, model: Model) -> None:
        self._geometry, self._model = geometry, model
        self._past = np.zeros((len(geometry.microphones), COLUMN), np.float32)
        self._lags = np.arange(-geometry.reach, geometry.reach + 1)
        # The window's ends are faint, so a correlation may wrap around by half its reach.
        longest = geometry.reach // geometry.oversampling
        self._size = 2 * fft.next_fast_len(max(COLUMN + longest // 4, longest + 1), real=True)
        self._basis: Floats | None = None
        if len(self._lags) <= _FEW_LAGS:
            turns = np.outer(self._lags / geometry.oversampling, fft.rfftfreq(self._size))
            waves = np.exp(-2j * np.pi * turns) * 2 / self._size
            self._basis = waves.astype(np.complex64).view(np.float32)

    def run(self, direct: Floats) -> Columns:
        """Take the next block of direct sound, shape (microphones, samples)."""
        geometry, model = self._geometry, self._model
        sound, self._past = np.hstack([self._past, direct]), direct[:, -COLUMN:]
        frames = np.lib.stride_tricks.sliding_window_view(sound, 2 * COLUMN, axis=1)
        frames = frames[:, ::COLUMN] * _WINDOW
        powers = np.vecdot(frames, frames) / COLUMN
        spreads = np.sqrt((powers + model.damping) * (COLUMN**0.5 * model.knee))
        spectra = fft.rfft(frames / spreads[..., None], self._size)
        cross = spectra[geometry.first] * spectra.conj()[geometry.second]
        if self._basis is None:
            lagged = fft.irfft(cross, self._size * geometry.oversampling).take(self._lags, axis=-1)
            z = np.multiply(lagged.mT, geometry.oversampling, order="C")
        else:
            z = self._basis @ cross.view(np.float32).mT
        evidences = model.knee * np.arcsinh(z)
        return Columns(evidences - evidences.mean(axis=1, keepdims=True), powers.mean(axis=0))
