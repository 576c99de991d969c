"""What any machine says about one block. Its work ends at cells and scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

BLOCK_SECONDS = 0.625
MAX_TALKERS = 8


@dataclass(frozen=True)
class Pick:
    """A line of the machine that holds a sound, with a score from 0 to 1.

    `quiet` is the share of its support that came from the block's quietest frames. It is high for
    a steady sound, and low for a talker.
    """

    line: int
    score: float
    quiet: float = 0.0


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
