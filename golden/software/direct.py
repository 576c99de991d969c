"""Keeps the sound that came straight from a mouth, and drops echoes and steady noise.

Each bin of a short spectrum keeps its phase. Its size becomes a network's estimate of how well that
phase agrees with the direct path's, judged from how the bin stands above what went before.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..jit import vectorised
from .network import trained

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

_WINDOW = np.sin(np.pi * (np.arange(FRAME) + 0.5) / FRAME) ** 2
_PHASES = 2 * np.pi * np.outer(np.arange(FRAME), np.arange(1, BINS + 1)) / FRAME
# At this size, a matrix product is faster than an FFT.
_BASIS = (_WINDOW[:, None] * np.hstack([np.cos(_PHASES), np.sin(_PHASES)])).astype(np.float32)


def spectra(samples: Floats) -> Floats:
    """Of the first difference of `samples`: real and imaginary parts, shape (frames, 2, BINS)."""
    frames = np.lib.stride_tricks.sliding_window_view(np.diff(samples), FRAME)[::HOP]
    return np.asarray(np.ascontiguousarray(frames, np.float32) @ _BASIS).reshape(-1, 2, BINS)


class DirectSound:
    """One microphone, a block at a time. The output is 8 ms late."""

    def __init__(self) -> None:
        self._history: Floats | None = None
        self._envelopes = np.zeros((len(_KEPT), BINS), np.float32)
        self._tail = np.zeros(FRAME - HOP, np.float32)

    def run(self, samples: Floats) -> Floats:
        """Take a whole number of hops, and give as many samples."""
        phases, features = self.analyse(samples)
        # The square favours the few best bins, whose errors are least alike.
        gains = np.square(trained("gain").chances(features))
        frames = (phases * gains.reshape(-1, 1, BINS)).reshape(-1, 2 * BINS) @ _BASIS.T
        sound = np.concatenate([self._tail, np.zeros(len(samples), np.float32)])
        for start in range(0, FRAME, HOP):
            sound[start : start + len(samples)] += frames[:, start : start + HOP].ravel()
        self._tail = sound[len(samples) :]
        return sound[: len(samples)]

    def analyse(self, samples: Floats) -> tuple[Floats, Floats]:
        """The `spectra` at unit size, and their features, shape (FEATURES, frames x BINS)."""
        history = samples[HISTORY:0:-1] if self._history is None else self._history
        parts = spectra(np.concatenate([history, samples]))
        sizes = _sizes(parts)
        if self._history is None:
            # The start of a recording is no onset, so the envelopes come to it from later on.
            self._envelopes[:] = sizes.mean(axis=0)
            _follow(sizes[:_OPENING:-1].copy(), self._envelopes)
        self._history = samples[-HISTORY:]
        envelopes = _follow(sizes[: -2 * CONTEXT], self._envelopes)
        features = _features(np.log(sizes), np.log(envelopes, out=envelopes))
        now = slice(CONTEXT, -CONTEXT)
        return parts[now] / sizes[now, None], features.reshape(FEATURES, -1)


@vectorised
def _sizes(parts: Floats) -> Floats:
    sizes = np.empty((len(parts), BINS), np.float32)
    for frame in range(len(parts)):
        size, real, imaginary, total = sizes[frame], parts[frame, 0], parts[frame, 1], np.float32(0)
        for n in range(BINS):
            size[n] = np.sqrt(real[n] * real[n] + imaginary[n] * imaginary[n])
            total += size[n]
        for n in range(BINS):
            size[n] += np.float32(_LEAKAGE / BINS) * total + np.float32(1e-18)
    return sizes


@vectorised
def _follow(sizes: Floats, state: Floats) -> Floats:
    """The envelopes after each frame, shape (frames, envelopes, BINS). `state` moves on."""
    envelopes = np.empty((len(sizes), len(state), BINS), np.float32)
    slow, peak, floor = state[2], state[3], state[4]
    for frame in range(len(sizes)):
        size = sizes[frame]
        for kind in range(3):
            mean, kept = state[kind], _KEPT[kind]
            for n in range(BINS):
                mean[n] = size[n] + kept * (mean[n] - size[n])
        for n in range(BINS):
            peak[n] = max(peak[n] * _KEPT[3], size[n])
            # After digital silence, the floor would take minutes to come back.
            floor[n] = max(min(floor[n] * _KEPT[4], slow[n]), np.float32(0.003) * slow[n])
        for kind in range(len(state)):
            envelope, value = envelopes[frame, kind], state[kind]
            for n in range(BINS):
                envelope[n] = value[n]
    return envelopes


@vectorised
def _features(sizes: Floats, envelopes: Floats) -> Floats:
    """From logarithms. A bin's rise over each envelope; its steps to the frames around it; the
    rise of its neighbours and of its whole frame; its frequency; and its level in the frame.
    """
    features, widest = np.empty((FEATURES, len(envelopes), BINS), np.float32), _WIDEST_RATIO
    high, low = np.float32(widest), np.float32(-widest)
    for frame in range(len(envelopes)):
        size = sizes[frame + CONTEXT]
        for kind in range(8):
            other = envelopes[frame, kind] if kind < 5 else sizes[frame + (1, 3, 4)[kind - 5]]
            row = features[kind, frame]
            for n in range(BINS):
                row[n] = min(max(size[n] - other[n], low), high)
        rise, over_peak, around = features[1, frame], features[3, frame], features[8, frame]
        for n in range(BINS - 4):
            around[n + 2] = (rise[n] + rise[n + 1] + rise[n + 3] + rise[n + 4]) * np.float32(0.25)
        around[0], around[1], around[-2], around[-1] = rise[1], rise[2], rise[-3], rise[-2]
        risen = peaked = level = np.float32(0)
        for n in range(BINS):
            risen, peaked, level = risen + rise[n], peaked + over_peak[n], level + size[n]
        for n in range(BINS):
            features[9, frame, n], features[10, frame, n] = risen / BINS, peaked / BINS
            features[11, frame, n] = np.float32(n) / BINS
            features[12, frame, n] = size[n] - level / BINS
    return features
