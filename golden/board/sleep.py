"""When the core sleeps. The first microphone always listens, and wakes the others."""

from __future__ import annotations

import numpy as np

from ..arrays import Ints

#: The packet that stands for a block which the core slept through. No result starts with it.
ASLEEP = b"\x80"
#: Loudness is judged over this many samples, which is longer than a microphone takes to wake.
SPAN = 128
#: Each odd sample makes a step from the last sample of the stride before, which keeps vowels and
#: drops an offset. A sleeping receiver so need not make the even ones.
STRIDE = 4
#: Steps are taken in so many bits. A louder sound wraps, and still seems loud.
STEP_BITS = 8
#: A span's loudness is the sum of its steps' sizes, less this many low bits.
LOUDNESS_SHIFT = 2
#: A loudness that needs more bits than this is sound, however steady.
FLOOR_BITS = 9
#: The blocks that the core hears after the last with sound in it.
LINGER = 2
#: The floor falls by 2 to minus this power of the way to a span that is no louder.
FALL_SHIFT = 2
# Speech often opens with a faint breath or click, up to a quarter of a second before its voice.
_LEAD_SHARE = 0.4


def lead(block_samples: int) -> int:
    """The samples into a block at which the core falls asleep and wakes: some whole spans."""
    return SPAN * max(int(_LEAD_SHARE * block_samples / SPAN), 1)


class Sleeper:
    """A span has sound in it if it is twice as loud as the floor, which then moves.

    It rises by 1 after a louder span, and falls quickly, so steady noise wakes nobody for long. A
    constant line has a floor of 0 and keeps the core awake, to report it. Sound starts the other
    microphones, which then have a span to settle.

    Sleep starts and ends a `lead` into a block, so speech that starts as one block ends still
    wakes the core for the next. That block then opens with the silence in which it fell asleep.
    """

    def __init__(self) -> None:
        self._base, self._sum, self._floor = 0, 0, (1 << FLOOR_BITS) - 1
        self._owed, self._awake, self._opening = LINGER, True, np.zeros(0, int)

    def run(self, block: Ints) -> Ints | None:
        """What the core gets of `block` (samples, microphones); None if it sleeps through it."""
        half, opening = 1 << STEP_BITS - 1, lead(len(block))
        if self._awake:
            self._opening = block[:opening]
        bases = np.r_[self._base, block[STRIDE - 1 :: STRIDE, 0]]
        self._base = bases[-1]
        steps = (block[:, 0] - bases.repeat(STRIDE)[: len(block)] + half) % (2 * half) - half
        sizes = np.where(steps < 0, ~steps, steps)
        for end in range(SPAN, len(block) + SPAN, SPAN):
            self._sum += int(sizes[end - SPAN + 1 : end : 2].sum())
            settled = self._awake or self._owed > 0
            if end <= len(block):
                self._judge()
            if end == opening:
                self._awake = settled and self._owed > 0
                self._owed -= self._awake
        return np.vstack([self._opening, block[opening:]]) if self._awake else None

    def _judge(self) -> None:
        loudness, self._sum = self._sum >> LOUDNESS_SHIFT, 0
        if loudness >= min(2 * self._floor, 1 << FLOOR_BITS):
            self._owed = LINGER
        rise = loudness - self._floor
        self._floor += 1 if rise > 0 else rise >> FALL_SHIFT
        self._floor = min(self._floor, (1 << FLOOR_BITS) - 1)
