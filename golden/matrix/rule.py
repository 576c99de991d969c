"""The constants of a vote and of the bank's reader, which `matrix` and the stream chip share."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

#: `python -m bench.fitting --speech DIR --only votes` writes it.
FITTED = Path(__file__).with_name("votes.json")


@dataclass(frozen=True, kw_only=True)
class VoteRule:
    """Those with no default are fitted."""

    #: A frame is worth so much, or the second where no pair is close, times a power each of its
    #: onsets and of its clarity.
    worth: float
    spread_worth: float
    onset_power: float
    clarity_power: float
    #: On the stream chip, a line whose total is t under the best that any could have has the
    #: probability exp(−sharpness × t ÷ (the greatest total + dullness)).
    sharpness: float
    dullness: float

    #: How far a vote can stray: in a close pair's delay, in roots of the samples that those reach;
    #: in a wide pair's, as a share of their reach; and the same where no pair is close.
    close_width: float
    wide_width: float
    spread_width: float
    #: A pair's part of a share falls as (1 − the distance ÷ that width) to this power.
    taper: float
    #: A wide pair's part is so much of a close pair's.
    wide_part: float
    #: A line gets only what its share has beyond `chance`, and beyond `claim` times another
    #: talker's share less `slack`. Each is of a whole share.
    chance: float
    claim: float
    slack: float
    #: What is left counts by this power, so that a vote which all pairs share outweighs two halves.
    excess_power: float

    #: The share of the highest score that gives even odds: on the stream chip with close pairs,
    #: without them, and on `matrix`.
    close_half: float
    spread_half: float
    matrix_half: float

    # The rest are set by hand.
    #: A step of a close pair's evidence is worth 2 to this power of a wide pair's. A shift is free,
    #: and 1 or 3 did worse.
    close_shift: int = 2
    #: A frame's variance lies this share of the way from its least residual to its energy. It was
    #: stepped to the least error of `matrix`, as was the next.
    energy_share: float = 0.28
    #: On `matrix`, the natural logarithm of what a step of a wide pair's evidence is worth.
    wide_step: float = 0.21
    #: The share of the least residual which is taken off every delay's. What is left lets a count
    #: still say how well the frame fits.
    common_share: float = 0.9
    #: The range of the model `coherence` for a unit of `sharpness`, so that it is about as sharp
    #: as `residual`.
    coherence_gain: float = 2.5


@cache
def fitted() -> VoteRule:
    return VoteRule(**json.loads(FITTED.read_text(encoding="utf-8")))
