"""The one object that sizes the stream chip's model, RTL and reports."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from ..errors import require_known
from ..front.parameters import BANDS, FrontParameters
from ..front.wide_pairs import WIDE_EVIDENCE_BITS
from ..results import MAX_TALKERS
from ..settings import setting
from ..sources import SOURCES

#: Past the knee, a frame's support counts this many times more. A clear fit is seldom an echo.
STEEPER = 2
#: The heaviest that a frame can weigh.
MOST_WEIGHT = 4
#: What `stream-stochastic` changes.
STOCHASTIC = {"cycles": 32}

_SAMPLE_SHIFT = 5
_HALF_SCORE_SPREADS = 0.4


@dataclass(frozen=True, kw_only=True)
class StreamParameters(FrontParameters):
    """One stream chip. `geometry.parameters_for` sizes it for a room.

    docs/stream.md describes each setting.
    """

    RETIRED: ClassVar = (
        *("band_bits", "onset", "damping", "clip", "evidence_bits", "softness", "chance"),
        *("noise_fit", "margin", "knee", "lively_score", "lively_noise_fit", "lively_margin"),
        *("claim_shift", "trust", "floor_margin", "floor_depth", "steady_margin", "count_shift"),
        "sharpness",
    )

    most_close_pairs: int = setting(8, 0, 16)
    most_wide_pairs: int = setting(28, 0, 120)
    lines: int = setting(1024, 2, 1 << 16)
    wide_span: int = setting(7, 1, 1023)
    prior: bool = setting(True)
    max_talkers: int = setting(4, 1, MAX_TALKERS + 1)
    least_score: float = setting(0.1, 0, 0.99)

    # Bit streams in place of sums, unless `cycles` is 0.
    cycles: int = setting(0, 0, 64)
    source: str = setting("lfsr")
    seed: int = setting(0, 0, 1 << 32)

    # Ports that show every evidence and score. Co-simulation always has them.
    probe: bool = setting(False)

    # The slowest clock that the chip must keep up at; 0 chooses one.
    clock_hz: int = setting(0, 0, 1_000_000_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_known(self.source, SOURCES, "random source")

    @property
    def stochastic(self) -> bool:
        return self.cycles > 0 and bool(self.close_pairs)

    @property
    def sample_shift(self) -> int:
        """The mean line is taken from 2 to this power of the lines."""
        return min(_SAMPLE_SHIFT, self.lines.bit_length() - 1)

    # A line's total in one column.

    @property
    def most_close(self) -> int:
        """The greatest sum of the close pairs' evidence."""
        return len(self.close_pairs) * ((1 << self.evidence_bits) - 1)

    @property
    def most_wide(self) -> int:
        return len(self.wide_pairs) * ((1 << WIDE_EVIDENCE_BITS) - 1)

    @property
    def most_total(self) -> int:
        return (self.most_close << self.rule.close_shift) + self.most_wide

    @cached_property
    def spread(self) -> float:
        """How far a total strays by chance, with the pairs taken as independent."""
        return math.hypot(*self._spreads)

    @property
    def _spreads(self) -> tuple[float, float]:
        close, wide = self.rule.close_spread * 2**self.rule.close_shift, self.rule.wide_spread
        return close * math.sqrt(len(self.close_pairs)), wide * math.sqrt(len(self.wide_pairs))

    @cached_property
    def chance(self) -> int:
        return round(self.rule.chance * self.spread)

    @cached_property
    def margin(self) -> int:
        return round(self.rule.margin * self.spread)

    @cached_property
    def knee(self) -> int:
        return round(self.rule.knee * self.spread)

    # Scores.

    @property
    def most_score(self) -> int:
        return self.frames * BANDS * MOST_WEIGHT * (1 + STEEPER) * self.most_total

    @cached_property
    def half_score(self) -> float:
        """The chip's score that users see as 0.5: about what a talker gets in a lively room.

        A wide pair's luck holds for every column of a segment, so it adds up that much faster.
        """
        close, wide = self._spreads
        luck = math.sqrt(close**2 + wide**2 * self.segment_frames * BANDS)
        return self.frames * BANDS * _HALF_SCORE_SPREADS * luck

    @cached_property
    def least_chip_score(self) -> int:
        """`least_score`, as the chip counts."""
        return int(self.half_score * self.least_score / (1 - self.least_score))
