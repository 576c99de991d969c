"""What a block's levels say: which frames have onsets, and how loud each microphone is."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..jit import vectorised
from ..results import BLOCK_SECONDS, BLOCK_SECONDS_RANGE
from .arithmetic import level
from .onsets import Bands, peak
from .parameters import BANDS, TICK, FrontParameters

#: A microphone this many levels under another, 36 dB, is dead.
DEAD_MARGIN = 48
#: A frame's onsets have one of so many grades.
GRADES = 3
_SHORTEST = BLOCK_SECONDS / BLOCK_SECONDS_RANGE[0]


class Levels(NamedTuple):
    """Each band-frame's sum of `peaks`, and its `loudness` as a level.

    `loudest` has a level for each microphone. `floors` has one for each band, and so has `bars`,
    under which a frame is quiet.
    """

    peaks: Floats
    loudness: Floats
    loudest: Floats
    floors: Floats
    bars: Floats

    @property
    def quiet(self) -> Bools:
        return np.asarray(self.loudness.reshape(-1, BANDS) < self.bars).ravel()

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
    """A frame is `quiet` if it is near the floor.

    Whatever is heard best when all else is quiet is a steady sound, and no talker. The floor is
    the block's quietest frame. Speech may have no pause in a block, so it rises only a level from
    the block `before`.
    """
    rule = front.rule
    peaks = np.zeros((front.frames, BANDS), np.float32)
    by_frame, by_microphone = np.ones_like(peaks), np.ones(front.microphones, np.float32)
    _gather(*bands, rule.peak_above, peaks, by_frame, by_microphone)
    loudness = level(by_frame, exact)
    floors = loudness[rule.opening_frames :].min(axis=0)
    if before:
        floors = np.maximum(np.minimum(floors, before.floors + 1), floors - floor_depth(front))
    loudest = level(by_microphone, exact)
    return Levels(peaks.ravel(), loudness.ravel(), loudest, floors, floors + rule.floor_margin)


def floor_depth(front: FrontParameters) -> int:
    """How far the floor may lag. A short block is less likely to hold a pause, so it lags more."""
    shorter = BLOCK_SECONDS * front.sample_rate / front.block_samples
    return round(front.rule.floor_depth * math.sqrt(min(max(shorter, 1), _SHORTEST)))


def grades(front: FrontParameters, peaks: Floats, pooled: int = 1) -> Ints:
    """From 0 to 2, by the sums of `peaks` over so many band-frames."""
    return np.asarray(np.minimum(peaks // (busy_peaks(front) * pooled), GRADES - 1), int)


def busy_peaks(front: FrontParameters) -> int:
    """The sum of a band's peaks, over a frame of every microphone, from which it has grade 1."""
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
