"""Cancels what the device itself plays, from the channels that hold it.

    playback ─► a curve ─► a filter in each bin ─► the echo at each microphone

That is a Hammerstein model: the curve is the loudspeaker's distortion, and the filters are the
delay and the room. They are fitted in turn, by least squares, to the last seconds of playback. Each
point counts by the inverse of the power left in it, so a person who talks at the same time teaches
them nothing. The echo is only subtracted, so the person's delays stay as they were.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stochloc.golden.arrays import Complexes, Floats

from .geometry import phasors
from .hermitian import adjoint
from .spectra import Stft, blur, groups, power

# All are set by hand, for the person's SDR beside a loudspeaker 15 dB louder.
#: A long window holds most of a room's response in a few taps.
_WINDOW_SECONDS = 0.256
#: The delay and the room's response together.
_ECHO_SECONDS = 0.55
#: A window is four hops long, so a frame's echo also comes from the playback's next frame.
_HOPS, _EARLY_FRAMES = 4, 1
#: The curve's corners, as shares of the playback's peak. Most samples lie near zero.
_EVEN = np.linspace(-1, 1, 32)
_KNOTS = np.sign(_EVEN) * np.abs(_EVEN) ** 1.6
#: The curve has few unknowns, so it is fitted on one bin in so many.
_CURVE_STRIDE = 8
#: More would cost time, and hold on to a room that has changed.
_MEMORY_SECONDS = 15.0
#: Live sound waits this long, once, since less is too little to learn from.
_FIRST_SECONDS = 3.0
#: The model is fitted again once this share of what is remembered is new.
_REFIT_SHARE = 0.15
_ITERATIONS = 4
#: The least power that is taken to be left in a point, as a share of its bin's mean.
_FLOOR = 0.1
#: Diagonal loading, as a share of the mean.
_LOADING = 1e-4
#: Playback is idle under this share of the microphones' amplitude.
_IDLE = 0.01
#: The share of an echo's power that may be left, and of that the share that is spread.
_RESIDUAL_ECHO, _SPREAD = 0.01, 0.1
#: For locating, a point must stand this many times above that, and its frame above it too. The
#: others get the level at this rank among their bin's.
_MARGIN, _FLOOR_RANK = 4.0, 0.12
_SCATTER_SECONDS = 0.032


def cancelled(
    chunks: Iterator[Floats], playback: int, rate: float, *, live: bool
) -> Iterator[Floats]:
    """The microphones in `chunks`, less the echo of the last `playback` channels.

    One more channel holds the echo that microphone 1 had.
    They pass at once until something is played. Then `live` sound is held back by three seconds,
    and after that by half a second. Any other is learnt from before it is cancelled.
    """
    for chunk in chunks:
        microphones = chunk.shape[1] - playback
        if _plays(chunk, microphones):
            yield from _cancelling(chain([chunk], chunks), microphones, rate, live)
            return
        yield np.pad(chunk[:, :microphones], ((0, 0), (0, 1)))


def _plays(audio: Floats, microphones: int) -> bool:
    levels = audio.std(axis=0)
    return bool(levels[microphones:].max() > _IDLE * levels[:microphones].max())


def _cancelling(
    chunks: Iterator[Floats], microphones: int, rate: float, live: bool
) -> Iterator[Floats]:
    echo, memory = _Echo(microphones, rate), round(_MEMORY_SECONDS * rate)
    hop = echo.stft.hop
    before, after = (echo.taps + _HOPS) * hop, (_HOPS - 1 + _EARLY_FRAMES) * hop
    remembered: list[Floats] = []
    fresh = 0
    seconds = (_FIRST_SECONDS, _WINDOW_SECONDS) if live else (_MEMORY_SECONDS,) * 2
    first, later = (round(each * rate / hop) * hop for each in seconds)
    for audio, length in _steps(chunks, chain([first], repeat(later)), before, after):
        heard = audio[before : before + length, :microphones]
        if not _plays(audio, microphones):
            yield np.pad(heard, ((0, 0), (0, 1)))
            continue
        known = np.concatenate([*remembered, audio[before:]])[-memory - after :]
        remembered, fresh = [known[: len(known) - len(audio) + before + length]], fresh + length
        if fresh > _REFIT_SHARE * len(known):
            echo.fit(known)
            fresh = 0
        predicted = echo.predict(audio[:, microphones:])[before : before + length]
        yield np.hstack([heard - predicted, predicted[:, :1]])


def residue(echo: Floats, stft: Stft) -> Floats:
    """The most power that may be left of a cancelled `echo`, shape (bins, 1, frames)."""
    powers = power(stft(echo[None]))
    for _ in range(2):
        powers = blur(blur(powers, 0, 1 / 3), 2, 1 / 3)
    # Distortion spreads it over the bins, and the filters' errors over their window.
    reach = round(_WINDOW_SECONDS * stft.rate / stft.hop)
    sums = np.pad(powers, ((0, 0), (0, 0), (reach + 1, reach))).cumsum(axis=2, dtype=float)
    lately = ((sums[..., 2 * reach + 1 :] - sums[..., : -2 * reach - 1]) / reach).astype(np.float32)
    return np.asarray(_RESIDUAL_ECHO * (powers + _SPREAD * (powers.mean(axis=0) + lately)))


def scattered(chunk: Floats, rate: float) -> Floats:
    """The microphones in a chunk from `cancelled`, for locating.

    What is left of an echo is faint, but still comes from the loudspeaker. So each point that may
    be no more than that is replaced by steady noise, which comes from nowhere.
    """
    left, echo = chunk[:, :-1], chunk[:, -1:]
    if not (scale := np.abs(echo).max()):
        return left
    stft = Stft(_SCATTER_SECONDS, rate)
    spectra, echoes = stft(left.T / scale), residue(echo[:, 0] / scale, stft)
    powers = blur(blur(power(spectra), 0, 0.25), 2, 0.25)
    heard = powers.mean(axis=1, keepdims=True)
    spent = (heard < _MARGIN * echoes) | (heard.sum(axis=0) < echoes.sum(axis=0))
    floor = np.quantile(powers, _FLOOR_RANK, axis=2, keepdims=True)
    rng = np.random.default_rng(np.float64(scale).view(np.uint64))
    # Frames of random phase add up in power, not in amplitude.
    noise = np.sqrt(_HOPS * floor) * phasors(rng.uniform(0, 2 * np.pi, spectra.shape))
    spectra = np.where(spent, noise, spectra)
    return np.asarray(scale * stft.inverse(spectra, len(left)).T, float)


def _steps(
    chunks: Iterator[Floats], steps: Iterator[int], before: int, after: int
) -> Iterator[tuple[Floats, int]]:
    """The samples of each step with those `before` and `after` it, and its length."""
    first, step = next(chunks), next(steps)
    held: list[Floats] = [np.zeros((before, first.shape[1]))]
    count = before
    for chunk in chain([first], chunks):
        held.append(chunk)
        count += len(chunk)
        while count >= before + step + after:
            audio = np.concatenate(held)
            yield audio[: before + step + after], step
            held, count, step = [audio[step:]], count - step, next(steps)
    yield np.concatenate(held), count - before


class _Echo:
    """The model. Signals are scaled so that the microphones and the playback each peak at 1."""

    def __init__(self, microphones: int, rate: float) -> None:
        self._microphones, self.stft = microphones, Stft(_WINDOW_SECONDS, rate)
        self.taps = _EARLY_FRAMES + math.ceil(_ECHO_SECONDS * rate / self.stft.hop)
        self._peaks = 1.0, 1.0
        self._bends: Floats = np.zeros((0, len(_KNOTS)))
        self._filters: Complexes = np.zeros(0, np.complex64)

    def predict(self, played: Floats) -> Floats:
        """The echo (samples, microphones) of `played` (samples, channels)."""
        spectra = self._filtered(self._filters, self.stft(self._bent(played.T / self._peaks[1])))
        return np.asarray(self._peaks[0] * self.stft.inverse(spectra, len(played)).T, float)

    def fit(self, audio: Floats) -> None:
        """To `audio`, which has the microphones' channels and then the playback's."""
        heard, played = np.split(audio.T, [self._microphones])
        heard = heard - heard.mean(axis=1, keepdims=True)
        self._peaks = float(np.abs(heard).max()) or 1, float(np.abs(played).max()) or 1
        left = spectra = self.stft(heard / self._peaks[0])
        played = played / self._peaks[1]
        self._bends = np.zeros((len(played), len(_KNOTS)))
        hats = (np.interp(x, _KNOTS, hat) for x in played for hat in np.eye(len(_KNOTS)))
        some = slice(1, None, _CURVE_STRIDE)
        corners = np.concatenate([self.stft(hat[None], bins=some) for hat in hats], axis=1)
        for remaining in reversed(range(_ITERATIONS)):
            sources = self.stft(self._bent(played))
            self._filters = self._solve(sources, spectra, _weights(left))
            if remaining:
                left = spectra - self._filtered(self._filters, sources)
                self._bends += self._bending(
                    self._filters[some], corners, left[some], _weights(left)[some]
                )

    def _bent(self, played: Floats) -> Floats:
        pairs = zip(played, self._bends, strict=True)
        return np.array([x + np.interp(x, _KNOTS, bend) for x, bend in pairs])

    def _past(self, sources: Complexes) -> Complexes:
        """Each frame's sources, shape (bins, channels, taps, frames)."""
        padded = np.pad(sources, ((0, 0), (0, 0), (self.taps - 1 - _EARLY_FRAMES, _EARLY_FRAMES)))
        return sliding_window_view(padded, sources.shape[2], axis=2)

    def _filtered(self, filters: Complexes, sources: Complexes) -> Complexes:
        past, (bins, microphones, size) = self._past(sources), filters.shape
        echo = np.empty((bins, microphones, sources.shape[2]), np.complex64)
        for group in groups(bins, past[0].size):
            echo[group] = filters[group] @ past[group].reshape(-1, size, sources.shape[2])
        return echo

    def _solve(self, sources: Complexes, spectra: Complexes, weights: Floats) -> Complexes:
        """The filters, shape (bins, microphones, channels × taps)."""
        past, size = self._past(sources), sources.shape[1] * self.taps
        filters = np.empty((*spectra.shape[:2], size), np.complex64)
        for group in groups(len(past), past[0].size):
            stacked = past[group].reshape(-1, size, spectra.shape[2])
            weighted = adjoint(stacked * weights[group])
            moments = stacked @ weighted
            diagonal = np.einsum("bii->bi", moments)
            diagonal += _LOADING * diagonal.mean(axis=1, keepdims=True) + 1
            filters[group] = np.linalg.solve(moments.mT, (spectra[group] @ weighted).mT).mT
        return filters

    def _bending(
        self, filters: Complexes, corners: Complexes, left: Complexes, weights: Floats
    ) -> Floats:
        """The move of each corner that best explains what is `left` at microphone 1."""
        bins, _, frames = left.shape
        past = self._past(corners).reshape(bins, *self._bends.shape, self.taps, frames)
        echoes = (filters[:, 0].reshape(bins, -1, 1, 1, self.taps) @ past).reshape(bins, -1, frames)
        moments = (
            (echoes * weights) @ adjoint(np.concatenate([echoes, left[:, :1]], axis=1))
        ).real.sum(axis=0, dtype=float)
        loading = _LOADING * moments.diagonal() + 1
        return np.linalg.solve(moments[:, :-1] + np.diag(loading), moments[:, -1]).reshape(
            self._bends.shape
        )


def _weights(left: Complexes) -> Floats:
    powers = blur(power(left).mean(axis=1, keepdims=True), 0, 0.25)
    weights = 1 / (powers + _FLOOR * powers.mean(axis=2, keepdims=True) + 1e-9)
    # The last frames are cut short, while their echoes are not.
    weights[..., -_HOPS - _EARLY_FRAMES :] = 0
    return np.asarray(weights)
