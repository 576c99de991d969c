"""Who speaks when.

In each frame, every talker is counted the points of the spectrogram at which it brings new sound.
It speaks where its count is more than the others' speech leaks into it. Counts do not depend on
loudness, so a soft voice shows beside a loud one, and a loud one's echo does not.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from stochloc.golden.arrays import Complexes, Floats

from .background import Background
from .playback import residue
from .spectra import TINY, Stft, blur, groups, power, runs, shares

#: For each talker, the start and end of each stretch of its speech, in seconds.
Spans: TypeAlias = Sequence[Sequence[tuple[float, float]]]

# All are set by hand, for the diarization error of the tuning meetings, and to cut no speech.
_BAND_HZ = (200, 5000)
#: Sound is new beyond these multiples of its power a window before, and of the noise floor.
_OVER_PAST, _OVER_QUIET = 0.8, 3.0
#: Hysteresis, in shares of a frame's points: a syllable reaches the first, and lasts to the second.
_ONSET, _OFFSET = 0.01, 0.004
#: What a separated voice has stolen from another mostly stays under this share.
_CLEAR = 0.025
#: Hangover: the gaps that are bridged within a word, and then between words.
_SYLLABLE_GAP_SECONDS, _PAUSE_SECONDS = 0.2, 0.7
#: Crosstalk is taken to be so many times its least in any stretch this long, within this range.
_LEAK_MARGIN, _LEAK_SECONDS, _LEAK_RANGE = 3.0, 0.6, (0.02, 0.1)
#: Long enough that a gate does not click.
_FADE_SECONDS = 0.05


class Counter:
    """Counts the new sound in a mixture's `spectra`, which `stft` made of that many `samples`.

    Neighbours say much the same, so only the `frames` and `bins` of every second are counted.
    `new` (all bins, 1, those frames) is the share of each point that is neither echo nor noise,
    nor what is left of a cancelled playback's `echo`.
    """

    frames = slice(None, None, 2)

    def __init__(
        self, spectra: Complexes, stft: Stft, samples: int, echo: Floats | None = None
    ) -> None:
        low, high = np.searchsorted(stft.frequencies, _BAND_HZ)
        self.bins, self.times = slice(low, high, 2), stft.times(samples)[self.frames]
        self.seconds, self._step = samples / stft.rate, 2 * stft.hop / stft.rate
        parts = (spectra[group, :, self.frames] for group in groups(len(spectra), spectra[0].size))
        powers = np.concatenate([power(part).mean(axis=1, keepdims=True) for part in parts]) + TINY
        self.background = Background(powers, stft)
        past = np.pad(powers, ((0, 0), (0, 0), (2, 0)))[..., :-2]
        old = _OVER_PAST * past + _OVER_QUIET * self.background.quietest
        if echo is not None:
            old += residue(echo, stft)[..., self.frames]
        self.new: Floats = np.maximum(1 - old / powers, 0)

    def speech(self, owners: Floats, clear: float = 0) -> Spans:
        """When each talker speaks, from its share of the points (bins, talkers, frames).

        A stretch beside another's speech is left out unless its count somewhere reaches `clear`.
        """
        counts = blur(np.mean(owners * self.new[self.bins], axis=0), 1, 1 / 3)
        own = counts - _leaks(counts, round(_LEAK_SECONDS / self._step)) @ counts
        rivals = counts.sum(axis=0) - counts
        return [self._spans(*each, clear) for each in zip(own, rivals, strict=True)]

    def speech_in(self, voices: Complexes) -> Spans:
        """The same from the spectra of the separated `voices`."""
        return self.speech(shares(power(voices[self.bins, :, self.frames])) ** 2, _CLEAR)

    def _spans(self, counts: Floats, rivals: Floats, clear: float) -> list[tuple[float, float]]:
        speaks = np.zeros(len(counts), bool)
        for first, stop in runs(counts > _OFFSET, round(_SYLLABLE_GAP_SECONDS / self._step)):
            speaks[first:stop] = counts[first:stop].max() > _ONSET
        stretches = [
            (first, stop)
            for first, stop in runs(speaks, round(_PAUSE_SECONDS / self._step))
            if counts[first:stop].max() > min(clear, rivals[first:stop].max())
        ]
        edges = self.times[0] + np.subtract(stretches, 0.5) * self._step
        return [
            (start, end) for start, end in np.clip(edges, 0, self.seconds).tolist() if start < end
        ]


def _leaks(counts: Floats, frames: int) -> Floats:
    """How much of talker j's count may show in talker k's, at [k, j].

    It is judged where j speaks and k shows least. If k is never silent that is too much, so the
    share has a ceiling.
    """
    sums = np.add.reduceat(counts, np.arange(0, counts.shape[1], frames), axis=1)
    ratios = np.where(sums > 3 * _ONSET * frames, sums[:, None] / (sums + TINY), np.inf)
    leaks = np.clip(_LEAK_MARGIN * ratios.min(axis=2), *_LEAK_RANGE)
    return np.asarray(leaks * (1 - np.eye(len(counts))))


def generous(spans: Spans, seconds: float, silence: float) -> Spans:
    """`spans` in a piece of that many `seconds`, with each gap shorter than `silence` filled."""

    def gaps(edges: Floats) -> Floats:
        return np.concatenate([[0], edges.ravel(), [seconds]]).reshape(-1, 2)

    filled = []
    for own in spans:
        silent = gaps(np.array(own))
        silent = silent[silent[:, 1] - silent[:, 0] >= silence]
        filled.append([(start, end) for start, end in gaps(silent).tolist() if start < end])
    return filled


def during(spans: Spans, times: Floats, before: float, after: float) -> NDArray[np.bool_]:
    """Whether each talker speaks at each of `times`, with margins: shape (talkers, times)."""
    flags = np.zeros((len(spans), len(times)), bool)
    for row, own in zip(flags, spans, strict=True):
        for start, end in own:
            row[slice(*np.searchsorted(times, (start - before, end + after)))] = True
    return flags


def gates(spans: Spans, samples: int, rate: float, before: float, after: float) -> Floats:
    """Gains that are 1 during `spans` and their margins, and fade to 0: (talkers, samples)."""
    size = round(_FADE_SECONDS * rate)
    knots = np.arange(0, samples + size, size) / rate
    levels = during(spans, knots, before + _FADE_SECONDS, after + _FADE_SECONDS).astype(np.float32)
    ramp = np.arange(size, dtype=np.float32) / size
    faded = levels[:, :-1, None] + np.diff(levels)[..., None] * ramp
    return np.asarray(faded.reshape(len(spans), -1)[:, :samples])
