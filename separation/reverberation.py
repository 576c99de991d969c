"""Judges a recording's reverberation, takes it out, and says whose it was."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import pairwise

import numpy as np

from stochloc.golden.arrays import Complexes, Floats, Ints

from .casts import Cast
from .spectra import CACHED_NUMBERS, TINY, owners, power

WINDOW_SECONDS = 0.064

_DELAY_FRAMES = 2
_TAPS_A_ROOT_FRAME = 0.6
_FULL_TAPS_BELOW_HZ = 2000
_MOST_UNKNOWNS = 48
_MOST_SHARING_TAPS = 10
_FRAMES_AN_UNKNOWN = 4
_TAP_SHARES = (0.3, 0.6, 1)
_ITERATED_HZ = 4000
_GROUPS = 10
# The least variance, as a share of a bin's mean, in a short and in a long piece, and in solos.
_FLOORS = (1e-3, 1e-2)
_SOLO_FLOOR = 3e-2
_SHORT_AND_LONG_FRAMES = (1000, 3000)
# Neighbouring frames say much the same. Past a short piece, a cast of this many learns from half.
_THINNED_FROM = 250
_JUDGED_NUMBERS = 2048
_SPEECH_BAND_HZ = 4000

_STEADY_DB = 8.0
_WORTHWHILE_DB = 0.55


def dereverberate(spectra: Complexes, frequencies: Floats, casts: Iterable[Cast]) -> bool:
    """Take the reverberation out of `spectra`, in place. Says whether that made them better.

    Direct sound keeps its direction from frame to frame, and reverberation does not. With no room,
    directions are steady already, and WPE takes out speech and makes them no steadier.
    """
    stride = 1 + spectra[0].size // _JUDGED_NUMBERS
    judged = slice(0, np.searchsorted(frequencies, _SPEECH_BAND_HZ), stride)
    spectra_before = spectra[judged].copy()
    _subtract_predictions(spectra, frequencies, list(casts))
    energy = power(spectra[judged]).sum(axis=1) + TINY
    weights = np.sqrt(np.minimum(energy[:, _DELAY_FRAMES:], energy[:, :-_DELAY_FRAMES]))
    before, after = (_steadiness_db(each, weights) for each in (spectra_before, spectra[judged]))
    return before < _STEADY_DB or after > before + _WORTHWHILE_DB


def _steadiness_db(spectra: Complexes, weights: Floats) -> float:
    """How small a part of each point lies off the direction that it had two frames before."""
    directions = spectra * (power(spectra).sum(axis=1, keepdims=True) + TINY) ** -0.5
    later, earlier = directions[..., _DELAY_FRAMES:], directions[..., :-_DELAY_FRAMES]
    turned = 1.001 - power(np.sum(later * earlier.conj(), axis=1))
    return float(-10 * np.average(np.log10(turned), weights=weights))


def _subtract_predictions(spectra: Complexes, frequencies: Floats, casts: Sequence[Cast]) -> None:
    """Weighted prediction error (WPE): take away what earlier frames predict, in place.

    A filter of few taps can undo the room for one or two talkers, but not for all of a meeting.
    So each cast has its own, learnt from its frames and those of the casts within it. With one
    cast this follows `nara_wpe`, in single precision and several times faster.
    """
    if not casts:
        return
    channels = spectra.shape[1]
    members = [[n for n, other in enumerate(casts) if other.among(cast)] for cast in casts]
    supported = [_taps(sum(len(casts[n].frames) for n in each), channels) for each in members]
    learnt = [cast.frames[_learnt(cast, spectra)] for cast in casts]
    usual = np.interp(spectra.shape[2], _SHORT_AND_LONG_FRAMES, _FLOORS)
    floors = [usual if len(cast.talkers) > 1 else _SOLO_FLOOR for cast in casts]
    floor = np.repeat(floors, list(map(len, learnt))).astype(np.float32)
    parts = [slice(*each) for each in pairwise(np.cumsum([0, *map(len, learnt)]))]
    for group, most in _plan(spectra, frequencies, max(supported), len(floor)):
        history = _History(spectra[group], most)
        stacked = history.stacked(np.concatenate(learnt))
        early = stacked[..., :channels].copy()
        for share in _TAP_SHARES if frequencies[group.start] < _ITERATED_HZ else (1,):
            order, remaining = math.ceil(share * most), share < 1
            weighted = _whitened(stacked[..., : channels * (1 + order)], early, floor)
            moments = [_moments(weighted[:, part]) for part in parts]
            for cast, part, each, taps in zip(casts, parts, members, supported, strict=True):
                if not taps:
                    continue
                size = channels * (1 + min(taps, order))
                sums = reduce(np.add, (moments[n][:, channels:size, :size] for n in each))
                source = stacked[:, part] if remaining else history.stacked(cast.frames)
                left = source[..., :channels] - source[..., channels:size] @ _solve(sums)
                if remaining:
                    early[:, part] = left
                else:
                    spectra[group, :, cast.frames] = left.mT


def share_out(
    tail: Complexes, voices: Complexes, frequencies: Floats, casts: Iterable[Cast]
) -> None:
    """Add the reverberant `tail` (bins, 1, frames) to `voices` (bins, talkers, frames).

    Each of a cast gets what its own past predicts, and a like share of what none does.
    """
    tails = []
    for cast in casts:
        own = tail[..., cast.frames]
        if len(cast.talkers) > 1:
            parts = _predictions(own, voices, frequencies, cast)
            own = parts + owners(parts) * (own - parts.sum(axis=1, keepdims=True))
        tails.append((cast, own))
    for (talkers, frames), own in tails:
        voices[:, talkers[:, None], frames] += own


def _predictions(tail: Complexes, voices: Complexes, frequencies: Floats, cast: Cast) -> Complexes:
    """What the past of each of `cast`'s voices predicts of the `tail` in its frames."""
    talkers, frames = map(len, cast)
    parts = np.zeros((len(voices), talkers, frames), voices.dtype)
    learnt = _learnt(cast, voices)
    most = min(_taps(frames, talkers), _MOST_SHARING_TAPS)
    for group, taps in _plan(parts, frequencies, most, frames):
        past = _History(voices[group, cast.talkers], taps).stacked(cast.frames)[..., talkers:]
        stacked = np.concatenate([tail[group, :, learnt].mT, past[:, learnt]], axis=2)
        filters = _solve(_moments(_whitened(stacked, past[:, learnt], _FLOORS[1]))[:, 1:])
        each = filters * np.tile(np.eye(talkers, dtype=np.float32), (taps, 1))
        parts[group] = (past @ each).mT
    return parts


