"""From the fusion bank to talkers. The host of `matrix` does it, and so does the stream chip."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..front.parameters import FrontParameters
from ..front.sizing import Delays
from ..results import BLOCK_SECONDS
from ..search import Found
from .results import Bank
from .rule import VoteRule

#: A bar is a share without its low `BAR_SHIFT` bits. At `SPENT` it leaves nothing of a vote.
BAR_BITS, BAR_SHIFT = 5, 2
SPENT = (1 << BAR_BITS) - 1
#: The most that a line can get of a vote.
WHOLE_SHARE = SPENT << BAR_SHIFT
#: The low bits that a score does without.
SCORE_SHIFT = 6
#: A bell has up to so many entries.
_ENTRIES = 32
#: Up to so many times that of a faint talker, a score is squared. Set by hand, with the next, so
#: that the odds of talkers and of clutter are those that the tracker expects, from dry to lively.
_SQUARED = 4
_GAIN_BITS = 6


class Bell(NamedTuple):
    """One pair's part of a share: the entry of `parts` at the distance less its low `shift` bits.

    The last entry is 0, and stands for every greater distance too.
    """

    parts: tuple[int, ...]
    shift: int


@lru_cache(maxsize=8)
def bells(front: FrontParameters, rule: VoteRule) -> tuple[Bell, Bell]:
    """A close pair's, by its steps of delay, and a wide pair's, by its lags."""
    close, wide, steps = len(front.close_pairs), len(front.wide_pairs), front.delay_steps
    height = WHOLE_SHARE / (close + wide * rule.wide_part)
    wide_width = (rule.wide_width if close else rule.spread_width) * front.wide_reach
    return (
        _bell(height, rule.close_width * math.sqrt(front.close_reach / steps) * steps, rule.taper),
        _bell(height * rule.wide_part, wide_width, rule.taper),
    )


def _bell(height: float, width: float, taper: float) -> Bell:
    shift = max(math.ceil(math.log2(width / (_ENTRIES - 1))), 0)
    distances = np.arange(math.ceil(width / 2**shift) + 1) << shift
    parts = math.floor(height) * np.maximum(1 - distances / width, 0) ** taper
    return Bell(tuple(np.rint(parts).astype(int).tolist()), shift)


@lru_cache(maxsize=8)
def claims(rule: VoteRule) -> Ints:
    """The bar that a talker sets on a vote, by its own share of that less its low bits."""
    bars = np.maximum(rule.claim * np.arange(SPENT + 1) - rule.slack * SPENT, rule.chance * SPENT)
    return np.asarray(np.rint(bars).clip(max=SPENT), int)


@lru_cache(maxsize=8)
def credit_table(rule: VoteRule) -> Floats:
    """What a line gets of a vote, by the excess of its share over the vote's bar."""
    excesses = np.arange(WHOLE_SHARE + 1) / WHOLE_SHARE
    return np.asarray(np.rint(WHOLE_SHARE * excesses**rule.excess_power))


def most_score(most_votes: float) -> int:
    """Of a line that gets the whole of votes which weigh `most_votes` in all."""
    return math.ceil(most_votes * WHOLE_SHARE) >> SCORE_SHIFT


@dataclass(frozen=True)
class Stress:
    """Stray votes always give some line a score, so a pick's is squared before it is reported.

    The score `usual` gives even odds. Far above it, the `gain` stops growing.
    """

    usual: float

    @classmethod
    def of(cls, share: float, most_votes: float, block_seconds: float) -> Stress:
        """`share` of the highest score gives even odds.

        A few stray votes agree as easily in a short block, so it needs a default block's score.
        """
        return cls(share * most_score(most_votes * max(BLOCK_SECONDS / block_seconds, 1)))

    @property
    def shift(self) -> int:
        return max(math.ceil(_SQUARED * self.usual).bit_length() - _GAIN_BITS, 0)

    @property
    def most_gain(self) -> int:
        return max(int(_SQUARED * self.usual) >> self.shift, 1)

    def gain(self, score: float) -> int:
        return min((int(score) >> self.shift) + 1, self.most_gain)

    def __call__(self, found: Found) -> Found:
        gain = self.gain(found.score)
        return Found(found.line, found.score * gain, found.quiet * gain)

    @property
    def half_score(self) -> float:
        """What users see as 0.5, once it is stressed."""
        return self.usual * self.gain(self.usual)

    def least(self, shown: float) -> int:
        """The highest score that users would see as no more than `shown`."""
        limit = self.half_score * shown / (1 - shown)
        return bisect_right(range(int(limit) + 1), limit, key=lambda s: s * self.gain(s)) - 1


