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
        self._first, self._second = np.transpose(machine.wide_pairs)

    def run(self, samples: Numbers) -> Ints:
        """Agreements less disagreements in a block of whitened `samples`: (pairs, wide_lags)."""
        clip, reach = self._machine.clip_level, self._machine.wide_reach
        signs = self._signs.extend((samples >= clip).astype(np.float32) - (samples < -clip))
        # An FFT is only the quick way to these sums; rounded, they are exact.
        size = -(-signs.shape[1] // 512) * 512
        firsts, rows = np.unique(self._first, return_inverse=True)
        seconds, columns = np.unique(self._second, return_inverse=True)
        middles = np.fft.rfft(signs[firsts, reach:-reach], size).conj()
        sums = np.fft.irfft(middles[rows] * np.fft.rfft(signs[seconds], size)[columns])
        return np.asarray(np.rint(sums[:, 2 * reach :: -1]).astype(np.int32))
