"""Judges a recording's reverberation, takes it out, and says whose it was."""

from __future__ import annotations

import math

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .hermitian import adjoint
from .spectra import TINY, Stft, blur, power, shares

WINDOW_SECONDS = 0.064

_DELAY_FRAMES = 2
_MOST_UNKNOWNS = 32
_FRAMES_AN_UNKNOWN = 4
_ITERATIONS = 3
# Bins are solved in groups of about this many numbers, which stay in the processor's cache.
_GROUP_SIZE = 1 << 16

_FALL_SECONDS = 0.048
_FALL_BAND_HZ = (500, 4000)
_DRY_FALL_DB = 29.0


def is_reverberant(signal: Floats, rate: float) -> bool:
    """Whether a room slows the decay of `signal` (samples,) enough to be worth undoing.

    Speech stops abruptly, and a room does not let it: the steepest falls of level in 48 ms are
    about 31 dB with no room, 25 dB at an RT60 of 0.2 s and 17 dB at 0.5 s.
    """
    stft = Stft(0.016, rate)
    low, high = np.searchsorted(stft.frequencies, _FALL_BAND_HZ)
    powers = power(stft(signal[None])[low:high, 0, 4:-4])
    lag = round(_FALL_SECONDS * rate / stft.hop)
    if not powers[:, lag:].size:
        return False
    levels = 10 * np.log10(np.add.reduceat(powers, np.arange(0, len(powers), 4)) + TINY)
    before, after = levels[:, :-lag], levels[:, lag:]
    loud = before >= np.quantile(before, 0.7, axis=1, keepdims=True)
    return bool(np.quantile((before - after)[loud], 0.99) < _DRY_FALL_DB)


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
