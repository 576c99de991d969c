"""How alike a close pair's microphones are, at each whole lag of each frame."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..jit import inlined, vectorised
from .arithmetic import Number, fraction
from .history import History
from .parameters import BANDS, FrontParameters

#: The fraction bits of a coherence.
COHERENCE_BITS = 7


class Correlator:
    """coherence(lag) = 2 Σ a[n] b[n − lag] ÷ (Σ a[n]² + Σ b[n]² + damping), over a frame.

    A lag may be negative, so the frames run `lag_reach` samples late.
    """

    def __init__(self, front: FrontParameters, exact: bool = False) -> None:
        self._front, self._exact = front, exact
        self._pairs = np.array(front.close_pairs, int).reshape(-1, 2)
        self._history = History(2 * front.lag_reach)

    def run(self, bands: Floats) -> Floats:
        """From whole frames of `bands` (microphones, bands, samples), in turn.

        The shape is (pairs, lags, band-frames).
        """
        front = self._front
        band_frames = bands.shape[2] // front.frame_samples * BANDS
        coherences = np.empty((len(self._pairs), front.lags, band_frames), np.float32)
        joined, sizes = self._history.extend(bands), (front.frame_samples, front.damping_energy)
        _correlate(joined, self._pairs, *sizes, self._exact, coherences)
        return coherences


@vectorised
def _correlate(
    bands: Floats, pairs: Ints, size: int, damping: int, exact: bool, coherences: Floats
) -> None:
    _, lags, band_frames = coherences.shape
    energies = np.empty(band_frames, np.float32)
    for pair in range(len(pairs)):
        for at in range(band_frames):
            frame, band = divmod(at, BANDS)
            a = bands[pairs[pair, 0], band, frame * size + lags // 2 :][:size]
            second = bands[pairs[pair, 1], band, frame * size :]
            b = second[lags // 2 :][:size]
            energies[at] = _dot(a, a) + _dot(b, b) + damping
            for lag in range(lags):
                coherences[pair, lag, at] = _dot(a, second[lags - 1 - lag :])
        for lag in range(lags):
            row = coherences[pair, lag]
            for n in range(band_frames):
                row[n] = fraction(row[n] + row[n], energies[n], COHERENCE_BITS, exact)


@inlined
def _dot(first: Floats, second: Floats) -> Number:
    total = np.float32(0)
    for n in range(len(first)):
        total += first[n] * second[n]
    return total
