"""The tracker's model, for all designs at once."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from stochloc.golden.results import BLOCK_SECONDS

FITTED = Path(__file__).with_name("fitted.json")
#: A talker who has been silent for so long has sat down, and is remembered as they were. Set by
#: hand, to outlast a pause for breath.
REST_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Lengths are in metres, and time is in blocks. A pick's SNR is the odds of its score.

    The defaults were set by hand, and are where the fit starts. The product uses `fitted()`.
    """

    # Motion: each talker sits or walks.
    #: The process noise along each axis, while sitting and while walking.
    sitting_noise: float = 0.019
    walking_noise: float = 0.48
    #: The chance of going from one mode to the other.
    switch_probability: float = 0.03

    # Measurement.
    #: The error in a pair's path difference at an SNR of 1: fixed, and for each metre of spacing.
    delay_noise: float = 0.007
    delay_noise_slope: float = 0.003
    #: The part of that error which no number of picks averages away.
    systematic_error: float = 0.35
    #: How far a direction's point strays along that direction.
    elevation_noise: float = 0.2
    #: Echoes from floor and ceiling shorten a close pair's delay by this share, in a lively room.
    multipath_bias: float = 0.07
    #: What the spread of a fix's cloud is multiplied by, and a track's spread in its `sigma`.
    fix_inflation: float = 0.45
    covariance_inflation: float = 0.85
    #: Sources nearer than this are one.
    resolution: float = 0.28

    # Clutter: accidents, echoes and steady sources.
    #: New sources and clutter, for each square metre.
    birth_density: float = 0.0031
    #: A pick's likelihood ratio, talker to clutter, is (SNR ÷ `clutter_snr`)^`snr_exponent`, times
    #: its share of the block's best SNR to the power `echo_exponent`.
    clutter_snr: float = 0.4
    snr_exponent: float = 1.3
    echo_exponent: float = 0.3
    #: An echo comes in loud frames, so the log ratio gains this times a pick's quiet share.
    quiet_weight: float = 1.6
    #: The log ratio that a pick loses right beside a stronger one.
    sidelobe_penalty: float = 2.0
    #: The power to which a track's foretelling of a pick counts.
    innovation_weight: float = 0.55
    #: A steady source has over this share of its support in a block's quietest frames.
    steady_share: float = 0.33

    # Existence.
    #: An echo misleads every block alike, so a track's evidences have this correlation.
    evidence_correlation: float = 0.5
    #: What each new pick leaves of the earlier evidence.
    forgetting_factor: float = 0.85
    #: The chance that a talker who has just spoken speaks in the next block.
    detection_probability: float = 0.75
    #: A talker speaks in a block whose pick is this likely to be a talker's.
    detection_threshold: float = 0.1
    #: A track is reported from this chance of existence.
    extraction_threshold: float = 0.25
    #: A longer recording has more accidents. In one of n blocks, a person's odds have passed n to
    #: this power.
    confirmation_exponent: float = 0.5

    def every(self, seconds: float) -> Parameters:
        """The same model, for blocks of so many `seconds` and not of the default length."""
        ratio = seconds / BLOCK_SECONDS
        return replace(
            self,
            sitting_noise=self.sitting_noise * math.sqrt(ratio),
            walking_noise=self.walking_noise * math.sqrt(ratio),
            switch_probability=self.switch_probability * ratio,
            forgetting_factor=self.forgetting_factor**ratio,
            detection_probability=self.detection_probability**ratio,
        )


@cache
def fitted() -> Parameters:
    """As `python -m bench.fitting --speech DIR` wrote them."""
    return Parameters(**json.loads(FITTED.read_text()))
