"""The one object that sizes the stream chip's model, RTL and reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from ..errors import require_known
from ..front.parameters import BANDS, FrontParameters
from ..matrix import reader
from ..matrix.parameters import ARITHMETICS, MatrixParameters
from ..matrix.rule import VoteRule, fitted
from ..matrix.worth import FULL_WORTH, most_total
from ..results import BLOCK_SECONDS, BLOCK_SECONDS_RANGE, MAX_TALKERS
from ..search import LEAST_SCORE
from ..settings import setting

#: What `stream-stochastic` changes.
STOCHASTIC = {"arithmetic": "stochastic"}

#: The bits of a stream by default, which is also what a sure vote weighs with logarithms.
_CYCLES = 16
#: The votes that the bank holds beyond its `duty`, which holds only in the long run. Set by hand:
#: speech seldom brings more.
_SPARE_VOTES = 20


@dataclass(frozen=True, kw_only=True)
class StreamParameters(FrontParameters):
    """One stream chip. `geometry.parameters_for` sizes it for a room.

    docs/stream.md describes each setting.
    """

    RETIRED: ClassVar = (
        *("band_bits", "onset", "damping", "clip", "evidence_bits", "softness", "chance"),
        *("noise_fit", "margin", "knee", "lively_score", "lively_noise_fit", "lively_margin"),
        *("claim_shift", "trust", "floor_margin", "floor_depth", "steady_margin", "count_shift"),
        *("sharpness", "source"),
    )

    vote_rule: VoteRule = field(default_factory=fitted)

    # That of `segments` at 8 kHz. At another rate, `frames` come as near as they can.
    block_seconds: float = setting(BLOCK_SECONDS, *BLOCK_SECONDS_RANGE)
    most_close_pairs: int = setting(8, 0, 16)
    most_wide_pairs: int = setting(28, 0, 120)
    lines: int = setting(1024, 2, 1 << 16)
    wide_span: int = setting(7, 1, 1023)
    duty: float = setting(1.0, 0.1, 1)
    prior: bool = setting(True)
    max_talkers: int = setting(4, 1, MAX_TALKERS + 1)
    least_score: float = setting(LEAST_SCORE, 0, 0.99)

    arithmetic: str = setting("log")
    # Stored room files ask for logarithms with 0.
    cycles: int = setting(_CYCLES, 0, 64)
    seed: int = setting(0, 0, 1 << 32)

    # Packets also carry the block's votes.
    bank: bool = setting(False)
    # Ports that show every evidence, vote and score. Co-simulation always has them.
    probe: bool = setting(False)

    # The slowest clock that the chip must keep up at; 0 chooses one.
    clock_hz: int = setting(0, 0, 1_000_000_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_known(self.arithmetic, ARITHMETICS, "arithmetic")

    @property
    def stochastic(self) -> bool:
        return self.arithmetic == "stochastic" and self.cycles > 0

    # The matrix.

    @property
    def pooled(self) -> int:
        """The front end's band-frames in a frame of the matrix.

        Wide pairs have new evidences only once a segment, so alone they vote only that often.
        """
        return 1 if self.close_pairs else self.segment_frames * BANDS

    @cached_property
    def matrix(self) -> MatrixParameters:
        """The matrix that the chip works a line at a time. It has a column for each pair."""
        cycles = self.cycles if self.stochastic else _CYCLES
        return MatrixParameters(
            lines=self.lines,
            columns=len(self.pairs),
            frames=self.frames * BANDS // self.pooled,
            arithmetic="stochastic" if self.stochastic else "log",
            evidence_bits=(max(cycles, _CYCLES) - 1).bit_length(),
            cycles=cycles,
            source="sobol",
            seed=self.seed,
        )

    @cached_property
    def slope(self) -> float:
        """The natural logarithm of what a step of a line's total is worth."""
        rule = self.vote_rule
        return rule.sharpness / (most_total(self, rule) + rule.dullness)

    @property
    def full_weight(self) -> int:
        return self.matrix.cycles * FULL_WORTH

    # The bank, and its scores.

    @property
    def most_votes(self) -> int:
        """The bank drops any more of a block."""
        return min(round(self.duty * self.matrix.frames) + _SPARE_VOTES, self.matrix.frames)

    @property
    def most_score(self) -> int:
        """As the reader counts, before `stress`."""
        return reader.most_score(self.most_votes * self.full_weight)

    @cached_property
    def stress(self) -> reader.Stress:
        share = self.vote_rule.close_half if self.close_pairs else self.vote_rule.spread_half
        votes = self.duty * self.matrix.frames
        return reader.Stress.of(share, votes * self.full_weight, self.block_seconds)

    @cached_property
    def half_score(self) -> float:
        """The score in a packet that users see as 0.5: about what a faint talker gets."""
        return self.stress.half_score

    @cached_property
    def least_chip_score(self) -> int:
        """`least_score`, as the reader counts."""
        return self.stress.least(self.least_score)
