"""The default method: dereverberate, cluster from the positions, then filter.

audio ─ WPE ─ direct paths ─ clustering ─ Wiener filter × 3 ─(+)─ voices
         └──────── the tail, shared out among the voices ─────┘
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import soxr

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.errors import require_range
from stochloc.golden.room import Room

from .clustering import Clustering, expected_covariances
from .direct_paths import DirectPaths
from .reverberation import WINDOW_SECONDS, dereverberate, is_reverberant, share_out
from .spectra import TINY, Stft, power, shares
from .wiener import wiener_filter

# What a filter gets wrong at one resolution is spread thin at the next, so each pass differs: here
# are its window in seconds and its top in hertz. The clusters are nearly right at the top already.
_PASSES = ((0.128, 3000), (0.064, 3000), (0.192, math.inf))
# Longer windows hold more of a room's response. They grow as the root of the recording's length.
_SHORT_SECONDS = 2.5
_MOST_STRETCH = 2.0
_REFINED_DOUBT = 0.03
# The share of the tail to keep, and the most to take from microphone 1, both in amplitude. With
# them a voice is about as near its dry source as its image, even where WPE takes out a great deal.
_KEPT = 0.25
_MOST_TAKEN = 0.46
_SPEECH_RATE = 16_000
_TREBLE_HZ = 7000
_TREBLE_DOUBT = 0.02


class _Schedule(NamedTuple):
    """How to cluster for one kind of array."""

    given_doubt: float  # in the positions, in metres
    prior_frames: float  # the geometry's weight
    iterations: int  # in each run of EM
    restarts: int
    long_seconds: float | None  # the window of one more run


_COMPACT_METRES = 0.5
_COMPACT = _Schedule(0.2, 15.0, 6, restarts=0, long_seconds=None)
# Between microphones far apart the direct path says little, and the echoes must say the rest.
_SPREAD = _Schedule(0.1, 4.0, 4, restarts=2, long_seconds=0.128)


@dataclass(frozen=True, kw_only=True)
class Guided:
    """`reverberation` is the share of each voice's late reverberation to keep, in amplitude.

    At 0 the voices are as dry as they can be made; at 1 they add up to microphone 1. By default
    a quarter is kept, or more where that would take too much of the recording away.
    """

    reverberation: float | None = None

    def __post_init__(self) -> None:
        if self.reverberation is not None:
            require_range("the share of reverberation", self.reverberation, 0, 1)

    def __call__(self, audio: Floats, rate: float, room: Room, positions: Floats) -> Floats:
        # With every channel at unit power, the microphones' gains do not matter.
        levels = audio.std(axis=1, keepdims=True) + TINY
        even = (audio / levels).astype(np.float32)
        if rate <= _SPEECH_RATE:
            return np.asarray(levels[0] * self._separate(even, rate, room, positions)[0])
        narrow = soxr.resample(np.pad(even.T, ((0, 64), (0, 0))), rate, _SPEECH_RATE).T
        voices, layout = self._separate(narrow, _SPEECH_RATE, room, positions)
        wide = soxr.resample(np.vstack([narrow, voices]).T, _SPEECH_RATE, rate).T
        heard, voices = np.split(wide[:, : even.shape[1]], [len(even)])
        return np.asarray(levels[0] * (voices + _separate_treble(even - heard, rate, layout)))

    def _separate(
        self, audio: Floats, rate: float, room: Room, positions: Floats
    ) -> tuple[Floats, _Layout]:
        samples, stft = audio.shape[1], Stft(WINDOW_SECONDS, rate)
        spectra, early = stft(audio), audio
        dereverberated = dereverberate(spectra, stft.frequencies)
        reverberant = is_reverberant(spectra, dereverberated, stft.frequencies)
        if reverberant:
            early = stft.inverse(dereverberated, samples)
            spectra = stft(early)
        compact = room.distances(room.microphones).max() < _COMPACT_METRES
        schedule = _COMPACT if compact else _SPREAD
        masks, layout = _cluster(spectra, stft.frequencies, room, positions, schedule)
        voices = stft.inverse(masks * spectra[:, :1], samples)
        stretch = np.clip(np.sqrt(samples / rate / _SHORT_SECONDS), 1, _MOST_STRETCH)
        if schedule.long_seconds:
            long = Stft(stretch * schedule.long_seconds, rate)
            voices = _recluster(voices, early, long, layout, schedule)
        for seconds, top in _PASSES:
            voices = _refine(voices, early, Stft(stretch * seconds, rate), top)
        if reverberant and self.reverberation != 0:
            tail = audio[:1] - early[:1]
            kept = self.reverberation or max(_KEPT, 1 - _MOST_TAKEN / (float(tail.std()) + TINY))
            tails = share_out(stft(tail), stft(voices), stft.frequencies)
            voices += kept * stft.inverse(tails, samples)
        return voices, layout


@dataclass(frozen=True)
class _Layout:
    """The talkers' positions and the microphones' signs, as the sound has shown them to be."""

    room: Room
    positions: Floats
    signs: Floats

    def expected(self, frequencies: Floats, doubt: float) -> Complexes:
        upright = expected_covariances(self.room, self.positions, frequencies, doubt)
        return np.asarray(upright * np.outer(self.signs, self.signs))


def _cluster(
    spectra: Complexes, frequencies: Floats, room: Room, positions: Floats, schedule: _Schedule
) -> tuple[Floats, _Layout]:
    """Each talker's mask, once the wiring and the positions are checked against the sound."""
    paths, clustering = DirectPaths(spectra, frequencies, room), Clustering(spectra, frequencies)
    given = _Layout(room, positions, paths.mend_polarity(positions))
    rough = clustering.guess(given.expected(frequencies, schedule.given_doubt))
    moved, activity = paths.follow(positions, rough)
    refined = replace(given, positions=moved)
    expected = refined.expected(frequencies, _REFINED_DOUBT)
    prior, iterations = schedule.prior_frames * expected, schedule.iterations
    masks = clustering.fit(clustering.guess(expected, activity), prior, iterations, activity)
    for _ in range(schedule.restarts):
        masks = clustering.fit(clustering.restart(masks), prior, iterations, activity)
    return masks, refined


