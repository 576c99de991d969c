"""From frame scores to picks: fusion over the block, explaining away and the count."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..arrays import Bools, Ints
from ..jit import vectorised
from .arithmetic import Exact, Numbers, word
from .geometry import Table
from .parameters import PRIOR_BITS, STEEPER, StreamParameters
from .tables import Bars

#: Scores every line, given the lines of the other talkers and whether the room is lively.
Fusion: TypeAlias = Callable[[tuple[int, ...], bool], Numbers]


@dataclass(frozen=True)
class Found:
    """A line that holds a talker, and its score beyond what the other talkers explain."""

    line: int
    score: int


class Support:
    """Sums each line's frame `totals` (lines, frames × bands) beyond chance and other talkers.

    What passes the knee counts more. A good fit where `noise` (frames, bands) is set counts
    against a line, which vetoes a fan.
    """

    def __init__(
        self,
        machine: StreamParameters,
        arithmetic: Exact,
        bars: Bars,
        totals: Numbers,
        noise: Bools,
    ) -> None:
        self._dtype, self._totals, self._margin = arithmetic.dtype, totals, bars.margin
        self._knee = machine.frame_share(machine.knee)
        choices = np.array([[1, -1], [bars.chance, bars.noise]], arithmetic.short)
        self._signs, self._bars = choices.take(noise.ravel(), axis=1)

    def __call__(self, others: Sequence[int]) -> Numbers:
        heights, support = self._bars.copy(), np.empty(len(self._totals), self._dtype)
        for line in others:
            _claim(self._totals[line], self._margin, heights)
        _sum_above(self._totals, heights, self._knee, self._signs, support)
        return support


@vectorised
def _claim(totals: Numbers, margin: int, heights: Numbers) -> None:
    """A frame belongs to the talker who fits it best, and nearby lines get none of it."""
    for at in range(len(heights)):
        heights[at] = max(heights[at], totals[at] + margin)


@vectorised
def _sum_above(
    totals: Numbers, heights: Numbers, knee: int, signs: Numbers, support: Numbers
) -> None:
    bend = heights.dtype.type(knee)
    for line in range(len(totals)):
        total = support.dtype.type(0)
        for at in range(len(heights)):
            above = heights.dtype.type(max(totals[line, at], heights[at]) - heights[at])
            steep = heights.dtype.type(max(above, bend) - bend)
            total = word(total + signs[at] * heights.dtype.type(above + STEEPER * steep))
        support[line] = max(total, 1)  # where nothing is left, trust alone decides


class Trust:
    """Each line's prior, plus each wide pair's highest count among the line's lags.

    A lag that another talker's line covers is claimed, and keeps only a share of its count.
    """

    def __init__(self, machine: StreamParameters, table: Table, counts: Ints | None) -> None:
        self._table, self._shift = table, machine.claim_shift
        self._counts = None if counts is None else np.maximum(counts, 0)
        self._highest = np.empty((machine.wide_span + 1, machine.wide_lags), np.int32)
        self._priors = (table.priors + (1 << PRIOR_BITS) << machine.trust).astype(np.int64)

    def __call__(self, others: Sequence[int]) -> Ints:
        if self._counts is None:
            return self._priors
        table, left, trust = self._table, self._counts.copy(), self._priors.copy()
        for line in others:
            _claim_lags(self._counts, table.lows, table.spans, line, self._shift, left)
        _add_highest(left, table.lows, table.spans, self._highest, trust)
        return trust


@vectorised
def _claim_lags(counts: Ints, lows: Ints, spans: Ints, line: int, bits: int, left: Ints) -> None:
    for pair in range(len(counts)):
        for lag in range(lows[pair, line], lows[pair, line] + spans[pair, line] + 1):
            left[pair, lag] = counts[pair, lag] >> bits


@vectorised
def _add_highest(counts: Ints, lows: Ints, spans: Ints, highest: Ints, trust: Ints) -> None:
    """For each pair, `highest[span, at]` becomes its greatest count from `at` to `at + span`."""
    for pair in range(len(counts)):
        for span in range(len(highest)):
            narrower, ends = highest[span - 1] if span else counts[pair], counts[pair, span:]
            for at in range(len(ends)):
                highest[span, at] = max(narrower[at], ends[at])
        for line in range(len(trust)):
            trust[line] += highest[spans[pair, line], lows[pair, line]]


def search(machine: StreamParameters, fuse: Fusion, talkers: int | None) -> list[Found]:
    """Take the best line, explain it away and repeat; then revisit each, given the rest.

    A weak first score shows that the room is lively.
    Without `talkers`, a line must pass `least_score`, plus a share of the first line's score.
    One that no longer does when revisited is withdrawn, by a score of 0. With `talkers`, the picks
    from the first that falls short are guesses, and take nothing from the sure ones before them.
    """
    lively = False

    def best(others: Sequence[int], fallback: int = 0) -> Found:
        scores = fuse(tuple(others), lively)
        line = int(scores.argmax())
        return Found(line if scores[line] else fallback, int(scores[line]))

    lines: list[int] = []
    bar, sure = machine.chip_score(machine.least_score), 0
    while len(lines) < min(talkers or machine.max_talkers, machine.max_talkers):
        found = best(lines)
        if found.score <= (0 if talkers else bar):
            break
        sure += sure == len(lines) and found.score > bar
        if not lines:
            lively = found.score < machine.chip_score(machine.lively_score)
            bar += found.score >> machine.count_shift
        lines.append(found.line)
    picks = []
    for index in range(len(lines)):
        end = sure if index < sure else len(lines)
        found = best(lines[:index] + lines[index + 1 : end], lines[index])
        lines[index] = found.line
        picks.append(found if found.score > (0 if talkers else bar) else Found(found.line, 0))
    return picks
