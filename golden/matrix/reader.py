"""From the fusion bank to talkers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..front.lines import arrivals, candidates, differences, priors
from ..front.parameters import Pair
from ..jit import vectorised
from ..results import MAX_TALKERS, Pick
from ..room import Room
from ..search import Found, picks, search
from .parameters import MatrixParameters
from .results import Bank
from .rule import VoteRule

#: The clarity of a block of speech in an ordinary room. An array with no close pair is given this.
USUAL_CLARITY = 0.3

_MOST_COUNTED = MAX_TALKERS // 2
#: What is left of a score that stray votes alone could give, so that it can still be a guess.
_GUESS = 0.01


class BankReader:
    """Echoes scatter a talker's votes, so each counter is shared among the lines that sound alike.

    A line's score is its shares beyond what the other talkers take, times its prior.
    """

    def __init__(
        self, room: Room, pairs: Sequence[Pair], machine: MatrixParameters, rule: VoteRule
    ) -> None:
        self._machine, self._rule, self._priors = machine, rule, priors(room)
        spacings = room.distances(room.microphones)[*np.transpose(pairs)]
        paths = differences(arrivals(room, candidates(room), room.sound_speed), pairs)
        widths = rule.least_width + rule.width * spacings[:, None]
        self._delays = (paths / widths).astype(np.float32)

    def read(self, bank: Bank, clarity: float, talkers: int | None) -> tuple[Pick, ...]:
        """The picks in `bank`. The clearer the block, the less its votes are scattered."""
        rule, voted = self._rule, np.flatnonzero(bank.totals)
        if not len(voted):
            return ()
        totals, quiet = (each[voted].astype(np.float32) / self._machine.full_total for each in bank)
        focus = (clarity / USUAL_CLARITY) ** rule.focus
        shares = self._shares(voted, slice(None), focus)
        chance = rule.chance * shares.mean(axis=1, keepdims=True)
        # In a clear block, a vote also says which of the lines that sound alike it is for.
        nearest = 1 + clarity**rule.fine_power * self._shares(voted, slice(None), focus * rule.fine)
        stray = rule.stray * np.median(totals)

        def best(others: Sequence[int]) -> Found:
            near = self._shares(voted, list(others), focus / rule.reach)
            bars = np.maximum(chance, rule.claim * near.max(axis=1, initial=0, keepdims=True))
            left = np.maximum(shares - bars, 0) * nearest
            scores = totals @ left * self._priors
            line = int(scores.argmax())
            from_quiet = quiet @ left[:, line] * self._priors[line]
            beyond = max(1 - stray / (scores[line] + 1e-12), _GUESS)
            return Found(line, float(scores[line] * beyond), float(from_quiet * beyond))

        found = search(best, rule.least, talkers or _MOST_COUNTED, guess=bool(talkers))
        return picks(found, rule.half_score)

    def _shares(self, voted: Ints, lines: slice | list[int], focus: float) -> Floats:
        delays = self._delays * np.float32(focus)
        return _agreement(delays[:, voted].copy(), delays[:, lines].copy())


@vectorised
def _agreement(voted: Floats, lines: Floats) -> Floats:
    """The mean over the pairs of a bell in the difference of delays, each of shape (pairs, n).

    The bell is (1 − d² ÷ 8)⁴, which is close to a Gaussian of unit width, and costs no exponential.
    """
    shares = np.zeros((voted.shape[1], lines.shape[1]), np.float32)
    for vote, pair in np.ndindex(voted.shape[1], len(lines)):
        own, delay, others = shares[vote], voted[pair, vote], lines[pair]
        for line in range(len(own)):
            apart = others[line] - delay
            root = max(np.float32(1) - apart * apart * np.float32(1 / 8), np.float32(0))
            own[line] += (root * root) * (root * root)
    return shares / np.float32(len(lines))
