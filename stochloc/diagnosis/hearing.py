"""Each pair's correlation, heard at the onsets of sounds, before the echoes arrive."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room

#: Correlations are tabulated at this many lags a second: one for every centimetre of path.
LAG_RATE = 32_000

# The rest are set by hand, for the sharpest peaks on the tuning rooms.
#: The band of speech that every design hears, in hertz.
_BAND = (100, 3800)
#: Below this, neighbours are in phase wherever the talker is.
_LOW_HERTZ = 300
#: The hop at which onsets are found, and the frames of their correlation and of the low phases.
_HOP_SECONDS, _FRAME_SECONDS, _PHASE_SECONDS = 0.004, 0.125, 0.064
#: The weights of the hops before, the nearest first, in a bin's past power.
_PAST = (0.4, 0.3, 0.15, 0.15)
#: A bin has half its weight when its power has risen this many times.
_RISE = 16.0
#: The share of a bin's mean power that its past never falls below, which keeps steady sound out.
_FLOOR = 0.002
#: The exponent of the phase transform, from 0 to 1. It raises bands with few onsets to the rest.
_PHAT_EXPONENT = 0.5


class Hearing:
    """Cross-spectra of the onsets, and of all the low frequencies, summed over blocks."""

    def __init__(self, room: Room, rate: float, channels: int) -> None:
        longest = room.distances(room.microphones).max() / room.sound_speed
        seconds = min(max(_FRAME_SECONDS, 3 * longest), 0.6)
        self._frame, self._rate = fft.next_fast_len(round(seconds * rate), real=True), rate
        self._hertz = fft.rfftfreq(self._frame, 1 / rate)
        self._cross = np.zeros((len(self._hertz), channels, channels), np.complex64)
        self._low = np.zeros((channels, channels))
        self.blocks = 0

    def add(self, block: Floats) -> None:
        """Take in a block, shape (samples, channels)."""
        samples = _onsets(block, self._rate)
        frames = np.zeros((len(samples), -(-samples.shape[1] // self._frame) * self._frame), "f4")
        frames[:, : samples.shape[1]] = samples
        spectra = fft.rfft(frames.reshape(len(frames), -1, self._frame)).transpose(2, 0, 1).copy()
        self._cross += spectra @ spectra.conj().swapaxes(1, 2)
        self._low += _phase_products(block, self._rate, _LOW_HERTZ).real.sum(axis=0)
        self.blocks += 1

    def correlations(self, channels: ArrayLike, reach: int) -> Floats:
        """From -1 to 1, shape (channels, channels, lags), for lags of -`reach` to `reach`.

        Entry [a, b] peaks at the lag by which channel a hears a sound after channel b.
        """
        chosen, size = np.asarray(channels), round(self._frame * LAG_RATE / self._rate)
        first, second = np.triu_indices(len(chosen), 1)
        spectra = self._normalised()[:, chosen[first], chosen[second]].T
        circular = fft.irfft(spectra, size, norm="forward") / 2
        table = np.zeros((len(chosen), len(chosen), 2 * reach + 1), np.float32)
        table[first, second] = circular.take(np.arange(-reach, reach + 1), axis=1, mode="wrap")
        table[second, first] = table[first, second, ::-1]
        return table

    def agreement(self) -> Floats:
        """The correlation of the low frequencies with no lag, shape (channels, channels)."""
        return np.asarray(self._low / (self._low.diagonal().max() + 1e-20))

    def _normalised(self) -> Floats:
        """The cross-spectra up to the top of the band, with unit energy in each channel."""
        low, high = _BAND
        cross = self._cross[self._hertz <= high].copy()
        cross[: np.searchsorted(self._hertz, low)] = 0
        band = np.ones(len(cross) // 12 + 1, np.float32)
        powers = np.convolve(np.einsum("fcc->f", cross).real, band, "same") + np.float32(1e-12)
        cross *= powers[:, None, None] ** -_PHAT_EXPONENT
        sizes = np.sqrt(np.einsum("fcc->c", cross).real) + np.float32(1e-12)
        return np.asarray(cross * (1 / np.outer(sizes, sizes)))


def purity(block: Floats, rate: float) -> Floats:
    """The coherence of the phases at nearly the worst frequency, shape (channels, channels).

    It is 1 only for one talker with no noise and no echo.
    """
    cross = _phase_products(block, rate, _BAND[1])
    return np.asarray(np.percentile(np.abs(cross) / (cross[:, :1, :1].real + 1e-20), 10, axis=0))


def _phase_products(block: Floats, rate: float, high: float) -> Floats:
    """Cross-spectra of the phases alone up to `high` hertz, with steady sound left out."""
    size = min(round(_PHASE_SECONDS * rate), len(block))
    frames = sliding_window_view(block.T.astype(np.float32), size, axis=1)[:, :: size // 2]
    hertz = fft.rfftfreq(size, 1 / rate)
    spectra = fft.rfft(frames * np.hanning(size).astype(np.float32)).transpose(2, 0, 1)
    spectra = spectra[(hertz >= _BAND[0]) & (hertz <= high)]
    sizes = np.abs(spectra) + 1e-20
    loudness = sizes.mean(axis=1, keepdims=True)
    weights = np.maximum(1 - 1.5 * loudness.min(axis=2, keepdims=True) / loudness, 0)
    phases = spectra * (weights / sizes)
    return np.asarray(phases @ phases.conj().swapaxes(1, 2))


def _onsets(block: Floats, rate: float) -> Floats:
    """`block` whitened, with each band kept only as it grows; shape (channels, samples)."""
    hop = round(_HOP_SECONDS * rate)
    samples = np.ascontiguousarray(block.T, np.float32) / np.float32(np.abs(block).max())
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop)) ** 2
    spectra = fft.rfft(sliding_window_view(samples, 2 * hop, axis=1)[:, ::hop] * window)
    power = spectra.real**2 + spectra.imag**2 + np.float32(1e-12)
    first = len(_PAST)
    past = sum(share * power[:, first - ago : -ago] for ago, share in enumerate(_PAST, 1))
    now, floor = power[:, first:], _FLOOR * power.mean(axis=1, keepdims=True)
    weights = 1 / (1 + (_RISE * (past + floor) / now) ** 2)
    frames = fft.irfft(spectra[:, first:] * (weights / np.sqrt(now))) * np.sqrt(window)
    return np.asarray(frames[:, :-1, hop:] + frames[:, 1:, :hop]).reshape(len(samples), -1)
