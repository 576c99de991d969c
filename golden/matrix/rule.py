"""The fitted constants of `matrix`'s host. `python -m bench.fitting votes` fits them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class VoteRule:
    #: A frame's variance lies this share of the way from its least residual to its energy.
    energy_share: float = 0.28
    #: The share of that least residual which is taken off every delay's. It is set by hand.
    common_share: float = 0.9
    #: The natural logarithm of what a step of a wide pair's evidence is worth.
    wide_step: float = 0.21
    #: The same for the range of the model `coherence`, for a unit of `sharpness`; set by hand.
    coherence_gain: float = 2.5

    #: A frame is worth so much, times its onset weight, times its clarity to this power.
    worth: float = 8.0
    clarity_power: float = 1.4

    #: How far a vote strays in a pair's path: so many metres, and a share of the pair's spacing.
    least_width: float = 0.004
    width: float = 0.06
    #: That falls as the block's clarity to this power.
    focus: float = 0.5
    #: A share grows by another, so many times narrower, times the clarity to this power.
    fine: float = 3.0
    fine_power: float = 3.0
    #: A line gets only what its share has beyond this many times the mean line's.
    chance: float = 1.4
    #: It must also pass this many times another talker's, taken with `reach` times the width.
    claim: float = 2.0
    reach: float = 1.65
    #: Stray votes give some line about this many times the median counter that has any.
    stray: float = 4.2
    #: The share of a full bank that users see as a score of 0.5.
    half_score: float = 0.0078
    #: A talker is counted from this share.
    least: float = 0.0009
