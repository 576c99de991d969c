"""From a close pair's coherence at whole lags to its evidence for each fractional delay."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..arrays import Floats
from .arithmetic import looked_up, nearest
from .correlator import COHERENCE_BITS
from .parameters import FrontParameters

#: The fraction bits of a filter's weights.
KERNEL_BITS = 7
# As a share of half the sample rate.
_PASS_BAND = 0.9


class Interpolator:
    """Interpolates each coherence c, and takes −log(1 − c + softness), in `evidence_bits`.

    The paper has one microphone as the other, delayed, plus Gaussian noise. 1 − c is the share of
    the energy that is then left. With the noise's variance unknown and integrated out, the
    likelihood is a power of that share: sharp in a clean frame, and flat in a reverberant one.
    """

    def __init__(self, front: FrontParameters, exact: bool = False) -> None:
        self._front, self._exact = front, exact
        self._filters, self._table = delay_filters(front, exact), evidence_table(front)

    def run(self, coherences: Floats) -> Floats:
        """From shape (pairs, lags, band-frames) to (pairs, delays, band-frames)."""
        fits = self._filters @ coherences
        if self._exact:
            return _evidence(self._front, fits / (1 << COHERENCE_BITS))
        return looked_up(self._table, fits, 1 << COHERENCE_BITS)


def kernel(front: FrontParameters, exact: bool = False) -> Floats:
    """A delay filter for each fraction of a sample: (delay_steps, taps), in 2^-`KERNEL_BITS`.

    Each has the least squared error over `_PASS_BAND`.
    """
    half = front.taps // 2
    taps = np.arange(1 - half, half + 1)[:, None]
    fractions = np.arange(front.delay_steps) / front.delay_steps
    among, toward = (np.sinc(_PASS_BAND * (taps - other)) for other in (taps.T, fractions))
    return np.asarray(nearest(np.linalg.solve(among, toward).T * 2**KERNEL_BITS, exact))


def first_position(front: FrontParameters) -> int:
    """Where the first delay's taps start among the lags, in steps; each delay is one further."""
    return (front.lag_reach + 1 - front.taps // 2) * front.delay_steps - front.close_reach


@lru_cache(maxsize=8)
def delay_filters(front: FrontParameters, exact: bool = False) -> Floats:
    """`kernel` laid out as a matrix, of shape (delays, lags)."""
    starts, fractions = np.divmod(
        first_position(front) + np.arange(front.delays), front.delay_steps
    )
    matrix = np.zeros((front.delays, front.lags), np.float32)
    weights = kernel(front, exact)[fractions] / 2**KERNEL_BITS
    np.put_along_axis(matrix, starts[:, None] + np.arange(front.taps), weights, axis=1)
    return matrix


@lru_cache(maxsize=8)
def evidence_table(front: FrontParameters) -> Floats:
    """The evidence for each coherence from −1 up, in steps of 2^-`COHERENCE_BITS`."""
    unit = 1 << COHERENCE_BITS
    coherences = (np.arange(-unit, unit, dtype=np.float32) + 0.5) / unit
    return np.asarray(nearest(_evidence(front, coherences), False))


def _evidence(front: FrontParameters, coherence: Floats) -> Floats:
    softness, most = front.rule.softness, (1 << front.evidence_bits) - 1
    worst = 1 - front.rule.least_coherence + softness
    misfit = np.clip(1 - coherence + softness, softness, worst)
    return np.asarray(most * np.log(misfit / worst) / np.log(softness / worst), np.float32)
