"""The mixture's constants. They were stepped one at a time on the tuning half of `everyday`."""

from __future__ import annotations

from dataclasses import dataclass

from ..results import BLOCK_SECONDS

SAMPLE_RATE = 16_000
BLOCK = round(BLOCK_SECONDS * SAMPLE_RATE)
#: The samples from one column to the next. Each column is twice as long.
COLUMN = 625
#: So many blocks are explained together.
WINDOW = 8


@dataclass(frozen=True, kw_only=True)
class Model:
    #: The most pairs of microphones to compare.
    pairs: int = 16
    #: The power of direct sound at which a column has half its weight.
    damping: float = 1.0
    #: From so many times its spread by chance, a correlation counts as its logarithm.
    knee: float = 3.0

    #: A source's log odds in a column are `gain` × its evidences' sum ÷ √pairs, less `bias`.
    gain: float = 1.4
    bias: float = 3.5
    #: The evidence of a close pair counts so many times, since echoes disturb it less.
    close_gain: float = 1.3
    #: To take a column from other sources, it must pass their log odds by this.
    margin: float = 1.0
    #: How much less a column counts when it may be another's.
    rivalry: float = 0.3
    #: The share of its gain that a place at a wall loses. Mouths are seldom there.
    wall_penalty: float = 0.3

    #: A first echo's weight beside the direct sound's, before the spreading of the wave.
    reflection: float = 0.45
    #: That weight has halved for an echo that has gone so many metres further.
    echo_path: float = 2.0

    #: So many cells of the grid are refined, divided among the pairs.
    starts: int = 2000
    #: A window keeps so many of its columns: those with the most direct sound.
    columns: int = 96
    #: A cell takes the highest evidence within this share of its span of lags.
    pool: float = 0.4
    #: Sources are sought until one has under this share of the first's gain.
    least_share: float = 0.02
    most_sources: int = 10
