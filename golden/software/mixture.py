"""Explains a few seconds of evidence as sources and clutter, one source at a time.

In frame t, a place x has the log odds u(t, x) = Σ gain × evidence − bias, over its rows. Beside
the sources k that are already found, it gains

    Σ_t weight(t) × softplus(u(t, x) − bar(t)) ÷ (1 + rivalry × softplus(max_k u(t, k)))

where bar(t) = softplus(margin + log Σ_k exp u(t, k)).
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..results import MAX_TALKERS
from .geometry import LATTICE, Geometry
from .kernels import gains, highest, hinge, step_gains, totals, weighted_totals
from .parameters import Model

# The search's breadth was set by hand: a broader one is slower, and finds little more.
#: So many cells of the grid are refined, divided among the pairs; or so many directions.
_STARTS, _DIRECTION_STARTS = 1000, 8
#: Of each lattice, so many points are scored with their echoes; and so many are refined again.
_OF_EACH, _FINALISTS = 2, 4
#: A cell takes the highest evidence within this share of its span of lags. That lifts chance
#: too, and the second share of the lift is taken back.
_POOL, _LIFT = 0.4, 0.5
#: Sources are sought until one has under this share of the first's gain, or thrice that if it
#: has the second share of the one before, and so has reached the level of clutter.
_LEAST_SHARE, _LEVEL = 0.02, 0.6
#: So many first sources are found again after each, with more explained.
_REVISED = 3
#: A source with under this share of another's gain takes nothing from it.
RIVAL = 0.12
#: Frames are far from independent, so places are weighed at this temperature, times the best
#: gain to this power. Those within one cube of the third size, in metres, count once.
_TEMPERATURE, _TEMPERATURE_POWER, _CUBE = 0.2, 0.7, 0.1
_DRAWS = 32
_PEAK_SAMPLES = 5


class Source(NamedTuple):
    """A `point`, the sum of its evidences in each frame, and its `gain` when it was found."""

    point: Floats
    fits: Floats
    gain: float


class Mixture:
    """The grid is too coarse to hit a peak, so each cell takes the highest evidence near its lags.

    The best cells are refined twice, and only then scored with their echoes.
    """

    def __init__(self, geometry: Geometry, model: Model, evidences: Floats, powers: Floats) -> None:
        """It scales the `evidences`, shape (pairs, lags, frames), where they lie."""
        self._geometry, self._model = geometry, model
        scales = np.where(geometry.close, model.close_gain, 1) / np.sqrt(len(geometry.pairs))
        evidences *= (model.gain * scales).astype(np.float32)[:, None, None]
        self._fine = evidences.reshape(-1, evidences.shape[-1])
        self._middle = _pooled(evidences, geometry.spans * _POOL / 3)
        self.grid = totals(_pooled(evidences, geometry.spans * _POOL), geometry.rows)
        self.weights = powers / (powers + model.damping)
        self._starts = _DIRECTION_STARTS if geometry.directions else _STARTS // len(scales)
        self._tried: list[tuple[Floats, Floats, Floats]] = []
        self._shifts: Floats | None = None

    def sources(self, shifts: Floats | None, least: int = 0) -> list[Source]:
        """At `least` so many, and then more until they are faint. The last may be clutter.

        The walls are taken to be `shifts` from where the room has them, or with None to be absent.
        """
        self._shifts, self._tried, found = shifts, [], list[Source]()
        while len(found) < MAX_TALKERS + 2:
            found.append(new := self._best(found, search=True))
            share = new.gain / (max(each.gain for each in found) + 1e-9)
            if len(found) <= _REVISED and share > RIVAL:
                for n in range(len(found) - 1):
                    others = found[:n] + found[n + 1 :]
                    found[n] = self._best(others, search=self._geometry.directions)
            level = len(found) > _REVISED and new.gain > _LEVEL * found[-2].gain
            if len(found) >= least and (share < _LEAST_SHARE * (1 + 2 * level) or new.gain < 1):
                break
        return found

    def cloud(self, others: Sequence[Source], around: Source) -> Floats:
        """Evenly spaced draws from where a source may be, beside the `others`: shape (draws, 3).

        No place counts for more than the source `around` which they lie.
        """
        terms = self._terms(others)
        points, scores = self._scored(terms)
        own = float(
            gains(around.fits[None], *terms)[0] * self._geometry.prior(around.point[None])[0]
        )
        keep = (scores > own / 4) & (scores < own)
        points, scores = np.vstack([around.point, points[keep]]), np.append(own, scores[keep])
        order = np.argsort(-scores, kind="stable")
        cubes = np.rint((points[order] - around.point) / _CUBE) @ (1, 1e3, 1e6)
        best = order[np.unique(cubes, return_index=True)[1]]
        temperature = _TEMPERATURE * own**_TEMPERATURE_POWER + 1e-9
        sums = np.cumsum(np.exp((scores[best] - own) / temperature))
        draws = np.searchsorted(sums, (np.arange(_DRAWS) + 0.5) / _DRAWS * sums[-1])
        return np.asarray(points[best[draws]])

    def frame_gains(self, source: Source, others: Sequence[Source]) -> Floats:
        """What `source` gains in each frame, beside the `others`."""
        bars, weights = self._terms(others)
        return weights * hinge(source.fits - bars)

    def supports_at(self, points: Floats, others: Sequence[Source]) -> Floats:
        """The same for any `points`, with no prior: shape (points, frames)."""
        bars, weights = self._terms(others)
        return weights * hinge(self._fits(points, self._shifts) - bars)

    def step_gains(self, others: Sequence[Source], steps: Ints, count: int) -> Floats:
        """What the grid gains in `count` sets of frames: shape (count, points).

        `steps` says which set each frame is in.
        """
        return step_gains(self._by_frame, *self._terms(others), steps, count)

    @cached_property
    def _by_frame(self) -> Floats:
        return np.ascontiguousarray(self.grid.T)

    def pair_evidences(self, source: Source) -> Floats:
        """Those of its direct paths: shape (pairs, frames)."""
        return np.asarray(self._fine[self._geometry.rows_of(source.point[None])[0]])

    def gains_alone(self, points: Floats, shifts: Floats | None) -> Floats:
        """What each of `points` gains with nobody else there. Each may have its own `shifts`."""
        return gains(self._fits(points, shifts), *self._terms(())) * self._geometry.prior(points)

    def settled(self, point: Floats, shifts: Floats) -> tuple[float, Floats]:
        """The most that a place within a few centimetres of `point` gains alone, and that place."""
        near = np.vstack([self._geometry.around(point[None], level) for level in (2, 3)])
        best = (scores := self.gains_alone(near, shifts)).argmax()
        return float(scores[best]), near[best]

    def echo_evidence(self, source: Source, shifts: Floats) -> tuple[float, float]:
        """What the echoes of `source` hold, apart from its direct peaks, and what they should."""
        geometry = self._geometry
        [rows], [weights] = geometry.echoes_of(source.point[None], shifts)
        lags_apart = np.abs(rows.astype(int) - rows[rows // (2 * geometry.reach + 1)])
        weights = weights / weights[0] * (lags_apart > _PEAK_SAMPLES * geometry.oversampling)
        own = self.frame_gains(source, ())
        peak = np.mean(self.pair_evidences(source) @ own)
        return float(weights @ self._fine[rows] @ own), float(weights @ weights * peak)

    def _terms(self, others: Sequence[Source]) -> tuple[Floats, Floats]:
        """Each frame's bar, with the bias, and its weight."""
        model = self._model
        if not others:
            return np.full_like(self.weights, model.bias), self.weights
        odds = np.array([each.fits for each in others]) - model.bias
        most = odds.max(axis=0)
        bars = np.logaddexp(0, model.margin + most + np.log(np.exp(odds - most).sum(axis=0)))
        return bars + model.bias, self.weights / (1 + model.rivalry * np.logaddexp(0, most))

    def _best(self, others: Sequence[Source], *, search: bool) -> Source:
        """Among the places tried so far and, with `search`, the most promising of the grid."""
        geometry, terms = self._geometry, self._terms(others)
        if search:
            scores = gains(self.grid, *terms) * geometry.priors
            near = geometry.around(geometry.points[_top(scores, self._starts)], 1)
            scores = gains(totals(self._middle, geometry.rows_of(near)), *terms)
            near = geometry.around(near[_top(scores * geometry.prior(near), self._starts)], 2)
            scores = gains(totals(self._fine, geometry.rows_of(near)), *terms)
            order = scores.reshape(-1, len(LATTICE)).argsort(axis=1)[:, -_OF_EACH:]
            self._try(near[(order + len(LATTICE) * np.arange(len(order))[:, None]).ravel()])
        points, scores = self._scored(terms)
        near, fits, priors = self._try(geometry.around(points[_top(scores, _FINALISTS)], 2))
        top = near[np.argmax(gains(fits, *terms) * priors), None]
        near, fits, priors = self._try(np.vstack([geometry.around(top, n) for n in (1, 2, 3)]))
        best = (scores := gains(fits, *terms) * priors).argmax()
        return Source(near[best], fits[best], float(scores[best]))

    def _scored(self, terms: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        """The places tried so far, and what each would gain."""
        scores = [gains(fits, *terms) * priors for _, fits, priors in self._tried]
        return np.concatenate([points for points, _, _ in self._tried]), np.concatenate(scores)

    def _try(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        self._tried.append((points, self._fits(points, self._shifts), self._geometry.prior(points)))
        return self._tried[-1]

    def _fits(self, points: Floats, shifts: Floats | None) -> Floats:
        if shifts is None:
            return totals(self._fine, self._geometry.rows_of(points))
        return weighted_totals(self._fine, *self._geometry.echoes_of(points, shifts))


def _pooled(evidences: Floats, spans: Floats) -> Floats:
    pooled = evidences
    if np.any(spans >= 0.5):
        pooled = highest(evidences, np.rint(spans).astype(int))
        lifts = (_LIFT * (spans >= 0.5)).astype(np.float32)[:, None, None]
        pooled -= lifts * pooled[:, ::8].mean(axis=1, keepdims=True)
    return pooled.reshape(-1, evidences.shape[-1])


def _top(values: Floats, count: int) -> Ints:
    return np.argpartition(values, -min(count, len(values)))[-count:]
