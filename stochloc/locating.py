"""From a recording to talkers, block by block, on any design and back end."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .designs import BACK_ENDS, DEFAULT_DESIGN, make_design
from .designs.base import Design, Run
from .files.audio import Recording, array_recording, regroup
from .golden.arrays import Floats
from .golden.errors import InputError, require_known, require_range
from .golden.results import BLOCK_SECONDS
from .golden.room import PAPER_ROOM, Room
from .tracking import Talker, Tracker

MAX_TALKERS = 8


@dataclass(frozen=True, kw_only=True)
class Block:
    """The talkers between `start` and `end`, in seconds. See `BlockResult` for the rest."""

    start: float
    end: float
    talkers: tuple[Talker, ...]
    cycles: int | None = None
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict, repr=False, compare=False)


def locate(
    audio: ArrayLike,
    rate: float,
    *,
    room: Room = PAPER_ROOM,
    design: str = DEFAULT_DESIGN,
    settings: Mapping[str, object] | None = None,
    talkers: int | None = None,
    on: str = "model",
    detail: bool = False,
) -> list[Block]:
    """Locate the talkers in `audio`, shape (samples, channels), as `stochloc locate` does.

    `detail` fills each block's `arrays` with what `--dump` saves.
    """
    run = Run(on=on, talkers=talkers, detail=detail)
    recording = array_recording(audio, rate, room)
    return list(locate_blocks(recording, make_design(design, room, settings), run))


def locate_blocks(recording: Recording, design: Design, run: Run) -> Iterator[Block]:
    """Yield each block of `recording` as soon as it has been heard."""
    require_known(run.on, BACK_ENDS, "back end")
    if run.talkers is not None:
        require_range("the number of talkers", run.talkers, 1, MAX_TALKERS)
    lengths: deque[float] = deque()

    def blocks() -> Iterator[Floats]:
        for block, seconds in split_blocks(recording, design):
            lengths.append(seconds)
            yield block

    tracker = Tracker(design)
    for number, result in enumerate(design.locate(blocks(), run)):
        start = number * BLOCK_SECONDS
        yield Block(
            start=start,
            end=start + lengths.popleft(),
            talkers=tracker.update(result),
            cycles=result.cycles,
            arrays=result.arrays,
        )


def split_blocks(recording: Recording, design: Design) -> Iterator[tuple[Floats, float]]:
    """Whole blocks at the design's rate, each with the seconds of the recording that it holds.

    A last piece of half a block or more is padded with silence; a shorter one is too little to
    locate from, and is left out.
    """
    size, count = design.block_samples, 0
    for block in regroup(recording.resampled(design.sample_rate), size):
        if 2 * len(block) >= size:
            count += 1
            yield np.pad(block, ((0, size - len(block)), (0, 0))), BLOCK_SECONDS * len(block) / size
    if not count:
        raise InputError(f"{recording.name} is too short: it takes {BLOCK_SECONDS / 2} s to locate")
