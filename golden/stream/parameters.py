"""The one object that sizes the stream chip's model, RTL and reports."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from ..errors import InputError, require_known
from ..results import MAX_TALKERS
from ..settings import check_ranges, setting
from ..sources import SOURCES

Pair: TypeAlias = tuple[int, int]

SAMPLE_BITS = 16
#: Fraction bits that the whitening filter keeps, so that quiet speech outlives its rounding.
GUARD_BITS = 2
WHITE_BITS = SAMPLE_BITS + GUARD_BITS
REFLECTION_BITS = 5
#: A level is a base-2 logarithm with this many fraction bits: a step is 0.38 dB.
LEVEL_FRACTION = 4
LEVEL_BITS = 9
#: Of the difference between two levels, from which a reflection coefficient is looked up.
TILT_BITS = 7
#: The veto takes levels in steps of two, 0.75 dB. A microphone 36 dB under another is dead.
DEAD_MARGIN = 48
BANDS = 2
#: The low band's filter, in sixteenths. The high band is what it leaves.
LOW_PASS = (-1, 0, 5, 8, 5, 0, -1)
LOW_PASS_BITS = 4
#: Fraction bits of a coherence at a whole lag, and of one interpolated to a delay.
COHERENCE_BITS = 7
FIT_BITS = 8
KERNEL_BITS = 8
#: A prior is stored without its leading 1, so it runs from 8 to 15.
PRIOR_BITS = 3
USUAL_PRIOR = 13
#: Past the knee, a frame's support counts this many times more. A clear fit is seldom an echo.
STEEPER = 2
#: In a lively room, delays seem shorter by one part in 2 to this power.
ECHO_SHIFT = 4
#: The wide pairs compare this many samples at once.
WORD_SAMPLES = 20
#: Steadiness is judged over spans of this many frames, long enough to hold a few pulses of a buzz.
SPAN_FRAMES = 5

MAX_EVIDENCE_WORDS = 1 << 22
MAX_WIDE_REACH = 4096

#: What `stream-stochastic` changes. Products of probabilities want softer evidence than sums do.
STOCHASTIC: Mapping[str, Any] = {
    "cycles": 32,
    "softness": 0.5,
    "margin": 0.06,
    "knee": 0.22,
    "least_score": 0.33,
    "lively_score": 0.87,
    "lively_margin": 0,
}


@dataclass(frozen=True, kw_only=True)
class StreamParameters:
    """One stream chip. `geometry.parameters_for` sizes it for a room.

    docs/stream.md describes each setting. Microphones count from 0.
    """

    microphones: int
    close_pairs: tuple[Pair, ...]
    wide_pairs: tuple[Pair, ...]
    frames: int = 50

    most_close_pairs: int = setting(8, 0, 16)
    most_wide_pairs: int = setting(28, 0, 120)

    # What the geometry table can hold.
    lines: int = setting(1024, 2, 1 << 16)
    delay_steps: int = setting(16, 1, 64)
    close_reach: int = setting(75, 1, 2047)
    wide_reach: int = setting(112, WORD_SAMPLES // 2, MAX_WIDE_REACH)
    wide_span: int = setting(15, 1, 1023)

    # From samples to evidence.
    sample_rate: int = setting(8000, 4000, 48_000)
    frame_samples: int = setting(100, WORD_SAMPLES, 600)
    whitening: int = setting(8, 1, 32)
    band_bits: int = setting(6, 5, 8)
    onset: int = setting(24, 0, 128)
    damping: float = setting(0.05, 0, 4)
    clip: float = setting(1.3, 0.25, 3)
    taps: int = setting(10, 4, 32)
    evidence_bits: int = setting(6, 3, 8)
    softness: float = setting(0.05, 0.001, 10)

    # From evidence to picks.
    chance: float = setting(0.27, -1, 0.99)
    noise_fit: float = setting(0.42, -1, 0.99)
    margin: float = setting(0.05, 0, 1)
    knee: float = setting(0.16, 0, 1)
    lively_score: float = setting(0.82, 0, 0.99)
    lively_noise_fit: float = setting(0.8, -1, 0.99)
    lively_margin: float = setting(0.01, 0, 1)
    claim_shift: int = setting(2, 1, 16)
    trust: int = setting(5, 0, 12)
    prior: bool = setting(True)
    floor_margin: int = setting(5, 0, 64)
    floor_depth: int = setting(34, 0, 255)
    steady_margin: int = setting(5, 0, 64)
    max_talkers: int = setting(4, 1, MAX_TALKERS)
    count_shift: int = setting(10, 0, 32)
    least_score: float = setting(0.21, 0, 0.99)

    # Bit streams in place of sums, unless `cycles` is 0.
    cycles: int = setting(0, 0, 64)
    sharpness: float = setting(1.0, 0.05, 4)
    source: str = setting("lfsr")
    seed: int = setting(0, 0, 1 << 32)

    # The slowest clock that the chip must keep up at; 0 chooses one.
    clock_hz: int = setting(0, 0, 1_000_000_000)

    def __post_init__(self) -> None:
        check_ranges(self)
        require_known(self.source, SOURCES, "random source")
        if not self.close_pairs + self.wide_pairs:
            raise InputError("most_close_pairs and most_wide_pairs leave no pair to compare")
        if self.frame_samples % WORD_SAMPLES:
            raise InputError(f"frame_samples must be a multiple of {WORD_SAMPLES}")
        if self.frames < 2 * SPAN_FRAMES:
            raise InputError(f"a block must hold {2 * SPAN_FRAMES} frames; shorten frame_samples")
        if self.taps % 2:
            raise InputError("taps must be even")
        if self.delay_steps.bit_count() != 1:
            raise InputError("delay_steps must be a power of 2")
        if self.delays * self.frames * len(self.close_pairs) > MAX_EVIDENCE_WORDS:
            raise InputError("the evidence memory is too large; use fewer delay_steps")

    @property
    def stochastic(self) -> bool:
        return self.cycles > 0

    @property
    def block_samples(self) -> int:
        return self.frames * self.frame_samples

    @cached_property
    def leaders(self) -> tuple[int, ...]:
        """For each microphone, the one whose filter and gain it shares: its group's first.

        A close pair must be filtered alike, or its delay would change.
        """
        leaders = list(range(self.microphones))
        for pair in self.close_pairs:
            first, second = sorted(leaders[microphone] for microphone in pair)
            leaders = [first if leader == second else leader for leader in leaders]
        return tuple(leaders)

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The microphones as the chip takes them: group by group, each leader first."""
        return tuple(sorted(range(self.microphones), key=self.leaders.__getitem__))

    # The scale of the samples after the shared gain.

    @cached_property
    def gain_offset(self) -> int:
        """A frame's shift is its reference level, in whole octaves, less this."""
        return round(math.log2(self.frame_samples)) + self.band_bits - 4

    @property
    def nominal(self) -> float:
        """The mean magnitude of the samples of a frame that is as loud as the last."""
        return 2.0**self.gain_offset / self.frame_samples

    @cached_property
    def damping_energy(self) -> int:
        """What is added to a pair's energy in a band, so that a fading frame says little."""
        return 1 + round(self.damping * self.frame_samples * math.pi / 2 * self.nominal**2)

    @cached_property
    def clip_level(self) -> int:
        """A sample that stays under this is 0 to the wide pairs."""
        return max(round(self.clip * self.nominal), 1)

    @cached_property
    def silent_level(self) -> int:
        """The level of a frame whose samples change by about one step in eight."""
        return round(math.log2(self.frame_samples) * (1 << LEVEL_FRACTION) / 2)

    # Close pairs.

    @property
    def delays(self) -> int:
        """The delays that a close pair weighs: `close_reach` steps each side of zero."""
        return 2 * self.close_reach + 1

    @cached_property
    def lag_reach(self) -> int:
        """The whole lags each side of zero that those delays are interpolated from."""
        return self.close_reach // self.delay_steps + self.taps // 2

    @cached_property
    def lags(self) -> int:
        return 2 * self.lag_reach + 1

    # Wide pairs.

    @property
    def wide_lags(self) -> int:
        return 2 * self.wide_reach + 1

    # Widths.

    @property
    def delay_bits(self) -> int:
        return (self.delays - 1).bit_length()

    @property
    def wide_lag_bits(self) -> int:
        return (self.wide_lags - 1).bit_length()

    @cached_property
    def frame_range(self) -> int:
        """The highest score of a line in one band of one frame."""
        return self.cycles or max(len(self.close_pairs), 1) * ((1 << self.evidence_bits) - 1)

    def frame_share(self, share: float) -> int:
        return round(share * self.frame_range)

    @property
    def support_bits(self) -> int:
        steep = self.frame_range - self.frame_share(self.knee)
        return ((self.frame_range + STEEPER * steep) * BANDS * self.frames).bit_length()

    @property
    def trust_bits(self) -> int:
        most = len(self.wide_pairs) * self.block_samples + (1 << self.trust + PRIOR_BITS + 1)
        return most.bit_length()

    @cached_property
    def score_shift(self) -> int:
        """Support times trust loses this many bits, if it must, to fit a 32-bit score."""
        return max(self.support_bits + self.trust_bits - 32, 0)

    # Scores.

    @cached_property
    def half_score(self) -> float:
        """The chip's score that users see as 0.5: about what a talker gets in a lively room."""
        trust = (USUAL_PRIOR << self.trust) + self.block_samples / 40 * len(self.wide_pairs)
        support = BANDS * self.frames * self.frame_range / 80 if self.close_pairs else 1
        return float(trust * support / 2**self.score_shift)

    def chip_score(self, score: float) -> int:
        """A `score` from 0 to 1, as the chip counts it."""
        return int(self.half_score * score / (1 - score))