def _learnt(cast: Cast, spectra: Complexes) -> slice:
    """Which of `cast`'s frames to learn from."""
    plenty = spectra.shape[2] > _SHORT_AND_LONG_FRAMES[0] and len(cast.frames) > _THINNED_FROM
    return slice(None, None, 1 + plenty)


def _taps(frames: int, channels: int) -> int:
    """As many as that many `frames` can support."""
    unknowns = min(_MOST_UNKNOWNS, frames // _FRAMES_AN_UNKNOWN)
    return min(round(_TAPS_A_ROOT_FRAME * math.sqrt(frames)), unknowns // channels)


def _plan(
    spectra: Complexes, frequencies: Floats, most: int, frames: int
) -> Iterator[tuple[slice, int]]:
    """Groups of bins, each with its number of taps, if the `most` is any."""
    start = 0
    while most and start < len(frequencies):
        # High sounds die away sooner, and carry little of the power.
        taps = math.ceil(most * _FULL_TAPS_BELOW_HZ / max(frequencies[start], _FULL_TAPS_BELOW_HZ))
        stop = start + 1 + _GROUPS * CACHED_NUMBERS // (taps * spectra.shape[1] * frames)
        yield slice(start, stop), taps
        start = stop


class _History:
    """A copy of `spectra` that gives any frame with its `taps` predecessors."""

    def __init__(self, spectra: Complexes, taps: int) -> None:
        lags = np.r_[0, _DELAY_FRAMES + np.arange(taps)]
        bins, channels, frames = spectra.shape
        self._offsets = lags[-1] - lags
        self._frames = np.zeros((bins, lags[-1] + frames, channels), spectra.dtype)
        self._frames[:, lags[-1] :] = spectra.mT

    def stacked(self, frames: Ints) -> Complexes:
        """Each frame before its predecessors, shape (bins, frames, (1 + taps) × channels)."""
        taken = self._frames.take(frames[:, None] + self._offsets, axis=1)
        return np.asarray(taken.reshape(*taken.shape[:2], -1))


def _whitened(stacked: Complexes, source: Complexes, floor: Floats | float) -> Complexes:
    """Each frame of `stacked` over the size of `source` there. Both are (bins, frames, n)."""
    variances = np.vecdot(source.view(np.float32), source.view(np.float32))
    variances += floor * variances.mean(axis=1, keepdims=True) + TINY
    return np.asarray((stacked.view(np.float32) * variances[..., None] ** -0.5).view(np.complex64))


def _moments(rows: Complexes) -> Complexes:
    """`rows`ᴴ `rows`. As real numbers it is symmetric, and BLAS then does half the work."""
    parts = rows.view(np.float32)
    products = (parts.mT @ parts).view(np.complex64)
    return np.asarray(products[:, ::2] - 1j * products[:, 1::2])


def _solve(moments: Complexes) -> Complexes:
    """The least-squares filters, from Σ past [targets; past]ᴴ."""
    targets = moments.shape[2] - moments.shape[1]
    diagonal = np.einsum("bii->bi", moments[..., targets:])
    diagonal += 1e-5 * diagonal.mean(axis=1, keepdims=True) + TINY
    return np.asarray(np.linalg.solve(moments[..., targets:], moments[..., :targets]))
