"""Finds each talker's direct path in the recording, near where its position puts it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import fft

from stochloc.golden.arrays import Complexes, Floats, Ints
from stochloc.golden.room import Room

from .geometry import coherence_left, path_gaps, phasors
from .hermitian import adjoint, weighted_covariances
from .layout import Layout
from .spectra import TINY, blur, shares

# All are set by hand, for positions from a tape measure or from `locate`.
#: The moves that are tried on a position, in metres: up to 16 cm across, and 8 cm up or down.
_MOVES = (np.indices((9, 9, 3)).reshape(3, -1).T - (4, 4, 1)) * (0.04, 0.04, 0.08)
#: A move of 10 cm must raise the correlation by 3% of its peak.
_MOVE_COSTS = 3.0 * np.sum(_MOVES**2, axis=1)
#: Lags are read to an eighth of a sample, which is 3 mm.
_OVERSAMPLING = 8
#: An array is spread by the share of its coherence that so many metres of error would lose. Below
#: the least, its direct sound is not worth the time.
_POSITION_ERROR, _LEAST_SPREAD = 0.02, 0.05


class DirectPaths:
    """The phase differences of every pair of microphones, read as GCC-PHAT reads them."""

    def __init__(self, spectra: Complexes, frequencies: Floats, room: Room) -> None:
        self._room, self._frequencies = room, frequencies
        self._pairs = np.triu_indices(spectra.shape[1], 1)
        self._phases = spectra * (1 / (np.abs(spectra) + TINY))
        self._lags = 2 * (len(frequencies) - 1) * _OVERSAMPLING
        self._lag_rate = 2 * frequencies[-1] * _OVERSAMPLING

    def polarities(self, positions: Floats) -> Floats:
        """Each microphone's sign: -1 if it is wired the other way from the first.

        That turns its correlation peaks into troughs.
        """
        crossed = (self._phases @ adjoint(self._phases))[:, None, *self._pairs]
        heights, _ = self._correlate(crossed, positions, error=0.01, top_hz=2000)
        votes = np.zeros((len(self._room.microphones),) * 2)
        votes[self._pairs] = np.sum(heights.max(axis=1) + heights.min(axis=1), axis=0)
        agreement = np.linalg.eigh(votes + votes.T)[1][:, -1]
        return np.where(agreement * agreement[0] < 0, -1, 1).astype(np.float32)

    def follow(self, layout: Layout, masks: Floats) -> tuple[Layout, Floats]:
        """Better positions, and each talker's delay at each pair: shape (talkers, pairs).

        `masks` (bins, talkers, frames) roughly say where each talker is heard.
        """
        positions, signs = layout.positions, np.outer(layout.signs, layout.signs)
        crossed = (weighted_covariances(masks, self._phases) * signs)[..., *self._pairs]
        heights, _ = self._correlate(crossed, positions, error=0.03, top_hz=4000)
        scores = heights.sum(axis=2)
        moved = positions + _MOVES[_best_move(scores[..., None])[:, 0]]
        # A silent talker's mask holds only scraps of its neighbour, which draw it there.
        drawn = path_gaps(self._room, moved) < 0.6 * path_gaps(self._room, positions)
        peaks = scores.max(axis=1)
        stays = np.any(drawn & (peaks[:, None] < peaks), axis=1)
        moved[stays] = positions[stays]

        # Far-apart microphones need their delay to within a sample, so each pair finds its own.
        heights, lags = self._correlate(crossed, positions, error=0.0, top_hz=4000)
        choice = _best_move(heights)
        choice[stays] = _MOVE_COSTS.argmin()
        delays = np.take_along_axis(lags, choice[:, None], axis=1)[:, 0] / self._lag_rate
        return replace(layout, positions=moved), delays

    def direct_shares(self, layout: Layout, delays: Floats) -> Floats | float:
        """A weight for each talker in each frame from its direct sound: (1, talkers, frames)."""
        # Of close pairs the covariances already say all this, and say it better.
        kept = coherence_left(self._room, layout.positions, self._frequencies[::8], _POSITION_ERROR)
        if (spread := 1 - float(kept[..., *self._pairs].mean())) < _LEAST_SPREAD:
            return 1.0
        phases = self._phases * layout.signs[:, None]
        steering = phasors(2 * np.pi * delays.T[..., None] * self._frequencies)
        pairs = zip(steering, *self._pairs, strict=True)
        response = np.sum([each @ (phases[:, a] * phases[:, b].conj()) for each, a, b in pairs], 0)
        heard = np.maximum(blur(blur(response.real, 1, 0.3), 1, 0.3), 0)
        return np.asarray(shares((heard + 0.1 * heard.mean())[None]) ** (2 * spread))

    def _correlate(
        self, crossed: Complexes, positions: Floats, *, error: float, top_hz: float
    ) -> tuple[Floats, Ints]:
        """The correlation at each move's lag, and those lags: both (talkers, moves, pairs).

        `crossed` (bins, talkers or 1, pairs) is smoothed by `error` metres, and above `top_hz`.
        """
        first, second = self._pairs
        kept = coherence_left(self._room, positions, self._frequencies, error)[..., first, second]
        taper = np.exp(-0.5 * (self._frequencies / top_hz) ** 2, dtype=np.float32)
        smoothed = (crossed * kept * taper[:, None, None]).transpose(1, 2, 0)
        correlations = fft.irfft(smoothed, self._lags)
        seconds = self._room.distances(positions[:, None] + _MOVES) / self._room.sound_speed
        lags = np.rint((seconds[..., first] - seconds[..., second]) * self._lag_rate).astype(int)
        return np.take_along_axis(correlations, lags.mT % self._lags, axis=2).mT, lags


def _best_move(heights: Floats) -> Ints:
    """The best move, net of its cost, along axis 1 of `heights` (talkers, moves, n)."""
    costs = np.abs(heights).max(axis=1, keepdims=True) * _MOVE_COSTS[:, None]
    return np.asarray(np.argmax(heights - costs, axis=1))
