"""Short-time spectra in single precision, laid out (bins, channels, frames) for batched algebra."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft

from stochloc.golden.arrays import Complexes, Floats, Ints

#: Keeps a quotient finite in digital silence. Signals are scaled to about unit power.
TINY = 1e-12
#: Work is done in groups of about this many numbers, which stay in the processor's cache.
CACHED_NUMBERS = 1 << 17
_ALL = slice(None)
_OVERLAP = 4
#: A narrowed transform reaches a little past its top, where the bins leak into each other.
_HEADROOM = 1.06


class Stft:
    """A Hann window of about `seconds`, hopped by a quarter of its length.

    Matches `scipy.signal.ShortTimeFFT`, which transforms a frame at a time and takes longer to
    import than a short recording takes to separate. Here SciPy transforms all frames at once.
    """

    def __init__(self, seconds: float, rate: float) -> None:
        self.rate = rate
        self.hop: int = fft.next_fast_len(round(seconds * rate / _OVERLAP), real=True)
        self.size = _OVERLAP * self.hop
        self.frequencies: Floats = fft.rfftfreq(self.size, 1 / rate)

    @cached_property
    def window(self) -> Floats:
        return np.hanning(self.size + 1)[:-1].astype(np.float32)

    def narrowed(self, top: float) -> Stft:
        """The same frames at a lower rate, which holds the bins to just over `top` hertz."""
        share = min(1, _HEADROOM * top / self.frequencies[-1])
        hop = fft.next_fast_len(math.ceil(share * self.hop), real=True)
        return Stft(self.size / self.rate, self.rate * hop / self.hop)

    def times(self, samples: int) -> Floats:
        """The middle of each frame of a signal that long, in seconds."""
        frames = np.arange(-(-samples // self.hop) + _OVERLAP - 1)
        return (frames + 1 - _OVERLAP / 2) * self.hop / self.rate

    def __call__(
        self, signals: Floats, frames: Ints | None = None, bins: slice = _ALL
    ) -> Complexes:
        """From (channels, samples) to (bins, channels, frames): all, or only those given."""
        if frames is None:
            frames = np.arange(len(self.times(signals.shape[1])))
        spectra = np.empty((len(self.frequencies[bins]), len(signals), len(frames)), np.complex64)
        # Only the frames at the ends need padding, so that is done for each group apart.
        for group in groups(len(frames), len(signals) * self.size):
            starts = frames[group] * self.hop - (self.size - self.hop)
            first, stop = starts.min(), starts.max() + self.size
            part = signals[:, max(first, 0) : stop]
            if part.shape[1] < stop - first:
                part = np.pad(part, ((0, 0), (max(-first, 0), max(stop - signals.shape[1], 0))))
            windows = sliding_window_view(part, self.size, axis=1)[:, starts - first]
            windowed = np.multiply(windows, self.window, dtype=np.float32)
            spectra[..., group] = fft.rfft(windowed)[..., bins].transpose(2, 0, 1)
        return spectra

    def inverse(self, spectra: Complexes, samples: int | None = None) -> Floats:
        """From (bins, channels, frames) back to (channels, samples), by default in whole hops."""
        _, channels, count = spectra.shape
        window = self.window * (self.hop / np.sum(self.window**2))
        summed = np.zeros((channels, count + _OVERLAP - 1, self.hop), np.float32)
        for group in groups(count, channels * self.size):
            frames = fft.irfft(spectra[..., group].transpose(1, 2, 0))
            frames *= window
            for k, part in enumerate(np.split(frames, _OVERLAP, axis=2)):
                summed[:, group.start + k : group.stop + k] += part
        return summed[:, _OVERLAP - 1 : count].reshape(channels, -1)[:, :samples]


def groups(count: int, numbers: int) -> Iterator[slice]:
    """`count` items of that many `numbers` each, in groups of `CACHED_NUMBERS`."""
    size = 1 + CACHED_NUMBERS // numbers
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def power(spectra: Complexes) -> Floats:
    magnitudes = np.abs(spectra)
    magnitudes *= magnitudes
    return np.asarray(magnitudes)


def shares(weights: Floats) -> Floats:
    """`weights` (bins, talkers, frames), scaled to sum to one over the talkers."""
    lifted = weights + 1e-30
    lifted /= lifted.sum(axis=1, keepdims=True)
    return lifted


def owners(voices: Complexes) -> Floats:
    """Each voice's share of the power around each point."""
    return shares(blur(blur(power(voices), 0, 0.2), 2, 0.2))


def blur(values: Floats, axis: int, side: float) -> Floats:
    """Smooth along `axis` with the taps (side, 1 - 2 side, side)."""
    blurred, spill = values * (1 - 2 * side), np.moveaxis(values * side, axis, 0)
    along = np.moveaxis(blurred, axis, 0)
    along[1:] += spill[:-1]
    along[:-1] += spill[1:]
    return blurred


def runs(flags: ArrayLike, bridged: int = 0) -> list[tuple[int, int]]:
    """The start and stop of each run of true `flags`, across gaps of up to `bridged`."""
    at = np.flatnonzero(flags)
    groups = np.split(at, np.flatnonzero(np.diff(at) > bridged + 1) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if group.size]
