"""Keeps the sound that came straight from a mouth, and drops echoes and steady noise.

Each bin of a short spectrum keeps its phase. Its size becomes a network's estimate of how well that
phase agrees with the direct path's, judged from how the bin stands above what went before.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..jit import vectorised
from .network import logistic, trained

FRAME, HOP, BINS = 100, 25, 48
FEATURES = 13
#: A frame is compared with envelopes from so many hops before, and with as many frames after.
CONTEXT = 2
#: The samples of the last block that the next one's frames reach back to.
HISTORY = FRAME + (2 * CONTEXT - 1) * HOP + 1

# What each hop leaves of the envelopes: means over 5, 15 and 60 ms, a peak that falls by 60 dB in
# 0.4 s, and a floor that rises by 6 dB a second.
_KEPT = np.array([0.73, 0.9, 0.974, 0.973, 1.0011], np.float32)
#: Bins this far under their frame's mean hold only what the window leaks.
_LEAKAGE = 0.01
_WIDEST_RATIO = 6.0
_OPENING = 100
#: A frame this far under the floor, 60 dB, is digital silence. It says nothing of the room.
_SILENT = 1e-3
#: So many frames' features stay in the processor's first cache.
_CHUNK = 8


# At this size a matrix product is faster than an FFT. About a frame's middle, its even part gives
# the real parts and its odd part the imaginary ones, which halves that product.
_HALF = FRAME // 2
_TURNS = (np.arange(_HALF)[:, None] + 0.5) / FRAME
_PHASES = 2 * np.pi * _TURNS * np.arange(1, BINS + 1)
_BASIS = (np.cos(np.pi * _TURNS) ** 2 * [np.cos(_PHASES), np.sin(_PHASES)]).astype(np.float32)


def spectra(samples: Floats) -> Floats:
    """Of the first difference of `samples`: real and imaginary parts, shape (2, frames, BINS)."""
    return np.asarray(_folded(samples) @ _BASIS)


class DirectSound:
    """One microphone, a block at a time. The output is 8 ms late."""

    def __init__(self) -> None:
        self._history: Floats | None = None
        self._envelopes = np.zeros((len(_KEPT), BINS), np.float32)
        self._tail = np.zeros(FRAME - HOP, np.float32)

    def run(self, samples: Floats) -> Floats:
        """Take a whole number of hops, and give as many samples."""
        parts, sizes = self._heard(samples)
        chances = logistic(_logits(sizes, self._envelopes, *trained("gain")))
        parts = parts[:, CONTEXT:-CONTEXT]
        parts *= chances.reshape(-1, BINS) / sizes[CONTEXT:-CONTEXT]
        sound = _overlapped(parts @ _BASIS.mT, self._tail)
        self._tail = sound[len(samples) :]
        return sound[: len(samples)]

    def analyse(self, samples: Floats) -> tuple[Floats, Floats]:
        """The `spectra` at unit size, and their features, shape (FEATURES, frames x BINS)."""
        parts, sizes = self._heard(samples)
        features = _features(sizes, self._envelopes).reshape(FEATURES, -1)
        return (parts / sizes)[:, CONTEXT:-CONTEXT], features

    def _heard(self, samples: Floats) -> tuple[Floats, Floats]:
        """The `spectra` and their sizes, with `CONTEXT` more frames at each end."""
        history = samples[HISTORY:0:-1] if self._history is None else self._history
        parts = spectra(np.concatenate([history, samples]))
        sizes = _sizes(parts)
        if self._envelopes.max() < _SILENT * sizes.mean():
            # The start of a recording is no onset, so the envelopes come to it from later on.
            self._envelopes[:] = sizes[sizes[:, 0] > _SILENT * sizes[:, 0].mean()].mean(axis=0)
            _features(sizes[: min(_OPENING, len(sizes) // 4) : -1].copy(), self._envelopes)
        self._history = samples[-HISTORY:]
        return parts, sizes


@vectorised
def _folded(samples: Floats) -> Floats:
    """The even and odd parts of each frame of their difference: shape (2, frames, FRAME / 2)."""
    steps = (samples[1:] - samples[:-1]).astype(np.float32)
    halves = np.empty((2, (len(steps) - FRAME) // HOP + 1, _HALF), np.float32)
    for frame in range(halves.shape[1]):
        even, odd, whole = halves[0, frame], halves[1, frame], steps[frame * HOP :]
        for n in range(_HALF):
            late, early = whole[_HALF + n], whole[_HALF - 1 - n]
            even[n], odd[n] = late + early, late - early
    return halves


@vectorised
def _overlapped(halves: Floats, tail: Floats) -> Floats:
    """The sum of such frames, each `HOP` after the last, on top of the `tail` of those before."""
    sound = np.zeros(halves.shape[1] * HOP + len(tail), np.float32)
    sound[: len(tail)] = tail
    for first in range(FRAME // HOP):  # frames that do not overlap need not wait for each other
        for frame in range(first, halves.shape[1], FRAME // HOP):
            even, odd, whole = halves[0, frame], halves[1, frame], sound[frame * HOP :]
            for n in range(_HALF):
                whole[_HALF + n] += even[n] + odd[n]
            for n in range(_HALF):
                whole[n] += even[_HALF - 1 - n] - odd[_HALF - 1 - n]
    return sound


@vectorised
def _sizes(parts: Floats) -> Floats:
    sizes = np.empty(parts.shape[1:], np.float32)
    for frame in range(len(sizes)):
        size, real, imaginary, total = sizes[frame], parts[0, frame], parts[1, frame], np.float32(0)
        for n in range(BINS):
            # The squares of the largest samples that are taken would overflow single precision.
            size[n] = np.sqrt(np.float64(real[n]) ** 2 + np.float64(imaginary[n]) ** 2)
            total += size[n]
        for n in range(BINS):
            size[n] += np.float32(_LEAKAGE / BINS) * total + np.float32(1e-18)
    return sizes


@vectorised
def _log(values: Floats, logs: Floats) -> None:
    """np.log(values, out=logs) to within 0.001, which Numba would not run on vectors.

    A float's bits, read as an integer, are its exponent and fraction. A cubic corrects the latter.
    """
    bits, out = values.view(np.int32).ravel(), logs.ravel()
    for n in range(len(bits)):
        linear = np.float32(np.int32(bits[n] - (127 << 23))) * np.float32(2.0**-23)
        part = linear - np.floor(linear)
        bend = part * (np.float32(1) - part) * (np.float32(0.4229) - np.float32(0.1592) * part)
        out[n] = (linear + bend) * np.float32(np.log(2))


@vectorised
def _follow(size: Floats, envelopes: Floats) -> None:
    """Move the `envelopes` on by one frame."""
    if size.sum() < _SILENT * envelopes[4].sum():
        return
    for kind in range(3):
        mean, kept = envelopes[kind], _KEPT[kind]
        for n in range(BINS):
            mean[n] = size[n] + kept * (mean[n] - size[n])
    slow, peak, floor = envelopes[2], envelopes[3], envelopes[4]
    for n in range(BINS):
        peak[n] = max(peak[n] * _KEPT[3], size[n])
    for n in range(BINS):
        # After a pause with no noise at all, the floor would take minutes to come back.
        floor[n] = max(min(floor[n] * _KEPT[4], slow[n]), np.float32(0.003) * slow[n])


@vectorised
def _features(sizes: Floats, envelopes: Floats) -> Floats:
    """In logarithms: a bin's rise over each envelope; its steps to the frames around it; the
    rise of its neighbours and of its whole frame; its frequency; and its level in the frame.
    """
    features = np.empty((FEATURES, len(sizes) - 2 * CONTEXT, BINS), np.float32)
    logs, past, widest = np.empty_like(sizes), np.empty_like(envelopes), np.float32(_WIDEST_RATIO)
    _log(sizes, logs)
    for frame in range(features.shape[1]):
        _follow(sizes[frame], envelopes)
        _log(envelopes, past)
        size = logs[frame + CONTEXT]
        for kind in range(8):
            other = past[kind] if kind < 5 else logs[frame + (1, 3, 4)[kind - 5]]
            row = features[kind, frame]
            for n in range(BINS):
                row[n] = min(max(size[n] - other[n], -widest), widest)
        rise, over_peak, around = features[1, frame], features[3, frame], features[8, frame]
        for n in range(BINS - 4):
            around[n + 2] = (rise[n] + rise[n + 1] + rise[n + 3] + rise[n + 4]) * np.float32(0.25)
        around[0], around[1], around[-2], around[-1] = rise[1], rise[2], rise[-3], rise[-2]
        risen = peaked = level = np.float32(0)
        for n in range(BINS):
            risen, peaked, level = risen + rise[n], peaked + over_peak[n], level + size[n]
        features[9, frame], features[10, frame] = risen / BINS, peaked / BINS
        frequency, share, level = features[11, frame], features[12, frame], level / np.float32(BINS)
        for n in range(BINS):
            frequency[n] = np.float32(n) * np.float32(1 / BINS)
        for n in range(BINS):
            share[n] = size[n] - level
    return features


@vectorised
def _logits(
    sizes: Floats, envelopes: Floats, hidden: Floats, biases: Floats, output: Floats, offset: Floats
) -> Floats:
    """`Network.logits` of the `_features`, which are never all in memory."""
    logits = np.full((len(sizes) - 2 * CONTEXT) * BINS, offset[0])
    for start in range(0, len(sizes) - 2 * CONTEXT, _CHUNK):
        some = _features(sizes[start : start + _CHUNK + 2 * CONTEXT], envelopes)
        features, sums = some.reshape(FEATURES, -1), np.zeros(some[0].size, np.float32)
        for unit in range(len(hidden)):
            weights, bias, weight = hidden[unit], biases[unit], output[unit]
            for n in range(len(sums)):
                total = bias
                for feature in range(FEATURES):
                    total += weights[feature] * features[feature, n]
                sums[n] += weight * max(total, np.float32(0))
        chunk = logits[start * BINS :]
        for n in range(len(sums)):
            chunk[n] += sums[n]
    return logits
