"""Eq. 3 on the chip, from the *shortfall* of each evidence: how far it is under its pair's highest.

A column's probability is exp(−slope × shortfall), with a close pair's shortfall in a wide pair's
steps. A line's *count* says how likely it is; at 0 it is out of the running.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints
from ..matrix.draws import Draws, numbers
from .parameters import StreamParameters


def gains(machine: StreamParameters) -> Ints:
    """The steps of a total that a step of each column's evidence is worth."""
    kinds = len(machine.close_pairs), len(machine.wide_pairs)
    return np.repeat([1 << machine.vote_rule.close_shift, 1], kinds)


def shortfalls(machine: StreamParameters) -> Floats:
    """Each one that an evidence can have, in steps of a total: shape (columns, shortfalls)."""
    return np.outer(gains(machine), np.arange(1.0 * (1 << machine.evidence_bits)))


def levels(machine: StreamParameters) -> Ints:
    """The matrix's level for each of `shortfalls`. Level L stands for (L + 1) ÷ 2^b."""
    ones = np.exp(-machine.slope * shortfalls(machine)) * (1 << machine.matrix.evidence_bits)
    return np.asarray(np.maximum(np.rint(ones) - 1, 0), int)


@lru_cache(maxsize=4)
def bit_streams(machine: StreamParameters) -> Ints:
    """An OP block's stream, with a bit for each cycle: shape (frames, columns, shortfalls)."""
    matrix, held = machine.matrix, levels(machine)[..., None]
    drawn = numbers(Draws.of(matrix), range(matrix.frames), matrix.cycles)[:, :, None]
    fires = (held >= drawn) & (held > 0)
    return np.asarray(fires @ (np.uint64(1) << np.arange(matrix.cycles, dtype=np.uint64)))


def full_count(machine: StreamParameters) -> int:
    """That of a line with no shortfall.

    With logarithms, each step of shortfall takes 1 off it, until the line's vote would weigh 0.
    """
    cycles = machine.matrix.cycles
    return cycles if machine.stochastic else math.ceil(math.log(2 * cycles) / machine.slope)


@lru_cache(maxsize=4)
def strengths(machine: StreamParameters) -> Ints:
    """For each count, the line's probability times `cycles`."""
    counts = np.arange(full_count(machine) + 1)
    if machine.stochastic:
        return counts
    chances = np.exp(machine.slope * (counts - counts[-1])) * (counts > 0)
    return np.asarray(np.rint(machine.matrix.cycles * chances), int)