def _recluster(
    voices: Floats, audio: Floats, stft: Stft, layout: _Layout, schedule: _Schedule
) -> Floats:
    """`voices`, clustered anew from `audio` in a window that holds more of their echoes."""
    spectra, masks = stft(audio), shares(power(stft(voices)))
    prior = schedule.prior_frames * layout.expected(stft.frequencies, _REFINED_DOUBT)
    masks = Clustering(spectra, stft.frequencies).fit(masks, prior, schedule.iterations)
    return stft.inverse(masks * spectra[:, :1], audio.shape[1])


def _refine(voices: Floats, audio: Floats, stft: Stft, top: float) -> Floats:
    """`voices`, filtered anew from `audio` below `top` hertz."""
    spectra, low = stft(voices), slice(np.searchsorted(stft.frequencies, top))
    spectra[low] = wiener_filter(stft(audio)[low], power(spectra[low]))
    return stft.inverse(spectra, audio.shape[1])


def _separate_treble(treble: Floats, rate: float, layout: _Layout) -> Floats:
    """The voices in the little of speech that a rate of 16 kHz leaves out.

    It has no harmonics and dies away quickly, so the geometry and one filter are enough.
    """
    stft = Stft(WINDOW_SECONDS, rate)
    edge = int(np.searchsorted(stft.frequencies, _TREBLE_HZ))
    spectra, frequencies = stft(treble)[edge:], stft.frequencies[edge:]
    masks = Clustering(spectra, frequencies).guess(layout.expected(frequencies, _TREBLE_DOUBT))
    energy = power(spectra[:, :1])
    activity = shares(np.sum(masks * energy, axis=0, keepdims=True) ** 2)
    separated = wiener_filter(spectra, shares(masks * activity) * energy)
    return stft.inverse(np.pad(separated, ((edge, 0), (0, 0), (0, 0))), treble.shape[1])
