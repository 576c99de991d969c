"""What the levels in a result say about the microphones and their wires."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..front.arithmetic import LEVEL_FRACTION

#: A microphone's own noise is far above this level, so only a line that never moves is under it.
CONSTANT = 16
#: The level of random bits. A word that is read a bit late jumps to full scale, and comes near it.
_RANDOM = 136
GARBLED = 128

CONSTANT_LINES = (
    "every microphone's data line is constant; check their power, their clock wires, that L/R or "
    "SELECT is tied to GND, and that they run at this clock (the SPH0645 sleeps)"
)


def decibels(levels: Sequence[int]) -> tuple[int, ...]:
    """`levels` in dB against random bits, which are as loud as samples can be."""
    step = 20 * math.log10(2) / (1 << LEVEL_FRACTION)
    return tuple(round((level - _RANDOM) * step) for level in levels)


def all_constant(levels: Sequence[int]) -> bool:
    return max(levels) < CONSTANT
