"""From frame scores to picks: fusion over the block, explaining away and the count."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Ints
from .arithmetic import Exact, Numbers
from .geometry import Table
from .parameters import PRIOR_BITS, Acoustics, StreamParameters
from .tables import bars


@dataclass(frozen=True)
class Found:
    """A line that holds a talker, and its score beyond what the other talkers explain."""

    line: int
    score: int


class Support:
    """Sums each line's frame `totals` (lines, frames × bands) beyond chance and other talkers.

    A good fit where `noise` (frames, bands) is set counts against a line, which vetoes a fan.
    """

    def __init__(
        self,
        machine: StreamParameters,
        arithmetic: Exact,
        acoustics: Acoustics,
        totals: Numbers,
        noise: Bools,
    ) -> None:
        self._arithmetic, self._quarters = arithmetic, acoustics.overlap_quarters
        self._chance, noise_bar = bars(machine, acoustics)
        self._totals = totals.astype(arithmetic.products)
        self._signs = np.where(noise.ravel(), -1, 1).astype(arithmetic.products)
        self._bars = np.where(noise.ravel(), noise_bar, self._chance)

    def __call__(self, others: Sequence[int]) -> Numbers:
        """A frame belongs to the talker who fits it best, and nearby lines get none of it."""
        arithmetic, heights = self._arithmetic, self._bars
        if others:
            best = self._totals[list(others)].max(axis=0).astype(arithmetic.dtype) - self._chance
            heights = np.maximum(heights, self._chance + arithmetic.shift(best * self._quarters, 2))
        heights = heights.astype(arithmetic.products)
        support = np.maximum(self._totals, heights) @ self._signs - heights @ self._signs
        return np.asarray(np.maximum(support, 0).astype(arithmetic.dtype))


class Trust:
    """Each line's prior, plus each wide pair's highest count among the line's unclaimed lags."""

    def __init__(self, machine: StreamParameters, table: Table, counts: Ints | None) -> None:
        self._table, self._counts, self._longest = table, counts, machine.wide_span
        self._priors = (table.priors + (1 << PRIOR_BITS) << machine.trust).astype(np.int64)

    def __call__(self, others: Sequence[int]) -> Ints:
        if self._counts is None:
            return self._priors
        table = self._table
        # highest[span, at] becomes the greatest of the counts from `at` to `at + span`.
        highest = np.zeros((self._longest + 1, self._counts.size), np.int32)
        unclaimed = np.maximum(self._counts, 0, out=highest[0].reshape(self._counts.shape))
        for line in others:
            for pair, low in enumerate(table.lows[:, line]):
                unclaimed[pair, low : low + table.spans[pair, line] + 1] = 0
        known = 1
        while known < len(highest):
            wider = highest[known : 2 * known, :-known]
            np.maximum(highest[known - 1, :-known], highest[: len(wider), known:], out=wider)
            known *= 2
        starts = np.arange(0, unclaimed.size, unclaimed.shape[1])[:, None]
        places = table.spans * unclaimed.size + table.lows + starts
        return np.asarray(self._priors + highest.take(places).sum(axis=0))


def search(
    machine: StreamParameters, fuse: Callable[[Sequence[int], bool], Numbers], talkers: int | None
) -> list[Found]:
    """Take the best line, explain it away and repeat; then revisit each, given the rest.

    `fuse(others, lively)` scores every line. A weak first score shows that the room is lively.
    Without `talkers`, a line must pass `least_score`, plus a share of the first line's score.
    One that no longer does when revisited is withdrawn, by a score of 0.
    """
    lively = False

    def best(others: Sequence[int], fallback: int = 0) -> Found:
        scores = fuse(others, lively)
        line = int(scores.argmax())
        return Found(line if scores[line] else fallback, int(scores[line]))

    lines: list[int] = []
    bar = 0 if talkers else machine.chip_score(machine.least_score)
    while len(lines) < min(talkers or machine.max_talkers, machine.max_talkers):
        found = best(lines)
        if found.score <= bar:
            break
        if not lines:
            lively = found.score < machine.chip_score(machine.lively_score)
            bar += 0 if talkers else found.score >> machine.count_shift
        lines.append(found.line)
    picks = []
    for index in range(len(lines)):
        found = best(lines[:index] + lines[index + 1 :], lines[index])
        lines[index] = found.line
        picks.append(found if found.score > bar else Found(found.line, 0))
    return picks
