"""Tells speech from what is no talker, or cannot be placed. A block is (samples, channels)."""

from __future__ import annotations

import math

import numpy as np

from stochloc.golden.arrays import Floats

from .levels import VOWEL_RATE, slopes

# All are set by hand, to part speech from tones, tunes and hums.
#: A tone or a tune has this share of its power in a fiftieth of the spectrum.
_TONAL = 0.76
#: One slope in so many is enough. That folds the spectrum, and a tone stays a tone.
_FOLDS = 4
#: A block's spans are long enough to hold a few pulses of a buzz.
_SPANS, _FRAMES = 10, 5
#: The spans of a steady sound peak within this ratio, 3.75 dB.
_STEADY = 1.54
#: The vowels' band has few samples, so noise swings there by up to this over their number's root.
_CHANCE_SWING = 39
#: A frame is silent under this share of the loudest.
_SILENT = 1e-3


class Tones:
    """Tells which blocks of a recording are tonal. Between two notes, a tune is so too."""

    def __init__(self) -> None:
        self._last = 0.0

    def hears(self, block: Floats) -> bool:
        before, self._last = self._last, _tonality(block)
        return max(self._last, (before + self._last) / 2) > _TONAL


def is_tonal(block: Floats) -> bool:
    """Whether most of `block` is a few lasting frequencies, which fit many delays alike."""
    return _tonality(block) > _TONAL


def _tonality(block: Floats) -> float:
    end = 1 << len(block).bit_length() - 1
    spectra = np.fft.rfft(block.T[:, 1 : end + 1 : _FOLDS] - block.T[:, : end - 1 : _FOLDS])
    power, few = np.square(np.abs(spectra)).sum(axis=0), end // 100 + 1
    return float(np.partition(power, -few)[-few:].sum() / (power.sum() + 1e-30))


def is_steady(sound: Floats, rate: float) -> bool:
    """Whether a block of one microphone's `sound` keeps its level, as speech never does.

    Hiss can level the treble and hum the vowels, so both must keep it. The machines judge levels
    after whitening, which lets those of a hum wander.
    """
    if _swing(np.diff(sound)) >= _STEADY:
        return False
    [vowels] = slopes(sound[:, None], rate, VOWEL_RATE)
    return _swing(vowels) < 1 + _CHANCE_SWING / math.sqrt(len(vowels))


def _swing(steps: Floats) -> float:
    """The ratio of the highest span's peak to the lowest's.

    A span with a silent frame is left out, so noise that is cut off is still steady.
    """
    whole = len(steps) - len(steps) % (_SPANS * _FRAMES)
    levels = np.abs(steps[:whole]).reshape(_SPANS, _FRAMES, -1).sum(axis=2)
    peaks = levels.max(axis=1)[levels.min(axis=1) > _SILENT * levels.max()]
    if not len(peaks):
        return math.inf if levels.any() else 1
    return float(peaks.max() / peaks.min())
