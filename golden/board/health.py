"""What the levels in a result say about the microphones and their wires."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..front.arithmetic import LEVEL_FRACTION
from ..front.levels import DEAD_MARGIN

#: A microphone's own noise is far above this level, so only a line that never moves is under it.
_CONSTANT = 16
#: The level of random bits. A word that is read a bit late jumps to full scale, and comes near it.
_RANDOM = 136
_GARBLED = 128

CONSTANT_LINES = (
    "every microphone's data line is constant; check their power, their clock wires, that L/R or "
    "SELECT is tied to GND, and that they run at this clock (the SPH0645 sleeps)"
)


def decibels(levels: Sequence[int]) -> tuple[int, ...]:
    """`levels` in dB against random bits, which are as loud as samples can be."""
    step = 20 * math.log10(2) / (1 << LEVEL_FRACTION)
    return tuple(round((level - _RANDOM) * step) for level in levels)


def all_constant(levels: Sequence[int]) -> bool:
    return max(levels) < _CONSTANT


def faults(levels: Sequence[int]) -> tuple[str, ...]:
    """A sentence for each microphone at fault.

    The chip calls dead whichever are far under the loudest, but one that sends noise is the
    loudest. So those at either end of the scale go first, and of the rest the odd one out.
    """
    found = {mic: "is dead" for mic, level in enumerate(levels) if level < _CONSTANT}
    found |= {
        mic: "sends noise: its bits are late, its data line is loose, or it is overloaded"
        for mic, level in enumerate(levels)
        if level >= _GARBLED
    }
    rest = {mic: level for mic, level in enumerate(levels) if mic not in found}
    faint = {mic for mic, level in rest.items() if level + DEAD_MARGIN < max(rest.values())}
    if 2 * len(faint) > len(rest):
        found |= dict.fromkeys(rest.keys() - faint, "is far louder than the others")
    else:
        found |= dict.fromkeys(faint, "is dead")
    return tuple(f"microphone {mic + 1} {fault}" for mic, fault in sorted(found.items()))
