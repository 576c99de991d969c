"""Judges a recording's reverberation, takes it out, and says whose it was."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .hermitian import adjoint
from .spectra import TINY, blur, power, shares

WINDOW_SECONDS = 0.064

_DELAY_FRAMES = 2
_TAPS_A_ROOT_FRAME = 0.6
_FULL_TAPS_BELOW_HZ = 2000
_MOST_UNKNOWNS = 48
_FRAMES_AN_UNKNOWN = 4
_ITERATIONS = 3
_SPEECH_BAND_HZ = 4000
# Bins are solved in groups of about this many numbers, which stay in the processor's cache.
_GROUP_SIZE = 1 << 16

_STEADY_DB = 8.0
_WORTHWHILE_DB = 0.55


def is_reverberant(spectra: Complexes, early: Complexes, frequencies: Floats) -> bool:
    """Whether `early`, which is `spectra` dereverberated, is the better to separate.

    Direct sound keeps its direction from frame to frame, and reverberation does not. With no room,
    directions are steady already, and WPE takes out speech and makes them no steadier.
    """
    judged = frequencies < _SPEECH_BAND_HZ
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


def dereverberate(spectra: Complexes, frequencies: Floats) -> Complexes:
    """Weighted prediction error (WPE): take away what earlier frames predict.

    It follows `nara_wpe`, in single precision and several times faster.
    """
    early = spectra.copy()
    for group, taps in _plan(spectra, frequencies):
        past = _past(spectra[group], taps)
        conjugates = adjoint(np.concatenate([past, spectra[group]], axis=1))
        for _ in range(_ITERATIONS if frequencies[group.start] < _SPEECH_BAND_HZ else 1):
            filters = _regress(past, conjugates, power(early[group]).mean(axis=1), floor=1e-3)
            early[group] = spectra[group] - adjoint(filters) @ past
    return early


def share_out(tail: Complexes, voices: Complexes, frequencies: Floats) -> Complexes:
    """Split the reverberant `tail` (bins, 1, frames) among `voices` (bins, talkers, frames).

    Each gets what its own past predicts, and a like share of what none does.
    """
    parts = np.zeros_like(voices)
    for group, taps in _plan(voices, frequencies):
        past = _past(voices[group], taps)
        conjugates = adjoint(np.concatenate([past, tail[group]], axis=1))
        filters = _regress(past, conjugates, power(past).mean(axis=1), floor=1e-2)
        terms = filters.conj() * past
        parts[group] = terms.reshape(len(past), taps, *voices.shape[1:]).sum(axis=1)
    unexplained = tail - parts.sum(axis=1, keepdims=True)
    return np.asarray(parts + shares(blur(blur(power(parts), 0, 0.2), 2, 0.2)) * unexplained)


def _plan(spectra: Complexes, frequencies: Floats) -> Iterator[tuple[slice, int]]:
    """Groups of bins, each with as many taps as the frames can support, if that is any."""
    _, channels, frames = spectra.shape
    unknowns = min(_MOST_UNKNOWNS, frames // _FRAMES_AN_UNKNOWN)
    most = min(round(_TAPS_A_ROOT_FRAME * math.sqrt(frames)), unknowns // channels)
    start = 0
    while most and start < len(frequencies):
        # High sounds die away sooner, and carry little of the power.
        taps = math.ceil(most * _FULL_TAPS_BELOW_HZ / max(frequencies[start], _FULL_TAPS_BELOW_HZ))
        stop = start + 1 + _GROUP_SIZE // (taps * channels * frames)
        yield slice(start, stop), taps
        start = stop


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
