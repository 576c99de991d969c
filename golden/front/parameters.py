"""What sizes the front end, and the widths that follow."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from ..errors import InputError
from ..settings import check_ranges, setting
from .rule import Rule

Pair: TypeAlias = tuple[int, int]

SAMPLE_BITS = 16
#: Fraction bits that the whitening filter keeps, so that quiet speech outlives its rounding.
GUARD_BITS = 2
WHITE_BITS = SAMPLE_BITS
BANDS = 2
#: The envelopes move, and the wide pairs look for a peak, once in this many samples.
TICK = 10
#: The fraction bits of a band's sample over its envelope, which is the sum of a tick's sizes.
ONSET_BITS = 5

MAX_EVIDENCES = 1 << 22
MAX_WIDE_REACH = 4096


@dataclass(frozen=True, kw_only=True)
class FrontParameters:
    """`sizing.sized` fits one to a room. Microphones count from 0.

    A block is `frames` frames. The wide pairs take it in `segments` equal parts.
    """

    microphones: int
    close_pairs: tuple[Pair, ...]
    wide_pairs: tuple[Pair, ...]
    frames: int = 50
    segments: int = 10
    evidence_bits: int = 4
    rule: Rule = field(default_factory=Rule)

    sample_rate: int = setting(8000, 1000, 48_000)
    frame_samples: int = setting(100, TICK, 600)
    whitening: int = setting(5, 1, 32)
    taps: int = setting(8, 4, 32)
    delay_steps: int = setting(16, 1, 64)
    close_reach: int = setting(75, 1, 2047)
    wide_reach: int = setting(112, 1, MAX_WIDE_REACH)

    def __post_init__(self) -> None:
        check_ranges(self)
        if not self.pairs:
            raise InputError("most_close_pairs and most_wide_pairs leave no pair to compare")
        if self.frame_samples % TICK:
            raise InputError(f"frame_samples must be a multiple of {TICK}")
        if self.frames % self.segments:
            raise InputError(f"{self.frames} frames make no {self.segments} equal segments")
        if self.taps % 2:
            raise InputError("taps must be even")
        if self.delay_steps.bit_count() != 1:
            raise InputError("delay_steps must be a power of 2")
        if self.delays * self.frames * len(self.close_pairs) > MAX_EVIDENCES:
            raise InputError("a block has too many evidences; use fewer delay_steps")

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.close_pairs + self.wide_pairs

    @property
    def block_samples(self) -> int:
        return self.frames * self.frame_samples

    @property
    def segment_frames(self) -> int:
        return self.frames // self.segments

    @cached_property
    def leaders(self) -> tuple[int, ...]:
        return leaders(self.microphones, self.close_pairs)

    @cached_property
    def time_reaches(self) -> tuple[int, ...]:
        """The most that each microphone's entry in `Delays.times` can be, either way."""
        hops = [0 if leader == mic else self.microphones for mic, leader in enumerate(self.leaders)]
        for _ in hops:
            for first, second in self.close_pairs:
                nearer = min(hops[first], hops[second]) + 1
                hops[first], hops[second] = min(hops[first], nearer), min(hops[second], nearer)
        return tuple(count * self.close_reach or self.wide_reach for count in hops)

    @property
    def delays(self) -> int:
        """The delays that a close pair weighs: `close_reach` steps each side of zero."""
        return 2 * self.close_reach + 1

    @property
    def lag_reach(self) -> int:
        """The whole lags each side of zero that those delays are interpolated from."""
        return self.close_reach // self.delay_steps + self.taps // 2

    @property
    def lags(self) -> int:
        return 2 * self.lag_reach + 1

    @property
    def wide_lags(self) -> int:
        return 2 * self.wide_reach + 1

    @cached_property
    def damping_energy(self) -> int:
        """What is added to a close pair's energy, so that a fading frame says little."""
        return math.ceil(self.rule.damping * self.frame_samples)


def leaders(microphones: int, close_pairs: tuple[Pair, ...]) -> tuple[int, ...]:
    """For each microphone, the first of those that close pairs join it to."""
    firsts = list(range(microphones))
    for pair in close_pairs:
        kept, merged = sorted(firsts[microphone] for microphone in pair)
        firsts = [kept if first == merged else first for first in firsts]
    return tuple(firsts)
