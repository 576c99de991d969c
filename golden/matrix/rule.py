"""The fitted constants of `matrix`'s host. `python -m bench.fitting votes` fits them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class VoteRule:
    #: A frame's noise lies this share of the way from its best delay's residual to its energy.
    energy_share: float = 0.2
    #: The share of that residual which costs no line anything.
    forgiven: float = 0.9
    #: The natural logarithm of what a step of a wide pair's evidence is worth.
    wide_step: float = 0.17

    #: A vote counts as its weight, and its frame's clarity, to these powers.
    boldness: float = 1.4
    clearer: float = 1.4
    #: Stray votes give some line about this many usual ones.
    luck: float = 4.0
    #: A vote's doubt in a pair's path: so many metres, and a share of the pair's spacing.
    least_doubt: float = 0.004
    doubt: float = 0.065
    #: The doubt falls as the frame's clarity to this power.
    focus: float = 0.5
    #: What agreeing with a vote in just some pairs is worth, beside agreeing in all.
    partly: float = 10.0
    #: A line gets only what its share has beyond this many times the mean line's.
    chance: float = 1.4
    #: It must also pass this many times another talker's, taken with `reach` times the doubt.
    claim: float = 2.0
    reach: float = 1.65
    #: The share of a perfect block's votes that users see as a score of 0.5.
    half_score: float = 0.0132
    #: A talker is counted from this share.
    least: float = 0.0015
