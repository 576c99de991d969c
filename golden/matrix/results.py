"""What the matrix leaves behind after a frame."""

from __future__ import annotations

from dataclasses import dataclass

from ..arrays import Floats, Ints


@dataclass(frozen=True)
class Frame:
    """The line counters after `cycles` cycles, and the vote for `line`; weight 0 is no vote.

    In floating point, `counts` are the counts to be expected.
    """

    counts: Ints | Floats
    posterior: Floats
    cycles: int
    line: int
    weight: float
