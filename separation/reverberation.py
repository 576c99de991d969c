"""Judges a recording's reverberation, takes it out, and says whose it was."""

from __future__ import annotations

import math

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .hermitian import adjoint
from .spectra import TINY, blur, power, shares

WINDOW_SECONDS = 0.064

_DELAY_FRAMES = 2
_MOST_UNKNOWNS = 32
_FRAMES_AN_UNKNOWN = 4
_ITERATIONS = 3
# Bins are solved in groups of about this many numbers, which stay in the processor's cache.
_GROUP_SIZE = 1 << 16

_JUDGED_BELOW_HZ = 4000
_STEADY_DB = 8.0
_WORTHWHILE_DB = 0.55


def is_reverberant(spectra: Complexes, early: Complexes, frequencies: Floats) -> bool:
    """Whether `early`, which is `spectra` dereverberated, is the better to separate.

    Direct sound keeps its direction from frame to frame, and reverberation does not. With no room,
    directions are steady already, and WPE takes out speech and makes them no steadier.
    """
    judged = frequencies < _JUDGED_BELOW_HZ
    energy = power(early[judged]).sum(axis=1) + TINY
    weights = np.sqrt(np.minimum(energy[:, _DELAY_FRAMES:], energy[:, :-_DELAY_FRAMES]))
    before, after = (_steadiness_db(each[judged], weights) for each in (spectra, early))
    return before < _STEADY_DB or after > before + _WORTHWHILE_DB


def _steadiness_db(spectra: Complexes, weights: Floats) -> float:
    """How small a part of each point lies off the direction that it had two frames before."""
    directions = spectra * (power(spectra).sum(axis=1, keepdims=True) + TINY) ** -0.5
    later, earlier = directions[..., _DELAY_FRAMES:], directions[..., :-_DELAY_FRAMES]
    turned = 1.001 - power(np.sum(later * earlier.conj(), axis=1))
    return float(-10 * np.average(np.log10(turned), weights=weights))


def dereverberate(spectra: Complexes) -> Complexes:
    """Weighted prediction error (WPE): take away what earlier frames predict.

    It follows `nara_wpe`, in single precision and several times faster.
    """
    taps, groups = _plan(spectra)
    early = spectra.copy()
    for group in groups:
        past = _past(spectra[group], taps)
        conjugates = adjoint(np.concatenate([past, spectra[group]], axis=1))
        for _ in range(_ITERATIONS):
            filters = _regress(past, conjugates, power(early[group]).mean(axis=1), floor=1e-3)
            early[group] = spectra[group] - adjoint(filters) @ past
    return early


def share_out(tail: Complexes, voices: Complexes) -> Complexes:
    """Split the reverberant `tail` (bins, 1, frames) among `voices` (bins, talkers, frames).

    Each gets what its own past predicts, and a like share of what none does.
    """
    taps, groups = _plan(voices)
    parts = np.zeros_like(voices)
    for group in groups:
        past = _past(voices[group], taps)
        conjugates = adjoint(np.concatenate([past, tail[group]], axis=1))
        filters = _regress(past, conjugates, power(past).mean(axis=1), floor=1e-2)
        terms = filters.conj() * past
        parts[group] = terms.reshape(len(past), taps, *voices.shape[1:]).sum(axis=1)
    unexplained = tail - parts.sum(axis=1, keepdims=True)
    return np.asarray(parts + shares(blur(blur(power(parts), 0, 0.2), 2, 0.2)) * unexplained)


def _plan(spectra: Complexes) -> tuple[int, list[slice]]:
    """As many taps as the frames can support, and the groups of bins; none if there are no taps."""
    bins, channels, frames = spectra.shape
    unknowns = min(_MOST_UNKNOWNS, frames // _FRAMES_AN_UNKNOWN)
    taps = min(math.isqrt(frames) // 2, unknowns // channels)
    if not taps:
        return 0, []
    step = 1 + _GROUP_SIZE // (taps * channels * frames)
    return taps, [slice(start, start + step) for start in range(0, bins, step)]


def _past(spectra: Complexes, taps: int) -> Complexes:
    """Each frame's predecessors, shape (bins, taps × channels, frames)."""
    bins, channels, frames = spectra.shape
    past = np.zeros((bins, taps, channels, frames), spectra.dtype)
    for tap in range(taps):
        past[:, tap, :, _DELAY_FRAMES + tap :] = spectra[..., : -_DELAY_FRAMES - tap]
    return past.reshape(bins, -1, frames)


def _regress(past: Complexes, conjugates: Complexes, variances: Floats, floor: float) -> Complexes:
    """Least squares weighted by 1 / `variances`; `conjugates` is [past; targets]ᴴ."""
    unknowns = past.shape[1]
    weights = 1 / (variances + floor * variances.mean(axis=1, keepdims=True) + TINY)
    moments = (past * weights.astype(past.dtype)[:, None]) @ conjugates
    diagonal = np.einsum("bii->bi", moments[..., :unknowns])
    diagonal += 1e-5 * diagonal.mean(axis=1, keepdims=True) + TINY
    return np.asarray(np.linalg.solve(moments[..., :unknowns], moments[..., unknowns:]))
