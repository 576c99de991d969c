"""What a frame's vote is worth, whichever line it is for."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints
from ..front.levels import GRADES
from ..front.parameters import FrontParameters
from ..front.wide_pairs import WIDE_EVIDENCE_BITS
from .rule import VoteRule

WORTH_BITS = 4
FULL_WORTH = (1 << WORTH_BITS) - 1
#: The bits of a frame's top that the chip looks its worth up by.
_TOP_BITS = 5
#: Close pairs that reach fewer samples than this seem clear even in echo, so their frames are worth
#: less, by the cube root. Set by hand, so that clutter scores alike on arrays of 4 to 20 cm.
_FULL_REACH = 4.5


def most_total(front: FrontParameters, rule: VoteRule) -> int:
    """A line's *total* is the sum of every pair's evidence at its delay, in a wide pair's steps."""
    close = len(front.close_pairs) * ((1 << front.evidence_bits) - 1) << rule.close_shift
    return close + len(front.wide_pairs) * ((1 << WIDE_EVIDENCE_BITS) - 1)


def tops(rule: VoteRule, close: Floats, wide: Floats) -> Floats:
    """Each frame's *top*: the total of a line that had every pair's highest evidence.

    Both take those highest evidences, of shape (pairs, frames).
    """
    return np.asarray(close.sum(axis=0) * (1 << rule.close_shift) + wide.sum(axis=0))


def worths(
    front: FrontParameters, rule: VoteRule, grades: Ints, top: Floats | Ints, exact: bool = False
) -> Floats:
    """worth × (2^grade)^onset_power × (top ÷ the greatest total)^clarity_power, up to 15."""
    if not exact:
        return np.asarray(
            worth_table(front, rule)[grades, top.astype(int) >> top_shift(front, rule)]
        )
    clarity = top / most_total(front, rule)
    scale = rule.worth if front.close_pairs else rule.spread_worth
    worth = scale * 2.0 ** (grades * rule.onset_power) * clarity**rule.clarity_power
    reach = front.close_reach / front.delay_steps if front.close_pairs else _FULL_REACH
    return np.asarray(np.minimum(worth, FULL_WORTH) * min(reach / _FULL_REACH, 1) ** (1 / 3))


def top_shift(front: FrontParameters, rule: VoteRule) -> int:
    return max(most_total(front, rule).bit_length() - _TOP_BITS, 0)


@lru_cache(maxsize=8)
def worth_table(front: FrontParameters, rule: VoteRule) -> Floats:
    """By the grade, and by the top less its low `top_shift` bits."""
    step = 1 << top_shift(front, rule)
    middles = np.arange(0, most_total(front, rule) + 1, step) + (step - 1) / 2
    return np.asarray(np.rint(worths(front, rule, np.arange(GRADES)[:, None], middles, True)))
