"""A multichannel Wiener filter, learnt from rough estimates of the voices."""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .hermitian import adjoint, conditioned, diagonalise, outer_products, scatter
from .spectra import TINY, blur, power

_FLOOR = 1e-3
_LEAK = 0.01
_GAIN_ITERATIONS = 2
# The rough powers came from this same recording, so the filter trusts them less than fully.
_TRUST = 0.75


def wiener_filter(spectra: Complexes, rough_powers: Floats) -> Complexes:
    """Each voice at microphone 1, from `spectra` (bins, microphones, frames).

    `rough_powers` and the result have shape (bins, talkers, frames). For each talker the channels
    are recombined into beams that run from the best at hearing it to the best at shutting it out.
    Those are uncorrelated, so the filter is a scalar gain on each.
    """
    scale = 1 / (power(spectra).mean(axis=(1, 2), keepdims=True) + TINY)
    scaled = spectra * np.sqrt(scale)
    powers = blur(blur(rough_powers * scale, 0, 0.2), 2, 0.05)
    powers += _FLOOR * powers.mean(axis=2, keepdims=True) + 1e-6
    products = outer_products(scaled)
    talkers = powers.shape[1]
    if talkers == 2:  # the beams of one serve the other
        voices = _filter(scaled, products, powers, 0)
    else:
        each = [_filter(scaled, products, powers, k)[:, k] for k in range(talkers)]
        voices = np.stack(each, axis=1)
    return np.asarray(voices * scale**-0.5)


def _filter(spectra: Complexes, products: Floats, powers: Floats, talker: int) -> Complexes:
    """All the voices, through the beams that set `talker` apart from the rest."""
    total, own = powers.sum(axis=1, keepdims=True), powers[:, talker, None]
    sides = np.concatenate([own, total - own], axis=1) + _LEAK * total
    # Weighted by 1 / power, each covariance is that of the moments when its side is quiet.
    quiet = conditioned(scatter(1 / sides, products), 1e-5)
    whole = quiet.sum(axis=1)
    rows, others = diagonalise(quiet[:, 0], whole)
    at_first_microphone = (whole[:, :1] @ adjoint(rows)).mT
    beams = (rows * at_first_microphone) @ spectra
    heard = power(beams)

    gains = np.repeat(others[:, None], powers.shape[1], axis=1)
    gains[:, talker] = 1 - others
    gains = (gains**2 + _LEAK) * (heard.mean(axis=2)[:, None] + 1e-9)
    for _ in range(_GAIN_ITERATIONS):
        precisions = 1 / (gains.mT @ powers)
        gains *= (powers @ (heard * precisions * precisions).mT) / (powers @ precisions.mT)
        gains += 1e-9
    trusted = powers**_TRUST
    return np.asarray(trusted * (gains @ (beams * (1 / (gains.mT @ trusted)))))
