"""What a block's levels say: how much each frame is worth, and how loud each microphone is."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..jit import vectorised
from .arithmetic import level, looked_up
from .onsets import Bands, peak
from .parameters import BANDS, TICK, FrontParameters

#: A microphone this many levels under another, 36 dB, is dead.
DEAD_MARGIN = 48
_WEIGHTS = np.array([1, 2, 4], np.float32)


class Levels(NamedTuple):
    """`weights` and `quiet` have shape (columns,).

    `loudest` has a level for each microphone, and `floors` one for each band.
    """

    weights: Floats
    quiet: Bools
    loudest: Floats
    floors: Floats

    @property
    def steady(self) -> bool:
        return bool(self.quiet.all())

    @property
    def whole(self) -> tuple[int, ...]:
        """`loudest`, as it is reported."""
        return tuple(map(int, self.loudest.tolist()))

    @property
    def dead(self) -> tuple[int, ...]:
        loudest = self.loudest.tolist()
        return tuple(mic for mic, own in enumerate(loudest) if own + DEAD_MARGIN < max(loudest))


def levels(
    front: FrontParameters, bands: Bands, before: Levels | None, exact: bool = False
) -> Levels:
    """A frame weighs 1, 2 or 4 by its peaks. It is `quiet` if it is near the floor.

    Whatever is heard best when all else is quiet is a steady sound, and no talker. The floor is
    the block's quietest frame. Speech may have no pause in a block, so it rises only a level from
    the block `before`.
    """
    rule = front.rule
    peaks = np.zeros((front.frames, BANDS), np.float32)
    by_frame, by_microphone = np.ones_like(peaks), np.ones(front.microphones, np.float32)
    _gather(*bands, rule.peak_above, peaks, by_frame, by_microphone)
    loudness, busy = level(by_frame, exact), busy_peaks(front)
    weights = looked_up(_WEIGHTS, peaks / busy, 0)
    floors = loudness[rule.opening_frames :].min(axis=0)
    if before:
        floors = np.maximum(np.minimum(floors, before.floors + 1), floors - rule.floor_depth)
    quiet = loudness < floors + rule.floor_margin
    return Levels(weights.ravel(), quiet.ravel(), level(by_microphone, exact), floors)


def busy_peaks(front: FrontParameters) -> int:
    """The sum of a band's peaks, over a frame of every microphone, from which it weighs more."""
    return math.ceil(front.rule.busy * front.microphones * front.frame_samples)


@vectorised
def _gather(
    samples: Floats,
    envelopes: Floats,
    above: int,
    peaks: Floats,
    by_frame: Floats,
    by_microphone: Floats,
) -> None:
    """Sum each frame's peaks, and find the highest envelope of each frame and each microphone."""
    size = samples.shape[2] // len(peaks)
    for mic in range(len(samples)):
        for frame in range(len(peaks)):
            for band in range(BANDS):
                x, total = samples[mic, band, frame * size :], np.float32(0)
                for n in range(size):
                    total += abs(peak(x[n], above))
                peaks[frame, band] += total
                highest = np.float32(0)
                for tick in range(size // TICK):
                    highest = max(highest, envelopes[mic, band, frame * size // TICK + tick])
                by_frame[frame, band] = max(by_frame[frame, band], highest)
                by_microphone[mic] = max(by_microphone[mic], highest)
