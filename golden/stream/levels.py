"""What a block's levels say: where there is only steady noise, and which microphones are dead.

`levels` has shape (microphones, frames, bands) throughout.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Bools
from .arithmetic import Numbers
from .parameters import DEAD_MARGIN, SPAN_FRAMES, StreamParameters


def dead_microphones(levels: Numbers) -> Bools:
    peaks = levels.max(axis=(1, 2))
    return np.asarray(peaks + DEAD_MARGIN < peaks.max())


def noise_frames(machine: StreamParameters, levels: Numbers) -> Bools:
    """Where a band lies on its floor, if that is high enough to matter: (frames, bands)."""
    loudest = levels.max(axis=0)
    ranked = np.sort(loudest, axis=0)
    floors, peaks = ranked[0], ranked[-1]
    return np.asarray(
        (loudest < floors + machine.floor_margin) & (peaks < floors + machine.floor_depth)
    )


def is_steady(machine: StreamParameters, levels: Numbers) -> bool:
    """Whether the block holds no speech: its spans all peak at much the same level.

    A span with a silent frame is left out, so noise that is cut off is still steady.
    """
    whole = machine.frames // SPAN_FRAMES * SPAN_FRAMES
    spans = np.maximum(*levels.max(axis=0)[:whole].T).reshape(-1, SPAN_FRAMES).tolist()
    silent = machine.silent_level
    peaks = [max(span) for span in spans if min(span) >= silent]
    return not peaks or bool(max(peaks) < min(peaks) + machine.steady_margin)
