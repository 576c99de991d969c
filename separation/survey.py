"""A first listen to a piece: its wiring, and who may be speaking when."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.room import Room

from .activity import Counter, Spans, generous
from .direct_paths import DirectPaths
from .hermitian import conditioned, directions
from .layout import Layout
from .route import Legs, Route
from .spectra import Stft, blur, shares

# All are set by hand, to miss no turn of the tuning meetings.
#: Polarity is judged on so many frames, those with the most new sound.
_POLARITY_FRAMES = 200
#: How far off a position may be, in metres, and the weight in frames of what it predicts.
_POSITION_ERROR, _PRIOR_FRAMES = 0.1, 5.0
_ITERATIONS = 2
#: What is ruled out here is lost for good, and one voice can hide another for a while.
_ABSENT_SECONDS = 1.8


def wired_layout(
    spectra: Complexes, stft: Stft, counter: Counter, room: Room, route: Route
) -> Layout:
    """With the polarities that `spectra` (bins, microphones, frames) show on the liveliest leg."""
    layout = Layout(room, route.usual, np.ones(spectra.shape[1], np.float32))
    legs, fresh = route.legs(layout, counter.times), counter.new.sum(axis=(0, 1))
    stop, leg = max(zip(legs.layouts, legs.frames, strict=True), key=lambda on: fresh[on[1]].sum())
    freshest = spectra[..., counter.frames][..., leg][
        ..., np.argsort(fresh[leg])[-_POLARITY_FRAMES:]
    ]
    paths = DirectPaths(np.ascontiguousarray(freshest), stft.frequencies, room)
    return replace(layout, signs=paths.polarities(stop.positions))


def survey(spectra: Complexes, stft: Stft, counter: Counter, layout: Layout, route: Route) -> Spans:
    """When each talker may be speaking."""
    bins, legs = counter.bins, route.legs(layout, counter.times)
    owners = _owners(
        spectra[bins, :, counter.frames], stft.frequencies[bins], counter.new[bins], legs
    )
    return generous(counter.speech(owners), counter.seconds, _ABSENT_SECONDS)


def _owners(spectra: Complexes, frequencies: Floats, new: Floats, legs: Legs) -> Floats:
    """Whose each point is, by its direction.

    The covariances start from the positions, and are learnt from the `new` sound of the frames that
    each talker leads.
    """
    expected = legs.expected(frequencies, _POSITION_ERROR)
    if expected.shape[2] == 1:
        return np.ones_like(new)
    heard_from = directions(spectra)
    fits, closeness = legs.likelihoods(expected, heard_from)
    for _ in range(_ITERATIONS):
        counts = np.mean(shares(fits) * new, axis=0, keepdims=True)
        leading = shares((blur(blur(counts, 2, 1 / 3), 2, 1 / 3) + 1e-3) ** 4)
        heard = legs.heard(shares(fits * leading) * new * closeness, heard_from)
        covariances = conditioned(heard + _PRIOR_FRAMES * expected, 1e-3)
        fits, closeness = legs.likelihoods(covariances, heard_from)
    return shares(fits)
