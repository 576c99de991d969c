"""The close pairs' evidence, multiplied as the paper does it: by bit streams and an AND gate."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints
from ..front.parameters import BANDS
from ..sources import numbers
from .parameters import StreamParameters

PROBABILITY_BITS = 8


def stream_sums(machine: StreamParameters, close: Floats, delays: Ints) -> Floats:
    """Each line's sum of evidence, estimated from a count of ones: shape (lines, columns).

    `close` has shape (pairs, delays, columns), and `delays` (pairs, lines) indexes it.
    """
    streams = np.take_along_axis(_streams(machine), close.astype(np.intp), axis=1)
    ones = np.bitwise_and.reduce(streams[np.arange(len(streams))[:, None], delays])
    return np.asarray(logarithms(machine).take(np.bitwise_count(ones)), np.float32)


def probabilities(machine: StreamParameters) -> Ints:
    """The level that each evidence's stream fires at. The highest evidence always fires."""
    below = np.arange(1 << machine.evidence_bits)[::-1]
    chances = 2 ** (-below * machine.rule.stream_octaves / machine.most_close)
    return np.asarray(np.rint(chances * (1 << PROBABILITY_BITS)) - 1, int)


def logarithms(machine: StreamParameters) -> Ints:
    """The sum of evidence that each count of ones stands for."""
    octaves = np.log2(np.maximum(np.arange(machine.cycles + 1), 1e-9) / machine.cycles)
    sums = machine.most_close * (1 + octaves / machine.rule.stream_octaves)
    return np.asarray(np.rint(np.maximum(sums, 0)), int)


@lru_cache(maxsize=8)
def _streams(machine: StreamParameters) -> Ints:
    """The stream of each evidence, a bit a cycle: (pairs, evidences, columns).

    Every line sees the same random numbers, so two lines differ only where their evidence does.
    """
    pairs = len(machine.close_pairs)
    sizes = {"sources": pairs, "bits": PROBABILITY_BITS, "cycles": machine.frames * machine.cycles}
    drawn = numbers(machine.source, seed=machine.seed, **sizes)
    fires = probabilities(machine)[:, None, None] >= drawn.T.reshape(pairs, 1, machine.frames, -1)
    words = (fires.astype(np.uint64) << np.arange(machine.cycles, dtype=np.uint64)).sum(axis=-1)
    return np.asarray(np.repeat(words, BANDS, axis=-1))
