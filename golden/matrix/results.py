"""What the matrix takes for a block, and what it leaves behind."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints


class Marks(NamedTuple):
    """What the host says of each frame, with no regard to lines. Both have shape (frames,).

    A vote's weight is multiplied by its frame's worth. That of a `quiet` frame is also summed
    apart, since whatever is heard best when all else is quiet is a steady sound.
    """

    worths: Ints | Floats
    quiet: Bools

    @classmethod
    def even(cls, frames: int) -> Marks:
        return cls(np.ones(frames, int), np.zeros(frames, bool))


class Load(NamedTuple):
    """One block: its `levels`, of shape (frames, rows, N), and its frames' `marks`."""

    levels: Ints
    marks: Marks


class Votes(NamedTuple):
    """Each frame's line counters after `cycles` cycles, and its vote; weight 0 is no vote.

    `counts` and `posteriors` have shape (frames, lines). In floating point, `counts` are the
    counts to be expected.
    """

    counts: Ints | Floats
    posteriors: Floats
    cycles: Ints
    lines: Ints
    weights: Ints | Floats


class Bank(NamedTuple):
    """The fusion counters after a block: of all votes, and of quiet frames'. Shape (lines,)."""

    totals: Floats
    quiet: Floats


class Watch(NamedTuple):
    """What a trace is to show: some `frames` of one block, counted through the recording.

    By default those are the first few that vote, and `line` is the first one's winner.
    """

    frames: range | None = None
    line: int | None = None


DEFAULT_WATCH = Watch()
