"""A block of random evidences and levels."""

import numpy as np

from stochloc.golden.front.front_end import Heard
from stochloc.golden.front.levels import Levels, busy_peaks
from stochloc.golden.front.parameters import BANDS


def random_block(machine, rng):
    frames, pairs = machine.frames * BANDS, len(machine.close_pairs)
    close = rng.integers(1 << machine.evidence_bits, size=(pairs, machine.delays, frames))
    wide = rng.integers(8, size=(machine.segments, len(machine.wide_pairs), machine.wide_lags))
    peaks, loudness = rng.integers([[3 * busy_peaks(machine)], [20]], size=(2, frames))
    bars = rng.integers(8, 20, BANDS)
    levels = Levels(np.float32(peaks), np.float32(loudness), np.zeros(0), None, np.float32(bars))
    return Heard(None, np.float32(close), np.float32(wide * (rng.random(wide.shape) < 0.5)), levels)
