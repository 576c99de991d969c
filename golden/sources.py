"""Random sources: each gives a stochastic machine a new number every cycle.

To add one, put its states in `SOURCES` here, and its circuit in `hdl.sources.CIRCUITS`.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from .arrays import Ints
from .jit import vectorised

#: The taps are a primitive polynomial's exponents below x^31. As 2^31 - 1 is prime, the period is
#: full however many steps the register takes a cycle. Few or evenly spaced taps correlate columns.
LFSR_WIDTH = 31
LFSR_TAPS = (0, 1, 4, 7, 13, 16, 21, 23)
#: The Sobol sequence starts again after 2^SOBOL_DEPTH cycles.
SOBOL_DEPTH = 16


class Source(NamedTuple):
    """A kind of source. Its number is the low `bits` of a state of `width(bits)` bits.

    `states(starts, bits, cycles)` takes first states of shape (runs, sources), and gives every
    cycle's: shape (runs, cycles, sources).
    """

    width: Callable[[int], int]
    states: Callable[[Ints, int, int], Ints]


def seeds(seed: int, count: int, bits: int) -> list[int]:
    """`count` non-zero numbers of `bits` bits, the same on every platform."""
    digests = (hashlib.sha256(f"{seed}/{index}".encode()).digest() for index in range(count))
    return [int.from_bytes(digest) % ((1 << bits) - 1) + 1 for digest in digests]


def lfsr_states(starts: Ints, bits: int, cycles: int) -> Ints:
    """LFSRs that take `bits` steps a cycle. Each holds the next bits of its sequence, from 0."""
    return _leap(starts.astype(np.uint32), bits, cycles)


@vectorised
def _leap(now: Ints, bits: int, cycles: int) -> Ints:
    states = np.empty((len(now), cycles, now.shape[1]), np.uint32)
    for run, state in enumerate(now):
        for cycle in range(cycles):
            states[run, cycle] = state
            # This many new bits depend on old ones alone.
            for done in range(0, bits, LFSR_WIDTH - LFSR_TAPS[-1]):
                steps = min(bits - done, LFSR_WIDTH - LFSR_TAPS[-1])
                for source in range(len(state)):
                    old, fresh = np.int64(state[source]), np.int64(0)
                    for tap in LFSR_TAPS:
                        fresh ^= old >> tap
                    state[source] = (old | (fresh & (1 << steps) - 1) << LFSR_WIDTH) >> steps
    return states


@cache
def sobol_directions(sources: int, bits: int) -> Ints:
    """The top `bits` of Joe and Kuo's direction numbers, shape (SOBOL_DEPTH, sources)."""
    from scipy.stats import qmc  # slow to import, and only this source needs it

    engine = qmc.Sobol(sources, scramble=False, bits=30)
    directions = []
    for depth in range(SOBOL_DEPTH):
        # In Gray-code order, point 2^(k+1) - 1 is direction number k alone.
        engine.fast_forward((2 << depth) - 1 - engine.num_generated)
        directions.append(engine.random(1)[0])
    return np.array(np.array(directions) * (1 << bits), np.uint32)


def sobol_states(starts: Ints, bits: int, cycles: int) -> Ints:
    """A Sobol sequence with a dimension for each source, digitally shifted by its start."""
    index = np.arange(cycles, dtype=np.uint32)[:, None] % (1 << SOBOL_DEPTH)
    gray, points = index ^ index >> 1, np.zeros((cycles, starts.shape[1]), np.uint32)
    for depth, direction in enumerate(sobol_directions(starts.shape[1], bits)):
        points ^= direction * (gray >> depth & 1)
    return np.asarray(points ^ starts.astype(np.uint32)[:, None])


SOURCES = {
    "lfsr": Source(lambda bits: LFSR_WIDTH, lfsr_states),
    "sobol": Source(lambda bits: bits, sobol_states),
}


def numbers(source: str, *, sources: int, bits: int, seed: int, cycles: int) -> Ints:
    """Each source's numbers from its reset state, shape (cycles, sources)."""
    kind = SOURCES[source]
    starts = np.array([seeds(seed, sources, kind.width(bits))])
    return np.asarray(kind.states(starts, bits, cycles)[0] & (1 << bits) - 1)
