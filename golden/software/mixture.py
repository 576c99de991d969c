"""Explains a few seconds of evidence as sources and clutter, one source at a time.

In column t, a place x has the log odds u(t, x) = Σ gain × evidence − bias, over its rows. Beside
the sources k that are already found, it gains

    Σ_t weight(t) × softplus(u(t, x) − bar(t)) ÷ (1 + rivalry × exp(max_k u(t, k)))

where bar(t) = softplus(margin + log Σ_k exp u(t, k)).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .evidence import Columns
from .geometry import LATTICE, Geometry
from .kernels import gains, highest, hinge, supports, totals, weighted_totals
from .parameters import Model

#: Of each lattice, so many points are scored with their echoes; and so many are refined again.
_OF_EACH, _FINALISTS = 2, 5
_DIRECTION_STARTS = 8
_PEAK_SAMPLES = 5
#: Taking the highest of several lags lifts chance too. This share of the lift is taken back.
_LIFT = 0.5
#: A source with this share of the gain of the one before has reached the level of clutter.
_LEVEL = 0.6
_LEAST_SOURCES = 3
#: A source with under this share of another's gain takes nothing from it.
RIVAL = 0.12


class Source(NamedTuple):
    """A `point`, the sum of its evidences in each column, and its `gain` when it was found."""

    point: Floats
    fits: Floats
    gain: float


class Mixture:
    """The grid is too coarse to hit a peak, so each cell takes the highest evidence near its lags.

    The best cells are refined twice, and only then scored with their echoes.
    """

    def __init__(self, geometry: Geometry, model: Model, columns: Columns) -> None:
        self._geometry, self._model = geometry, model
        scales = np.where(geometry.close, model.close_gain, 1) / np.sqrt(len(geometry.pairs))
        evidences = columns.evidences * (model.gain * scales).astype(np.float32)[:, None, None]
        self._fine = evidences.reshape(-1, evidences.shape[-1])
        self._middle = self._pooled(evidences, geometry.spans * model.pool / 3)
        self.grid = totals(self._pooled(evidences, geometry.spans * model.pool), geometry.rows)
        self.weights = columns.powers / (columns.powers + model.damping)
        self._starts = _DIRECTION_STARTS if geometry.directions else model.starts // len(scales)
        self._tried: list[tuple[Floats, Floats]] = []
        self._shifts: Floats | None = None

    def sources(self, shifts: Floats | None, least: int = 0) -> list[Source]:
        """At `least` so many, and then more until they are faint. The last may be clutter.

        The walls are taken to be `shifts` from where the room has them, or with None to be absent.
        """
        self._shifts, self._tried = shifts, []
        model, found = self._model, list[Source]()
        while len(found) < max(model.most_sources, least):
            found.append(new := self._best(found, search=True))
            share = new.gain / (max(each.gain for each in found) + 1e-9)
            # The first ones were found with too little explained, and can lie between talkers.
            if len(found) <= _LEAST_SOURCES and share > RIVAL:
                for n in range(len(found) - 1):
                    found[n] = self._best(
                        found[:n] + found[n + 1 :], search=self._geometry.directions
                    )
            level = len(found) > _LEAST_SOURCES and new.gain > _LEVEL * found[-2].gain
            if len(found) >= least and (
                share < model.least_share * (1 + 2 * level) or new.gain < 1
            ):
                break
        return found

    def column_gains(self, source: Source, others: Sequence[Source]) -> Floats:
        """What `source` gains in each column, beside the `others`."""
        bars, weights = self._terms(others)
        return weights * hinge(source.fits - bars)

    def grid_gains(self, others: Sequence[Source]) -> Floats:
        """What each point of the grid would gain."""
        return gains(self.grid, *self._terms(others)) * self._geometry.priors

    def grid_supports(self, others: Sequence[Source] = ()) -> Floats:
        """The same column by column, with no prior: shape (points, columns)."""
        return supports(self.grid, *self._terms(others))

    def supports_at(self, points: Floats, others: Sequence[Source]) -> Floats:
        """The same for any `points`."""
        return supports(self._fits(points, self._shifts), *self._terms(others))

    def shifted_gains(self, source: Source, others: Sequence[Source], shifts: Floats) -> Floats:
        """What `source` would gain for each row of `shifts`."""
        points = np.tile(source.point, (len(shifts), 1))
        return gains(self._fits(points, shifts), *self._terms(others))

    def echo_evidence(self, source: Source, shifts: Floats) -> tuple[float, float]:
        """What the echoes of `source` hold, apart from its direct peaks, and what they should."""
        geometry, point = self._geometry, source.point[None]
        [direct], ([rows], [weights]) = geometry.rows_of(point), geometry.echoes_of(point, shifts)
        lags_apart = np.abs(rows.astype(int) - direct[rows // (2 * geometry.reach + 1)])
        weights = weights * (lags_apart > _PEAK_SAMPLES * geometry.oversampling)
        own = self.column_gains(source, ())
        peak = np.mean(self._fine[direct] @ own)
        return float(weights @ self._fine[rows] @ own), float(weights @ weights * peak)

    def _terms(self, others: Sequence[Source]) -> tuple[Floats, Floats]:
        model = self._model
        if not others:
            return np.full_like(self.weights, model.bias), self.weights
        odds = np.array([each.fits for each in others]) - model.bias
        most = odds.max(axis=0)
        bars = np.logaddexp(0, model.margin + most + np.log(np.exp(odds - most).sum(axis=0)))
        return bars + model.bias, self.weights / (1 + model.rivalry * np.exp(np.minimum(most, 50)))

    def _best(self, others: Sequence[Source], *, search: bool) -> Source:
        """Among the places tried so far and, with `search`, the most promising of the grid."""
        geometry, terms = self._geometry, self._terms(others)

        def score(points: Floats, fits: Floats) -> Floats:
            return gains(fits, *terms) * geometry.prior(points)

        if search:
            near = geometry.around(geometry.points[_top(self.grid_gains(others), self._starts)], 1)
            scores = score(near, totals(self._middle, geometry.rows_of(near)))
            near = geometry.around(near[_top(scores, self._starts)], 2)
            scores = gains(totals(self._fine, geometry.rows_of(near)), *terms)
            order = scores.reshape(-1, len(LATTICE)).argsort(axis=1)[:, -_OF_EACH:]
            self._try(near[(order + len(LATTICE) * np.arange(len(order))[:, None]).ravel()])
        points = np.concatenate([points for points, _ in self._tried])
        scores = np.concatenate([score(*each) for each in self._tried])
        near, fits = self._try(geometry.around(points[_top(scores, _FINALISTS)], 2))
        best = (scores := score(near, fits)).argmax()
        return Source(near[best], fits[best], float(scores[best]))

    def _try(self, points: Floats) -> tuple[Floats, Floats]:
        self._tried.append((points, self._fits(points, self._shifts)))
        return self._tried[-1]

    def _fits(self, points: Floats, shifts: Floats | None) -> Floats:
        fits = totals(self._fine, self._geometry.rows_of(points))
        if shifts is not None:
            fits += weighted_totals(self._fine, *self._geometry.echoes_of(points, shifts))
        return fits

    @staticmethod
    def _pooled(evidences: Floats, spans: Floats) -> Floats:
        pooled = highest(evidences, np.rint(spans).astype(int))
        pooled -= _LIFT * pooled[:, ::8].mean(axis=1, keepdims=True) * (spans >= 0.5)[:, None, None]
        return pooled.reshape(-1, evidences.shape[-1])


def _top(values: Floats, count: int) -> Ints:
    return np.argpartition(values, -min(count, len(values)))[-count:]
