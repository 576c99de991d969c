"""What a block's levels say: where there is only steady noise, and which microphones are dead.

`levels` has shape (microphones, frames, bands); `loudest` is its greatest over the microphones.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Bools
from ..jit import vectorised
from .arithmetic import Numbers
from .parameters import BANDS, DEAD_MARGIN, SPAN_FRAMES, StreamParameters


def dead_microphones(levels: Numbers) -> tuple[int, ...]:
    peaks = levels.max(axis=(1, 2)).tolist()
    return tuple(mic for mic, peak in enumerate(peaks) if peak + DEAD_MARGIN < max(peaks))


def noise_frames(machine: StreamParameters, loudest: Numbers) -> Bools:
    """Where a band lies on its floor, if that is high enough to matter: (frames, bands)."""
    noise = np.empty(loudest.shape, bool)
    _on_floor(loudest, machine.floor_margin, machine.floor_depth, noise)
    return noise


@vectorised
def _on_floor(loudest: Numbers, margin: int, depth: int, noise: Bools) -> None:
    for band in range(BANDS):
        floor = peak = loudest[0, band]
        for level in loudest[:, band]:
            floor, peak = min(floor, level), max(peak, level)
        for frame, level in enumerate(loudest[:, band]):
            noise[frame, band] = level < floor + margin and peak < floor + depth


def is_steady(machine: StreamParameters, loudest: Numbers) -> bool:
    """Whether the block holds no speech: its spans all peak at much the same level.

    A span with a silent frame is left out, so noise that is cut off is still steady.
    """
    return _peaks_spread(loudest, machine.silent_level) < machine.steady_margin


@vectorised
def _peaks_spread(loudest: Numbers, silent: int) -> float:
    """−inf where every span is left out."""
    lowest, highest = np.inf, -np.inf
    for span in range(len(loudest) // SPAN_FRAMES):
        least, peak = np.inf, -np.inf
        for low, high in loudest[span * SPAN_FRAMES :][:SPAN_FRAMES]:
            least, peak = min(least, max(low, high)), max(peak, low, high)
        if least >= silent:
            lowest, highest = min(lowest, peak), max(highest, peak)
    return highest - lowest
