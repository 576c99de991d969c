"""From evidence to picks: line scores, fusion over the block, explaining away and the count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Bools, Ints
from ..sources import Tape
from .arithmetic import BitTrue, Exact, Numbers
from .geometry import Table
from .parameters import BANDS, PRIOR_BITS, StreamParameters
from .tables import noise_score, total_at


@dataclass(frozen=True)
class Found:
    """A line that holds a talker, and its score beyond what the other talkers explain."""

    line: int
    score: int


def frame_scores(
    machine: StreamParameters, arithmetic: Exact, table: Table, evidence: Numbers
) -> Numbers:
    """How far each line beats chance in each frame and band: (lines, frames × bands)."""
    combine: np.ufunc = np.add
    streams = machine.stochastic and isinstance(arithmetic, BitTrue)
    if streams:
        combine, words = np.bitwise_and, _bit_streams(machine)
        evidence = np.take_along_axis(words, evidence, axis=1)
    elif machine.stochastic:
        combine, evidence = np.multiply, evidence / 2**machine.evidence_bits
    scores = evidence[0][table.delays[0]]
    for column, delays in zip(evidence[1:], table.delays[1:], strict=True):
        combine(scores, column[delays], out=scores)
    if streams:
        scores = np.bitwise_count(scores).astype(arithmetic.compact)
    elif machine.stochastic:
        scores *= machine.cycles
    scores -= total_at(machine, machine.chance)
    return np.asarray(np.maximum(scores, np.zeros_like(scores[0]), out=scores))


@lru_cache(maxsize=8)
def _bit_streams(machine: StreamParameters) -> Ints:
    """The stream of each evidence, a bit a cycle: (pairs, evidences, frames × bands).

    Every line sees the same random numbers, so two lines differ only where their evidence does.
    """
    pairs, bits = len(machine.close_pairs), machine.evidence_bits
    tape = Tape(machine.source, columns=pairs, bits=bits, seed=machine.seed)
    numbers = tape.peek(machine.frames * machine.cycles).T.reshape(pairs, 1, machine.frames, -1)
    fires = np.arange(1 << bits)[:, None, None] >= np.maximum(numbers, 1)
    words = (fires.astype(np.uint64) << np.arange(machine.cycles, dtype=np.uint64)).sum(axis=-1)
    return np.asarray(np.repeat(words, BANDS, axis=-1))


class Fusion:
    """Scores every line over one block, given the talkers found so far.

    `scores` (lines, frames × bands) is None without close pairs; `counts` (wide pairs, wide_lags)
    is None without wide ones.
    """

    def __init__(
        self,
        machine: StreamParameters,
        arithmetic: Exact,
        table: Table,
        scores: Numbers | None,
        noise: Bools,
        counts: Ints | None,
    ) -> None:
        self._machine, self._arithmetic, self._table = machine, arithmetic, table
        self._counts = counts
        self._scores = None if scores is None else scores.astype(arithmetic.products)
        self._signs = np.where(noise.ravel(), -1, 1).astype(arithmetic.products)
        self._allowed = noise.ravel() * noise_score(machine)

    def fuse(self, others: Sequence[int]) -> Numbers:
        """Each line's support times its trust, beyond what the lines `others` explain."""
        product = self._support(others) * self._trust(others)
        return self._arithmetic.shift(product, self._machine.score_shift)

    def _support(self, others: Sequence[int]) -> Numbers:
        """A frame belongs to the talker who fits it best, and its neighbours get none of it.

        A good fit to a frame of noise counts against a line, which vetoes a fan.
        """
        if self._scores is None:
            return np.ones(1, int)
        arithmetic = self._arithmetic
        best = self._scores[list(others)].max(axis=0, initial=0).astype(arithmetic.dtype)
        shared = arithmetic.shift(best * self._machine.overlap_quarters, 2)
        explained = np.maximum(shared, self._allowed).astype(arithmetic.products)
        totals = np.maximum(self._scores, explained) @ self._signs - explained @ self._signs
        return np.asarray(np.maximum(totals, 0).astype(arithmetic.dtype))

    def _trust(self, others: Sequence[int]) -> Ints:
        """The prior, plus each wide pair's highest count among the line's unclaimed lags."""
        table = self._table
        prior = (table.priors + (1 << PRIOR_BITS) << self._machine.trust).astype(np.int64)
        if self._counts is None:
            return prior
        # highest[span, pair, low] becomes the greatest of counts[pair, low : low + span + 1].
        highest = np.zeros((self._machine.wide_span + 1, *self._counts.shape), np.int32)
        highest[0] = np.maximum(self._counts, 0)
        for line in others:
            for pair, low in enumerate(table.lows[:, line]):
                highest[0, pair, low : low + table.spans[pair, line] + 1] = 0
        for span in range(1, len(highest)):
            np.maximum(
                highest[span - 1, :, :-1], highest[span - 1, :, 1:], out=highest[span, :, :-1]
            )
        pairs = np.arange(len(self._counts))[:, None]
        return np.asarray(prior + highest[table.spans, pairs, table.lows].sum(axis=0))


def search(machine: StreamParameters, fusion: Fusion, talkers: int | None) -> list[Found]:
    """Take the best line, explain it away and repeat; then revisit each, given the rest.

    Without `talkers`, stop at the first line that does not pass `least_score`, plus a share of
    the first line's score.
    """

    def best(others: Sequence[int], fallback: int = 0) -> Found:
        scores = fusion.fuse(others)
        line = int(scores.argmax())
        return Found(line if scores[line] else fallback, int(scores[line]))

    lines: list[int] = []
    bar = 0 if talkers else machine.score_bar
    while len(lines) < min(talkers or machine.max_talkers, machine.max_talkers):
        found = best(lines)
        if found.score <= bar:
            break
        if not lines and not talkers:
            bar += found.score >> machine.count_shift
        lines.append(found.line)
    picks = []
    for index in range(len(lines)):
        picks.append(best(lines[:index] + lines[index + 1 :], lines[index]))
        lines[index] = picks[-1].line
    return picks
