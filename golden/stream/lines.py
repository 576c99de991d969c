"""Line scores: the close pairs' evidence combined, by sums or by bit streams."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..arrays import Ints
from ..sources import Tape
from .arithmetic import BitTrue, Exact, Numbers
from .parameters import BANDS, ECHO_SHIFT, StreamParameters


def echoed(machine: StreamParameters, delays: Ints) -> Ints:
    """`delays` as they sound in a lively room.

    Echoes from floor and ceiling come too soon to whiten away, and pull every delay toward zero.
    """
    pull = delays - machine.close_reach + (1 << ECHO_SHIFT - 1) >> ECHO_SHIFT
    return np.asarray(delays - pull)


def line_totals(
    machine: StreamParameters, arithmetic: Exact, delays: Ints, evidence: Numbers
) -> Numbers:
    """How well each line's `delays` fit in each frame and band: (lines, frames × bands)."""
    if not machine.stochastic:
        return _combine(np.add, evidence, delays)
    if isinstance(arithmetic, BitTrue):
        streams = np.take_along_axis(_bit_streams(machine), evidence, axis=1)
        return np.asarray(np.bitwise_count(_combine(np.bitwise_and, streams, delays)))
    return machine.cycles * _combine(np.multiply, evidence / 2**machine.evidence_bits, delays)


def _combine(operation: np.ufunc, columns: Numbers, delays: Ints) -> Numbers:
    totals: Numbers = columns[0].take(delays[0], axis=0)
    for column, rows in zip(columns[1:], delays[1:], strict=True):
        operation(totals, column.take(rows, axis=0), out=totals)
    return totals


@lru_cache(maxsize=8)
def _bit_streams(machine: StreamParameters) -> Ints:
    """The stream of each evidence, a bit a cycle: (pairs, evidences, frames × bands).

    Every line sees the same random numbers, so two lines differ only where their evidence does.
    """
    pairs, bits = len(machine.close_pairs), machine.evidence_bits
    tape = Tape(machine.source, columns=pairs, bits=bits, seed=machine.seed)
    numbers = tape.peek(machine.frames * machine.cycles).T.reshape(pairs, 1, machine.frames, -1)
    fires = np.arange(1 << bits)[:, None, None] >= np.maximum(numbers, 1)
    words = (fires.astype(np.uint64) << np.arange(machine.cycles, dtype=np.uint64)).sum(axis=-1)
    return np.asarray(np.repeat(words, BANDS, axis=-1))
