"""What a block's levels say: which frames are only noise, and which microphones are dead."""

from __future__ import annotations

import numpy as np

from ..arrays import Bools
from .arithmetic import Numbers
from .parameters import LEVEL_FRACTION, SPAN_FRAMES, StreamParameters

#: A microphone whose loudest frame is 36 dB under another's is dead.
DEAD_MARGIN = 6 << LEVEL_FRACTION


def dead_microphones(levels: Numbers) -> Bools:
    """From the `levels` (microphones, frames) of one block."""
    peaks = levels.max(axis=1)
    return np.asarray(peaks + DEAD_MARGIN < peaks.max())


def audible_frames(machine: StreamParameters, levels: Numbers) -> Bools:
    """The frames that rise above the block's quietest, which steady noise cannot."""
    loudest = levels.max(axis=0)
    return np.asarray(loudest >= loudest.min() + machine.floor_margin)


def is_steady(machine: StreamParameters, levels: Numbers) -> bool:
    """Whether the block holds no speech: its spans all peak at much the same level.

    A span with a frame of digital silence is left out, so noise that is cut off is still steady.
    """
    whole = machine.frames // SPAN_FRAMES * SPAN_FRAMES
    spans = levels.max(axis=0)[:whole].reshape(-1, SPAN_FRAMES)
    peaks = spans.max(axis=1)[spans.min(axis=1) > 0]
    return bool(not peaks.size or peaks.max() < peaks.min() + machine.steady_margin)
