"""From a PDM microphone's bits to samples: one FIR filter, read at every 64th bit."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Ints
from .parameters import FRAME_CLOCKS, clipped

#: The filter spans this many samples, so as many sums are under way for each microphone.
OVERLAP = 4
TAPS = OVERLAP * FRAME_CLOCKS
#: Two bits more than a sample, which is the gain of I2S words and a bit more for the droop.
SUM_BITS = 18
#: The microphones that share an adder.
SHARERS = 4
#: A cycle for each of its sums, and one to finish the last.
FEWEST_SCK_CYCLES = OVERLAP * SHARERS + 1


def taps() -> Ints:
    """h[n] ∝ sin⁴(πn / `TAPS`), with a sum just under 2^`SUM_BITS`.

    Its side lobes fall by 30 dB an octave, as fast as a fifth-order modulator's noise rises. Its
    droop is alike in all channels, and the whitener takes it out.
    """
    window = np.sin(np.pi * np.arange(TAPS) / TAPS) ** 4
    return np.asarray(np.rint(window * ((1 << SUM_BITS) - TAPS) / window.sum()), int)


def empty_sum() -> int:
    """Where a sum starts, so that as many ones as zeros give 0."""
    return -int(taps().sum()) // 2


def decimate(bits: Ints) -> Ints:
    """Sample n of each microphone from the `TAPS` `bits` (clocks, microphones) after 64 n."""
    windows = sliding_window_view(bits, TAPS, axis=0)[::FRAME_CLOCKS]
    return clipped(windows @ taps() + empty_sum())
