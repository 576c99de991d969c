"""What any machine says about one block. Its work ends at cells and scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from .arrays import Floats

BLOCK_SECONDS = 0.625
#: What the setting `block_seconds` may be.
BLOCK_SECONDS_RANGE = 0.125, 1.25
#: The most talkers that a block can be asked for, and the most people in one recording.
MAX_TALKERS = 8
MAX_PEOPLE = 16


@dataclass(frozen=True, eq=False)
class Fix:
    """What a design with no chip's limits adds to a pick.

    `point`, shape (3,), is off the grid. `cloud`, shape (samples, 3), holds draws from where the
    source may be. `existence` is the chance that it is a talker, and `chance` that a talker
    speaks there in this block. One that `walks` is on a path, and not in a seat.
    """

    point: Floats
    cloud: Floats
    existence: float
    chance: float
    walks: bool = False


@dataclass(frozen=True)
class Pick:
    """A line of the machine that holds a sound, with a score from 0 to 1.

    `quiet` is the share of its support that came from the block's quietest frames. It is high for
    a steady sound, and low for a talker.
    """

    line: int
    score: float
    quiet: float = 0.0
    fix: Fix | None = None


@dataclass(frozen=True, kw_only=True)
class BlockResult:
    """The picks of one block, strongest first.

    `dead` names the microphones, from 0, that the chip found silent, and `levels` has each one's
    highest, in steps of 0.75 dB, if the machine gives them.
    `cycles` counts the clock cycles simulated, on an RTL run. `arrays` holds the working, for
    `--dump` and `--plot`: every design gives `fused` (lines,) and `posteriors` (frames, lines).
    """

    picks: tuple[Pick, ...]
    dead: tuple[int, ...] = ()
    levels: tuple[int, ...] = ()
    cycles: int | None = None
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict, compare=False)
