"""SRP-PHAT with onset weights, on the grid of `software` and with all its priors.

It has the same pairs, heights, refinement and wall penalty and, with `echoes`, the same first
images. It differs in its weights, which follow a rule, and in summing its frames linearly.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import soxr
from scipy import ndimage, signal, special

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room
from stochloc.golden.software.evidence import Correlator
from stochloc.golden.software.geometry import Geometry
from stochloc.golden.software.parameters import SAMPLE_RATE, Model

_FRAME, _HOP = 100, 25
_PHASES = 2 * np.pi * np.outer(np.arange(_FRAME), np.arange(1, _FRAME // 2 - 1)) / _FRAME
_BASIS = (np.hanning(_FRAME)[:, None] * np.exp(-1j * _PHASES)).astype(np.complex64).view(np.float32)
_ENVELOPE = np.array([(0.1, 0), (1, -0.9)], np.float32)
_STARTS = 200


@dataclass(frozen=True)
class Settings:
    """A bin has half its weight at `rise` times its envelope. Frames are `hop` samples apart. One
    is dropped once a talker has `explained` times chance in it, and with `notch` so are that
    talker's lags in every frame.
    """

    rise: float = 3.0
    hop: int = 500
    explained: float = 3.0
    notch: bool = False
    echoes: bool = True


#: What the benchmarks choose from, with hindsight.
CHOICES: dict[str, tuple[Any, ...]] = {
    "explained": (1.5, 3, 6),
    "notch": (False, True),
    "echoes": (False, True),
    "rise": (1.5, 3, 6),
    "hop": (250, 500),
}


class OnsetSrp:
    NAME = "SRP-PHAT with onsets"

    def __init__(self, room: Room) -> None:
        self._model = Model(knee=1000, damping=1)  # a linear correlation
        self._geometry = Geometry(room, self._model)

    def correlations(self, audio: Floats, rate: float, settings: Settings) -> Floats:
        """Of `audio` (samples, microphones), in units of chance: shape (pairs, lags, frames)."""
        audio = audio if rate == SAMPLE_RATE else soxr.resample(audio, rate, SAMPLE_RATE)
        whitened = np.array([_onsets(each, settings.rise) for each in audio.T])
        correlator = Correlator(self._geometry, self._model, settings.hop)
        sounds, powers, _ = correlator.frames(
            whitened[:, : len(audio) // settings.hop * settings.hop]
        )
        evidences = correlator.evidences(sounds)
        evidences *= np.sqrt(powers / (powers + self._model.damping))
        return evidences

    def locate(self, correlations: Floats, talkers: int, settings: Settings) -> Floats:
        """Positions, shape (talkers, 3). Each is found again without the others."""
        found: list[Floats] = []
        for _ in range(talkers):
            found.append(self._best(correlations, found, settings))
        for _ in range(talkers * (talkers > 1)):
            found = [*found[1:], self._best(correlations, found[1:], settings)]
        return np.array(found)

    def _best(self, correlations: Floats, others: list[Floats], settings: Settings) -> Floats:
        geometry, (pairs, lags, frames) = self._geometry, correlations.shape
        taken = geometry.rows_of(np.reshape(others, (-1, 3)))
        fits = correlations.reshape(-1, frames)[taken].sum(axis=1) / np.sqrt(pairs)
        summed = correlations @ np.all(fits < settings.explained, axis=0).astype(np.float32)
        for row in taken.ravel().tolist() if settings.notch else ():
            away = (np.arange(lags) - row % lags) / geometry.oversampling
            summed[row // lags] *= 1 - np.exp(-(away**2) / 4)
        points = geometry.points
        for level, share in enumerate((0.6, 0.2, 0)):
            widths = 2 * np.rint(geometry.spans * share).astype(int) + 1
            pooled = np.concatenate(list(map(ndimage.maximum_filter1d, summed, widths)))
            points = geometry.around(points, level) if level else points
            rows = geometry.rows_of(points) if level else geometry.rows
            powers = pooled[rows].sum(axis=1) * geometry.prior(points)
            points = points[np.argpartition(powers, -min(_STARTS, len(powers)))[-_STARTS:]]
        powers = pooled[geometry.rows_of(points)].sum(axis=1)
        if settings.echoes and not geometry.directions:
            rows, weights = geometry.echoes_of(points, np.zeros(6))
            powers = np.sum(pooled[rows] * weights, axis=1)
        return np.asarray(points[np.argmax(powers * geometry.prior(points))])


def _onsets(samples: Floats, rise: float) -> Floats:
    """Each bin's phase, weighted by how far it stands over its envelope of 3 ms before."""
    padded = np.diff(np.pad(samples.astype(np.float32), (1, _FRAME - _HOP), "reflect"))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME)[::_HOP]
    spectra = (np.ascontiguousarray(frames) @ _BASIS).view(np.complex64)
    sizes = np.abs(spectra)
    sizes += 0.01 * sizes.mean(axis=1, keepdims=True) + 1e-18
    past = np.vstack([np.tile(sizes.mean(axis=0), (32, 1)), sizes[:-2]])
    envelopes = signal.lfilter(*_ENVELOPE, past, axis=0)[30:]
    weights = special.expit(2.5 * np.log(sizes / envelopes / np.float32(rise)))
    parts, sound = (spectra * (weights / sizes)).view(np.float32) @ _BASIS.T, np.zeros_like(padded)
    for start in range(0, _FRAME, _HOP):
        sound[start:][: len(parts) * _HOP] += parts[:, start : start + _HOP].ravel()
    return sound
