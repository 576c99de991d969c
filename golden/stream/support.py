"""A line's score: what its totals have beyond chance, and beyond the other talkers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..front.arithmetic import Number, whole
from ..front.levels import Levels
from ..jit import inlined, vectorised
from ..search import Found
from .geometry import Table
from .parameters import STEEPER, StreamParameters


class Support:
    """For one block's `totals`, of shape (lines, columns), a line scores

        prior × Σ weight × (excess + 2 × max(excess − knee, 0))

    over the columns, where excess = max(total − bar, 0). The bar is the mean line's total plus
    `chance` or, if that is higher, another talker's total plus `margin`.
    """

    def __init__(
        self, machine: StreamParameters, table: Table, totals: Floats, levels: Levels, exact: bool
    ) -> None:
        self._totals, self._margin = totals, machine.margin
        self._terms = totals, levels.weights, np.float32(machine.knee), table.priors, exact
        self._quiet = levels.weights * levels.quiet
        mean = whole(
            totals.compress(table.sampled, axis=0).sum(axis=0) / (1 << machine.sample_shift), exact
        )
        self._chance = mean + machine.chance
        #: Every line's score with no other talker.
        self.alone = self.scores(())

    def bars(self, others: Sequence[int]) -> Floats:
        bars: Floats = self._chance
        for line in others:
            bars = np.maximum(bars, self._totals[line] + self._margin)
        return bars

    def scores(self, others: Sequence[int]) -> Floats:
        """Every line's, given the lines of the `others`."""
        return _scores(*self._terms, self.bars(others))

    def best(self, others: Sequence[int]) -> Found:
        """The lowest line with the highest score."""
        return Found(*_best(*self._terms, self.bars(others), self._quiet, self.alone))


@inlined
def _score(
    totals: Floats, weights: Floats, knee: Number, prior: float, exact: bool, bars: Floats
) -> Number:
    total = zero = np.float32(0)
    for column in range(len(bars)):
        excess = max(totals[column] - bars[column], zero)
        total += weights[column] * (excess + np.float32(STEEPER) * max(excess - knee, zero))
    return whole(total * prior, exact)


@vectorised
def _scores(
    totals: Floats, weights: Floats, knee: Number, priors: Floats, exact: bool, bars: Floats
) -> Floats:
    scores = np.empty(len(totals))
    for line in range(len(totals)):
        scores[line] = _score(totals[line], weights, knee, priors[line], exact, bars)
    return scores


@vectorised
def _best(
    totals: Floats,
    weights: Floats,
    knee: Number,
    priors: Floats,
    exact: bool,
    bars: Floats,
    quiet: Floats,
    alone: Floats,
) -> tuple[int, float, float]:
    """Other talkers only lower a score, so a line that could not win `alone` is passed over."""
    best, highest = 0, 0.0
    for line in range(len(totals)):
        if alone[line] > highest:
            score = _score(totals[line], weights, knee, priors[line], exact, bars)
            if score > highest:
                best, highest = line, score
    return (
        best,
        highest,
        _score(totals[best], quiet, knee, priors[best], exact, bars) * bool(highest),
    )
