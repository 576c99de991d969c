"""Tells speech from what is no talker, or cannot be placed. A block is (samples, channels)."""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.jit import vectorised

# All are set by hand, to part speech from tones, tunes and hums.
#: A tone or a tune has this share of its power in a fiftieth of the spectrum.
_TONAL = 0.76
#: One slope in so many is enough. That folds the spectrum, and a tone stays a tone.
_FOLDS = 4
#: A block's spans are long enough to hold a few pulses of a buzz.
_SPANS, _FRAMES = 10, 5
#: The spans of a steady sound peak within this ratio, 3.75 dB.
_STEADY = 1.54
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


@vectorised
def is_steady(block: Floats) -> bool:
    """Whether the spans of `block` all peak at much the same level, as speech never does.

    A span with a silent frame is left out, so noise that is cut off is still steady. The machines
    judge levels after whitening, which lets those of a hum wander.
    """
    size, levels = (len(block) - 1) // (_SPANS * _FRAMES), np.zeros(_SPANS * _FRAMES)
    for channel in range(block.shape[1]):
        samples = np.ascontiguousarray(block[:, channel])
        for frame in range(len(levels)):
            before, now, total = samples[frame * size :], samples[frame * size + 1 :], 0.0
            for n in range(size):
                total += abs(now[n] - before[n])
            levels[frame] += total
    spans = levels.reshape(_SPANS, _FRAMES)
    peaks = [span.max() for span in spans if span.min() > _SILENT * levels.max()]
    return not levels.any() or (len(peaks) > 0 and max(peaks) < _STEADY * min(peaks))
