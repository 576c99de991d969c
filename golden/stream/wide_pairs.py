"""Evidence from wide pairs: how often, over a block, their peaks coincide at each whole lag."""

from __future__ import annotations

import numpy as np

from ..arrays import Ints
from .arithmetic import History, Numbers
from .parameters import StreamParameters


class WidePairs:
    """Correlates samples cut to −1, 0 and 1, which leaves little but onsets and pitch pulses."""

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        self._signs = History(2 * machine.wide_reach)
        sides = np.transpose(machine.wide_pairs)
        self._sides = [np.unique(side, return_inverse=True) for side in sides]

    def run(self, samples: Numbers) -> Ints:
        """Agreements less disagreements in a block of whitened `samples`: (pairs, wide_lags)."""
        clip, reach = self._machine.clip_level, self._machine.wide_reach
        signs = self._signs.extend((samples >= clip).astype(np.float32) - (samples < -clip))
        # An FFT is only the quick way to these sums; rounded, they are exact.
        size = _fast_length(signs.shape[1])
        (firsts, rows), (seconds, columns) = self._sides
        middles = np.fft.rfft(signs[firsts, reach:-reach], size).conj()
        sums = np.fft.irfft(middles[rows] * np.fft.rfft(signs[seconds], size)[columns])
        return np.asarray(np.rint(sums[:, 2 * reach :: -1]).astype(np.int32))


def _fast_length(least: int) -> int:
    """A length with only small factors. SciPy has this, but takes longer to import than we run."""
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in (1, 3, 5, 9, 15, 25, 27, 45))
