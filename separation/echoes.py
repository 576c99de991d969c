"""Each talker's covariances, as its direct path and strongest echoes alone would make them.

Clusters can hold the talkers in one order at some frequencies and in another elsewhere. A path
through the room is one delay at every frequency, so covariances rebuilt from a few paths follow
the majority everywhere. Unlike the geometry's, they also know the reflections.
"""

from __future__ import annotations

import numpy as np
from scipy import fft

from stochloc.golden.arrays import Complexes

from .hermitian import adjoint, conditioned
from .spectra import TINY

# All are set by hand, for the SDR of the tuning scenes.
#: A peak of a cross-correlation counts as a path from this many times its root mean square.
_PROMINENCE = 3.0
#: The floor that makes the result positive definite again.
_LEAST_EIGENVALUE = 0.05


def from_strongest_paths(covariances: Complexes) -> Complexes:
    """`covariances` (bins, talkers, microphones, microphones), from 0 Hz to half the rate."""
    scaled = conditioned(covariances, 1e-4)
    levels = np.sqrt(np.einsum("...ii->...i", scaled.real))[..., None]
    correlations = fft.irfft(scaled / (levels * levels.mT), axis=0)
    squares = correlations**2
    prominence = (squares / (_PROMINENCE**2 * squares.mean(axis=0) + TINY)) ** 2
    coherences = fft.rfft(correlations * (prominence / (1 + prominence)), axis=0)
    # Each pair kept its own paths, so together they need not be positive definite.
    values, vectors = np.linalg.eigh(coherences)
    coherences = (vectors * np.maximum(values, _LEAST_EIGENVALUE)[..., None, :]) @ adjoint(vectors)
    level = levels.mean(axis=0)
    return conditioned(coherences * level * level.mT, 1e-3)