class BankReader:
    """Echoes scatter a talker's votes, so each counter is shared among the lines that sound alike.

        share(line, vote) = Σ over the pairs of bell(|the line's delay − the vote's|)
        score(line)       = prior × Σ over the votes of weight × max(share − bar, 0)^excess_power

    A vote's bar is what any line gets by chance or, if that is higher, what another talker claims.
    Only a line that has votes, and some left of them, is scored.
    """

    def __init__(
        self, front: FrontParameters, rule: VoteRule, delays: Delays, priors: Floats
    ) -> None:
        self.priors, self._claims = priors, claims(rule) << BAR_SHIFT
        self.credits = credit_table(rule)
        close, wide = delays.close(front.close_pairs), delays.wide(front.wide_pairs)
        self._delays = np.vstack([close, wide])
        # Every pair's bell by the signed distance, one pair after another.
        reach, (near, far) = int(np.ptp(self._delays)), bells(front, rule)
        distances = np.abs(np.arange(-reach, reach + 1))
        each = [near] * len(close) + [far] * len(wide)
        parts = [np.take(bell.parts, distances >> bell.shift, mode="clip") for bell in each]
        self._parts = np.concatenate(parts).astype(np.uint8)
        self._middles = reach + len(distances) * np.arange(len(each))[:, None]

    def shares(self, lines: Ints, voted: Ints) -> Ints:
        """What each of `lines` gets of a vote for each of `voted`: shape (lines, voted)."""
        apart = (self._delays[:, lines] + self._middles)[..., None] - self._delays[:, None, voted]
        return np.asarray(self._parts.take(apart).sum(axis=0, dtype=np.uint8))

    def bars(self, others: Sequence[int], voted: Ints) -> Ints:
        """Of the votes for `voted`, given the other talkers' lines."""
        if not others:
            return np.full(len(voted), self._claims[0])
        return np.asarray(
            self._claims[self.shares(np.array(others), voted).max(axis=0) >> BAR_SHIFT]
        )

    def open(self, bank: Bank) -> Reading:
        voted = np.flatnonzero(bank.totals)
        return Reading(self, voted, Bank(bank.totals[voted], bank.quiet[voted]))


class Reading:
    """One block's bank: the `lines` that have votes, and their `counters`."""

    def __init__(self, reader: BankReader, lines: Ints, counters: Bank) -> None:
        self._reader, self.lines, self._counters = reader, lines, counters
        self._shares = reader.shares(lines, lines)
        self._scales = reader.priors[lines] / (1 << SCORE_SHIFT)

    def scores(self, others: Sequence[int]) -> tuple[Floats, Floats]:
        """Of each of `lines`, given the other talkers'; and the parts from quiet frames."""
        bars = self._reader.bars(others, self.lines)
        left = self._reader.credits.take(self._shares - bars, mode="clip")
        scales = self._scales * (bars < WHOLE_SHARE)
        totals, quiet = (np.floor(left @ counters * scales) for counters in self._counters)
        return totals, quiet

    def best(self, others: Sequence[int]) -> Found:
        """The lowest line with the highest score, or line 0 if none has any."""
        scores, quiet = self.scores(others)
        if not scores.any():
            return Found(0, 0, 0)
        at = scores.argmax()
        return Found(int(self.lines[at]), int(scores[at]), int(quiet[at]))
