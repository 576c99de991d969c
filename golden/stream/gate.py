"""Which frames may vote. The others are not even correlated."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints
from ..front.levels import Levels, grades
from ..front.parameters import BANDS
from .parameters import StreamParameters


class Marks(NamedTuple):
    """Of each frame of the matrix: whether it is `live`, its onsets' grade, and if it is quiet."""

    live: Bools
    grades: Ints
    quiet: Bools


class Gate:
    """A frame is live if its peaks reach a threshold, which holds the live ones to `duty` of all.

    For that, the threshold rises after a live frame and falls after any other, but never below
    `least_peaks`. Wide pairs alone vote so seldom that all their frames are live.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine, self._threshold = machine, least_peaks(machine)

    def run(self, levels: Levels) -> Marks:
        machine = self._machine
        if not machine.close_pairs:
            peaks, loudness = (
                each.reshape(-1, machine.pooled) for each in (levels.peaks, levels.loudness)
            )
            quiet = loudness.max(axis=1) < levels.bars.max()
            graded = grades(machine, peaks.sum(axis=1), machine.pooled)
            return Marks(np.ones(len(peaks), bool), graded, quiet)
        least, (rise, fall), live = least_peaks(machine), threshold_steps(machine), []
        for each in levels.peaks.tolist():
            live.append(each >= self._threshold)
            self._threshold = max(self._threshold + (rise if live[-1] else -fall), least)
        return Marks(np.array(live), grades(machine, levels.peaks), levels.quiet)


def least_peaks(machine: StreamParameters) -> int:
    return math.ceil(machine.rule.faint * machine.microphones * machine.frame_samples)


def threshold_steps(machine: StreamParameters) -> tuple[int, int]:
    """Up, and down. They balance when `duty` of the frames are live."""
    both = max(least_peaks(machine) // BANDS, 2)
    fall = max(round(both * machine.duty), 1)
    return both - fall, fall
