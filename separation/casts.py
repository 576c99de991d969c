"""Sorts a spectrogram's frames by who speaks in them, so that silent talkers cost nothing.

A cast is a set of talkers who speak at once. Each has filters of its own, which need only deal with
its talkers, and which also learn from the frames in which one of them speaks alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from stochloc.golden.arrays import Complexes, Floats, Ints

from .activity import Spans, during
from .route import Route
from .spectra import Stft

# All are set by hand.
#: A talker is in the cast from a little before its speech is sure until its echoes have died.
_BEFORE_SECONDS, _AFTER_SECONDS = 0.2, 0.3
#: Longer batches take more memory, and teach a filter no more.
_BATCH_SECONDS = 16.0
#: The most solo frames of each talker that join a batch, and the fewest that will teach it.
_SOLO_FRAMES, _TEACHING_FRAMES = 60, 30


class Cast(NamedTuple):
    """The `frames` in which just these `talkers` speak."""

    talkers: Ints
    frames: Ints

    def among(self, other: Cast) -> bool:
        return set(self.talkers) <= set(other.talkers)


class Batch(NamedTuple):
    """Some `frames` to separate together: the first `own` of one cast, then solos of its talkers.

    `speaking` (1, talkers, frames) is 1 or 0, and `times` are those of the own frames.
    """

    talkers: Ints
    frames: Ints
    own: int
    speaking: Floats
    times: Floats

    @property
    def taught(self) -> bool:
        """Whether every talker is heard alone for long enough to learn its covariances there."""
        solos = self.speaking[0, :, self.own :].sum(axis=1)
        return bool(solos.min() >= _TEACHING_FRAMES)


class Casts:
    """The casts among the frames that `stft` makes of that many `samples`.

    `solo_share` is the share of all speech in which one talker speaks alone.
    """

    def __init__(self, spans: Spans, route: Route, stft: Stft, samples: int) -> None:
        self._spans, self.route, self.stft = spans, route, stft
        self.seconds, self.times = samples / stft.rate, stft.times(samples)
        self._speaking = during(spans, self.times, _BEFORE_SECONDS, _AFTER_SECONDS)
        codes, counts = 2 ** np.arange(len(spans)) @ self._speaking, self._speaking.sum(axis=0)
        groups = (np.flatnonzero(codes == code) for code in np.unique(codes[codes > 0]))
        self._casts = [Cast(np.flatnonzero(self._speaking[:, each[0]]), each) for each in groups]
        self.solo_share = float(np.sum(counts == 1) / (np.sum(counts > 0) or 1))

    def __iter__(self) -> Iterator[Cast]:
        return iter(self._casts)

    def within(self, stft: Stft, samples: int) -> Casts:
        """The same speech in the frames of another window."""
        return Casts(self._spans, self.route, stft, samples)

    def each(
        self, separate: Callable[[Batch], Complexes], moving_seconds: float = _BATCH_SECONDS
    ) -> Complexes:
        """The voices (bins, talkers, frames), from what `separate` makes of each batch.

        A batch in which a talker moves is at most `moving_seconds` long.
        """
        voices = np.zeros((len(self.stft.frequencies), *self._speaking.shape), np.complex64)
        for batch in self._batches(moving_seconds):
            own = batch.frames[: batch.own]
            voices[:, batch.talkers[:, None], own] = separate(batch)[..., : batch.own]
        return voices

    def _batches(self, moving_seconds: float) -> Iterator[Batch]:
        moving = self.route.moving
        for cast in self._casts:
            seconds = moving_seconds if moving[cast.talkers].any() else _BATCH_SECONDS
            most = seconds * self.stft.rate / self.stft.hop
            solos = [
                _thinned(other.frames, _SOLO_FRAMES)
                for other in self._casts
                if len(other.talkers) == 1 < len(cast.talkers)
                and other.among(cast)
                and not moving[other.talkers[0]]
            ]
            for own in np.array_split(cast.frames, math.ceil(len(cast.frames) / most)):
                frames = np.concatenate([own, *solos])
                speaking = self._speaking[np.ix_(cast.talkers, frames)][None].astype(np.float32)
                yield Batch(cast.talkers, frames, len(own), speaking, self.times[own])


def _thinned(frames: Ints, most: int) -> Ints:
    """At most `most` of `frames`, evenly spread."""
    return frames[np.linspace(0, len(frames) - 1, min(most, len(frames)), dtype=int)]
