"""Linear prediction from earlier frames, by weighted least squares in each bin."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from stochloc.golden.arrays import Complexes, Floats, Ints
from stochloc.golden.jit import vectorised

from .spectra import TINY

# All are set by hand.
#: The prediction delay. Nearer frames overlap the present one so much that they predict its speech.
DELAY_FRAMES = 2
#: Above this the taps fall as 1 / frequency: high sounds die away sooner, and carry little power.
_FULL_TAPS_BELOW_HZ = 2000
#: Diagonal loading, a little above the rounding of single precision.
_LOADING = 1e-5
#: Bins are worked in groups of about this many numbers, which repays the cost of a call.
_GROUP_NUMBERS = 1 << 19
_MOST_BINS = 32


class History:
    """A copy of some bins of `spectra`, whose frames can be had with up to `taps` earlier ones."""

    def __init__(self, spectra: Complexes, bins: slice, taps: int, scratch: Floats) -> None:
        self.bins, self.taps, self._scratch = bins, taps, scratch
        count, self._channels, self._frames = spectra[bins].shape
        # Time runs backwards, so that a frame's predecessors lie side by side, the nearest first.
        backwards = np.zeros((count, self._frames + DELAY_FRAMES + taps, self._channels), "c8")
        backwards[:, : self._frames] = spectra[bins, :, ::-1].mT
        self._backwards = backwards.view(np.float32).reshape(count, -1)

    def stacked(self, frames: Ints, taps: int, scales: Floats | None = None) -> Complexes:
        """A row for each of `frames`: its channels and then its predecessors', times its scale.

        The shape is (bins, frames, (1 + taps) × channels). The next call overwrites it.
        """
        width, shape = 2 * self._channels, (len(self._backwards), len(frames))
        rows = self._scratch[: math.prod(shape) * (1 + taps) * width].reshape(*shape, -1)
        scales = np.ones(shape, np.float32) if scales is None else scales
        _stack(self._backwards, (self._frames - 1 - frames) * width, width, scales, rows)
        return rows.view(np.complex64)


def histories(spectra: Complexes, frequencies: Floats, taps: int, frames: int) -> Iterator[History]:
    """The bins of `spectra` in groups that can give so many `frames` at once; none without taps."""
    numbers = frames * spectra.shape[1]
    most = min(_MOST_BINS, 1 + _GROUP_NUMBERS // (numbers * (1 + taps)))
    scratch, start = np.empty(2 * most * numbers * (1 + taps), np.float32), 0
    while taps and start < len(frequencies):
        own = math.ceil(taps * _FULL_TAPS_BELOW_HZ / max(frequencies[start], _FULL_TAPS_BELOW_HZ))
        bins = slice(start, start + most * (1 + taps) // (1 + own))
        yield History(spectra, bins, own, scratch)
        start = bins.stop


@vectorised
def _stack(backwards: Floats, starts: Ints, width: int, scales: Floats, rows: Floats) -> None:
    for index in range(len(rows)):
        for frame, start in enumerate(starts):
            scale, row, now = scales[index, frame], rows[index, frame], backwards[index, start:]
            rest, past = row[width:], now[DELAY_FRAMES * width :]
            for n in range(width):
                row[n] = scale * now[n]
            for n in range(len(rest)):
                rest[n] = scale * past[n]


def energies(rows: Complexes) -> Floats:
    """Of each row of (bins, frames, n)."""
    parts = rows.view(np.float32)
    return np.asarray(np.einsum("bfn,bfn->bf", parts, parts))


def whitening(variances: Floats, floor: Floats | float) -> Floats:
    """1 / √`variances` (bins, frames), with a `floor` that is a share of each bin's mean."""
    return np.asarray(1 / np.sqrt(variances + floor * variances.mean(axis=1, keepdims=True) + TINY))


def moments(rows: Complexes) -> Complexes:
    """`rows`ᴴ `rows`. As real numbers it is symmetric, and BLAS then does half the work."""
    parts = rows.view(np.float32)
    products = (parts.mT @ parts).view(np.complex64)
    return np.asarray(products[:, ::2] - 1j * products[:, 1::2])


def predictor(sums: Complexes, targets: int) -> Complexes:
    """From the `moments` of rows, the filters that give their first `targets` from the rest."""
    past = sums[:, targets:, targets:].astype(complex)
    diagonal = np.einsum("bii->bi", past)
    diagonal += _LOADING * diagonal.mean(axis=1, keepdims=True) + TINY
    return np.asarray(np.linalg.solve(past, sums[:, targets:, :targets]), np.complex64)
