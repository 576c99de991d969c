"""From a design and some speech to the chip's area, speed and power."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from .designs import DEFAULT_DESIGN, make_design
from .designs.base import Design
from .example import example_recording
from .files.audio import Recording, array_recording
from .golden.arrays import Floats
from .golden.errors import InputError, require_range
from .golden.room import PAPER_ROOM, Room
from .locating import split_blocks
from .synth.flow import measure
from .synth.library import load_library
from .synth.report import Report

MAX_BLOCKS = 1000


def synthesize(
    audio: ArrayLike | None = None,
    rate: float | None = None,
    *,
    room: Room = PAPER_ROOM,
    design: str = DEFAULT_DESIGN,
    settings: Mapping[str, object] | None = None,
    liberty: str | PathLike[str] | None = None,
    blocks: int = 1,
    clock_gating: bool = True,
    flat: bool = False,
) -> Report:
    """Report what the chip costs on `audio`, shape (samples, channels), as `stochloc synth` does.

    With no `audio`, it hears the bundled speech. `liberty` defaults to osu018.
    """
    machine = make_design(design, room, settings)
    if audio is None:
        recording, _ = example_recording(room)
    elif rate is None:
        raise InputError("audio needs its sample rate")
    else:
        recording = array_recording(audio, rate, room)
    heard = loudest_blocks(recording, machine, blocks)
    library = load_library(liberty)
    return measure(machine.hardware(heard), library, clock_gating=clock_gating, flat=flat)


def loudest_blocks(recording: Recording, design: Design, count: int) -> list[Floats]:
    """The `count` blocks in a row that hold the most sound, so that a pause flatters no figure."""
    require_range("the number of blocks", count, 1, MAX_BLOCKS)
    window: deque[Floats] = deque(maxlen=count)
    powers: deque[float] = deque(maxlen=count)
    loudest, most = [], -1.0
    for block, _ in split_blocks(recording, design):
        window.append(block)
        powers.append(float(np.var(block, axis=0).sum()))
        if sum(powers) >= most:
            loudest, most = list(window), sum(powers)
    return loudest
