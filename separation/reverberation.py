"""Judges a recording's reverberation, takes it out, and says whose it was."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import pairwise

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .casts import Cast
from .prediction import DELAY_FRAMES, energies, histories, moments, predictor, whitening
from .spectra import TINY, owners, power

# All are set by hand, for the SDR of the tuning scenes unless another reason is given.
WINDOW_SECONDS = 0.064

#: Taps grow as the root of the frames that teach them, up to so many unknowns in all (more are
#: slow), and each unknown needs so many frames.
_TAPS_A_ROOT_FRAME, _MOST_UNKNOWNS, _FRAMES_AN_UNKNOWN = 0.6, 48, 4
#: The share of the taps in each of WPE's iterations. The first two only give weights for the next.
_TAP_SHARES = (0.3, 0.6, 1)
#: Above this there is too little speech to repay iterating, or to judge the result by.
_SPEECH_BAND_HZ = 4000
#: WPE's variance floor, as a share of a bin's mean: in a short and a long piece, and in solos.
_FLOORS, _SOLO_FLOOR = (1e-3, 1e-2), 4e-2
_SHORT_AND_LONG_FRAMES = (1000, 3000)
#: Neighbouring frames say much the same. Past a short piece, a cast of this many learns from half.
_THINNED_FROM = 250
_MOST_SHARING_TAPS = 10
#: For speed, the result is judged on one bin in every so many numbers that a bin holds.
_JUDGED_NUMBERS = 2048
#: Directions steadier than this may have no room in them, and WPE must then add so much.
_STEADY_DB, _WORTHWHILE_DB = 8.0, 0.55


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
    weights = np.sqrt(np.minimum(energy[:, DELAY_FRAMES:], energy[:, :-DELAY_FRAMES]))
    before, after = (_steadiness_db(each, weights) for each in (spectra_before, spectra[judged]))
    return before < _STEADY_DB or after > before + _WORTHWHILE_DB


def _steadiness_db(spectra: Complexes, weights: Floats) -> float:
    """How small a part of each point lies off the direction that it had two frames before."""
    directions = spectra * (power(spectra).sum(axis=1, keepdims=True) + TINY) ** -0.5
    later, earlier = directions[..., DELAY_FRAMES:], directions[..., :-DELAY_FRAMES]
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
    teaching, longest = np.concatenate(learnt), max(len(cast.frames) for cast in casts)
    for history in histories(spectra, frequencies, max(supported), max(len(teaching), longest)):
        variances = energies(history.stacked(teaching, 0))
        for share in _TAP_SHARES if frequencies[history.bins.start] < _SPEECH_BAND_HZ else (1,):
            order, scales = math.ceil(share * history.taps), whitening(variances, floor)
            whitened = history.stacked(teaching, order, scales)
            sums = [moments(whitened[:, part]) for part in parts]
            for cast, part, each, most in zip(casts, parts, members, supported, strict=True):
                if not (taps := min(most, order)):
                    continue
                size = channels * (1 + taps)
                filters = predictor(
                    reduce(np.add, (sums[n][:, :size, :size] for n in each)), channels
                )
                rows = whitened[:, part] if share < 1 else history.stacked(cast.frames, taps)
                left = rows[..., :channels] - rows[..., channels:size] @ filters
                if share < 1:
                    variances[:, part] = energies(left) / scales[:, part] ** 2
                else:
                    spectra[history.bins, :, cast.frames] = left.mT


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
    for history in histories(voices[:, cast.talkers], frequencies, most, frames):
        past = history.stacked(cast.frames, history.taps)[..., talkers:]
        rows = np.concatenate([tail[history.bins, :, learnt].mT, past[:, learnt]], axis=2)
        rows *= whitening(energies(past[:, learnt]), _FLOORS[1])[..., None]
        by_talker = np.tile(np.eye(talkers, dtype=np.float32), (history.taps, 1))
        parts[history.bins] = (past @ (predictor(moments(rows), 1) * by_talker)).mT
    return parts


def _learnt(cast: Cast, spectra: Complexes) -> slice:
    """Which of `cast`'s frames to learn from."""
    plenty = spectra.shape[2] > _SHORT_AND_LONG_FRAMES[0] and len(cast.frames) > _THINNED_FROM
    return slice(None, None, 1 + plenty)


def _taps(frames: int, channels: int) -> int:
    """As many as that many `frames` can support."""
    unknowns = min(_MOST_UNKNOWNS, frames // _FRAMES_AN_UNKNOWN)
    return min(round(_TAPS_A_ROOT_FRAME * math.sqrt(frames)), unknowns // channels)
