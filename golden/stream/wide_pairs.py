"""Evidence from wide pairs: how often, over a block, their peaks coincide at each whole lag."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.extending import intrinsic

from ..arrays import Ints
from ..jit import vectorised
from .arithmetic import History, Numbers
from .parameters import StreamParameters

_WORD_BITS = 64


class WidePairs:
    """Correlates samples cut to −1, 0 and 1, which leaves little but onsets and pitch pulses."""

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        self._pairs = np.array(machine.wide_pairs)
        self._firsts, self._seconds = (np.array(sorted({*side})) for side in self._pairs.T)
        self._samples = History(2 * machine.wide_reach)

    def run(self, samples: Numbers) -> Ints:
        """Agreements less disagreements in a block of whitened `samples`: (pairs, wide_lags)."""
        machine, joined = self._machine, self._samples.extend(samples)
        reach, stride = machine.wide_reach, -(-samples.shape[1] // _WORD_BITS)
        middles = np.zeros((len(samples), 2, stride), np.int64)
        wholes = np.zeros((len(samples), 2, stride + 2 * reach), np.int64)
        _pack(joined, self._firsts, reach, machine.clip_level, stride, middles)
        _pack(joined, self._seconds, 0, machine.clip_level, stride, wholes)
        counts = np.zeros((len(self._pairs), machine.wide_lags), np.int32)
        _count(middles, wholes, self._pairs, counts)
        return counts[:, ::-1].copy()  # a greater lag looks further back


@vectorised
def _pack(samples: Numbers, mics: Ints, margin: int, clip: int, stride: int, words: Ints) -> None:
    """Mark the samples that reach `clip` in `words[:, 0]`, and the negative ones in `words[:, 1]`.

    Bit b of word w is sample b × `stride` + w, so a lag is an offset in words and needs no shift.
    """
    for mic in mics:
        for bit in range(_WORD_BITS):
            run = samples[mic, margin + bit * stride : samples.shape[1] - margin]
            for at in range(min(len(run), words.shape[2])):
                words[mic, 0, at] |= ((run[at] >= clip) | (run[at] < -clip)) << bit
                words[mic, 1, at] |= (run[at] < 0) << bit


@vectorised
def _count(middles: Ints, wholes: Ints, pairs: Ints, counts: Ints) -> None:
    for pair in range(len(pairs)):
        first, second = middles[pairs[pair, 0]], wholes[pairs[pair, 1]]
        for at in range(first.shape[1]):
            peak, sign, peaks, signs = first[0, at], first[1, at], second[0, at:], second[1, at:]
            for offset in range(counts.shape[1]):
                both = peak & peaks[offset]
                counts[pair, offset] += _ones(both) - 2 * _ones(both & (sign ^ signs[offset]))


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_: Any, word: Any) -> Any:
    """The number of bits that are set in `word`, by the processor's own instruction."""
    return word(word), lambda _context, builder, _signature, values: builder.ctpop(values[0])
