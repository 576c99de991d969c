"""The default method: dereverberate, cluster from the positions, then filter.

audio ─ WPE ─ direct paths ─ clustering ─ Wiener filter × 3 ─(+)─ voices
         └──────── the tail, shared out among the voices ─────┘
"""

from __future__ import annotations

from dataclasses import dataclass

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

# What a filter gets wrong at one resolution is spread thin at the next, so each pass differs.
_FILTER_WINDOWS_SECONDS = (0.128, 0.064, 0.192)
_GIVEN_DOUBT = 0.1
_REFINED_DOUBT = 0.05
_SPEECH_RATE = 16_000
_TREBLE_HZ = 7000
_TREBLE_GUIDE_HZ = 4000


@dataclass(frozen=True, kw_only=True)
class Guided:
    """`reverberation` is the share of each voice's late reverberation to keep, in amplitude.

    At 0 the voices are as dry as they can be made; at 1 they add up to microphone 1.
    """

    reverberation: float = 0.25

    def __post_init__(self) -> None:
        require_range("the share of reverberation", self.reverberation, 0, 1)

    def __call__(self, audio: Floats, rate: float, room: Room, positions: Floats) -> Floats:
        # With every channel at unit power, the microphones' gains do not matter.
        levels = audio.std(axis=1, keepdims=True) + TINY
        even = (audio / levels).astype(np.float32)
        if rate <= _SPEECH_RATE:
            return np.asarray(levels[0] * self._separate(even, rate, room, positions))
        narrow = soxr.resample(np.pad(even.T, ((0, 64), (0, 0))), rate, _SPEECH_RATE).T
        voices = self._separate(narrow, _SPEECH_RATE, room, positions)
        wide = soxr.resample(np.vstack([narrow, voices]).T, _SPEECH_RATE, rate).T
        heard, voices = np.split(wide[:, : even.shape[1]], [len(even)])
        return np.asarray(levels[0] * (voices + _separate_treble(even - heard, voices, rate)))

    def _separate(self, audio: Floats, rate: float, room: Room, positions: Floats) -> Floats:
        samples, stft = audio.shape[1], Stft(WINDOW_SECONDS, rate)
        spectra, early = stft(audio), audio
        reverberant = is_reverberant(audio[0], rate)
        if reverberant:
            early = stft.inverse(dereverberate(spectra), samples)
            spectra = stft(early)
        masks = _cluster(spectra, stft.frequencies, room, positions)
        voices = stft.inverse(masks * spectra[:, :1], samples)
        for seconds in _FILTER_WINDOWS_SECONDS:
            each = Stft(seconds, rate)
            voices = each.inverse(wiener_filter(each(early), power(each(voices))), samples)
        if reverberant and self.reverberation:
            tails = share_out(stft(audio[:1] - early[:1]), stft(voices))
            voices += self.reverberation * stft.inverse(tails, samples)
        return voices


def _cluster(spectra: Complexes, frequencies: Floats, room: Room, positions: Floats) -> Floats:
    """Each talker's mask, once the wiring and the positions are checked against the sound."""
    paths = DirectPaths(spectra, frequencies, room)
    clustering = Clustering(spectra * paths.mend_polarity(positions)[:, None], frequencies)
    rough = clustering.guess(expected_covariances(room, positions, frequencies, _GIVEN_DOUBT))
    refined, activity = paths.follow(positions, rough)
    expected = expected_covariances(room, refined, frequencies, _REFINED_DOUBT)
    return clustering.fit(expected, activity)


def _separate_treble(treble: Floats, voices: Floats, rate: float) -> Floats:
    """The voices in `treble`, the little of speech that a rate of 16 kHz leaves out.

    Whoever is loud in the octave below is taken to be loud here, and one filter does the rest.
    """
    stft = Stft(WINDOW_SECONDS, rate)
    guide, edge = np.searchsorted(stft.frequencies, (_TREBLE_GUIDE_HZ, _TREBLE_HZ))
    below, spectra = stft(voices), stft(treble)[edge:]
    activity = shares(power(below[guide:edge]).sum(axis=0, keepdims=True))
    separated = np.zeros_like(below)
    separated[edge:] = wiener_filter(spectra, activity * power(spectra[:, :1]))
    return stft.inverse(separated, treble.shape[1])
