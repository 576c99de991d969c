"""The sizes of `software`, and the constants of its mixture."""

from __future__ import annotations

from dataclasses import dataclass

from ..results import BLOCK_SECONDS, BLOCK_SECONDS_RANGE
from ..settings import check_ranges, setting

SAMPLE_RATE = 16_000
#: The samples from one frame to the next, for ever wider arrays. A frame is twice as long.
HOPS = 250, 500, 1000
#: A block is a whole number of steps, and a walker takes one place in each.
STEP = 2000
#: A talker is judged over a span of so many samples, and those of a window are found together.
SPAN, WINDOW = 5 * STEP, 40 * STEP


@dataclass(frozen=True, kw_only=True)
class Settings:
    block_seconds: float = setting(BLOCK_SECONDS, *BLOCK_SECONDS_RANGE)

    def __post_init__(self) -> None:
        check_ranges(self)

    @property
    def block_samples(self) -> int:
        return round(self.block_seconds * SAMPLE_RATE / STEP) * STEP


@dataclass(frozen=True, kw_only=True)
class Model:
    """Set by hand, on tuning scenes. A third more or less of any one is within their noise."""

    #: The power of direct sound at which a frame has half its weight.
    damping: float = 4.0
    #: From so many times its spread by chance, a correlation counts as its logarithm.
    knee: float = 4.0

    #: A source's log odds in a frame are `gain` × its evidences' sum ÷ √pairs, less `bias`.
    gain: float = 1.35
    bias: float = 3.5
    #: The evidence of a close pair counts so many times, since echoes disturb it less.
    close_gain: float = 1.3
    #: To take a frame from other sources, it must pass their log odds by this.
    margin: float = 2.5
    #: How much less a frame counts when it may be another's.
    rivalry: float = 0.2
    #: The share of its gain that a place at a wall loses. Mouths are seldom there.
    wall_penalty: float = 0.3

    #: A first echo's weight beside the direct sound's, before the spreading of the wave.
    reflection: float = 0.45
    #: That weight has halved for an echo that has gone so many metres further.
    echo_path: float = 2.0

    #: What a step at 1 m/s costs a walker, as a share of what the best place gains in a step.
    effort: float = 0.03
