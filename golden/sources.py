"""Random sources: each column of a stochastic machine draws one number a cycle from its own.

To add one, put its numbers in `SOURCES` here, and its circuit in `hdl.sources.CIRCUITS`.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count

import numpy as np

from .arrays import Ints

#: The taps are a primitive polynomial's exponents below x^31. As 2^31 - 1 is prime, the period is
#: full however many steps the register takes a cycle. Few or evenly spaced taps correlate columns.
LFSR_WIDTH = 31
LFSR_TAPS = (0, 1, 4, 7, 13, 16, 21, 23)
#: The Sobol sequence starts again after 2^SOBOL_DEPTH cycles.
SOBOL_DEPTH = 16

_CHUNK = 1024


def column_seeds(seed: int, columns: int, bits: int) -> list[int]:
    """A non-zero number of `bits` bits for each column, the same on every platform."""
    digests = (hashlib.sha256(f"{seed}/{column}".encode()).digest() for column in range(columns))
    return [int.from_bytes(digest) % ((1 << bits) - 1) + 1 for digest in digests]


def lfsr_numbers(columns: int, bits: int, seed: int) -> Iterator[Ints]:
    """Each column's LFSR read `bits` fresh bits a cycle, in chunks of shape (cycles, columns).

    The register holds the next `LFSR_WIDTH` bits of its sequence, the first in bit 0.
    """
    states = np.array(column_seeds(seed, columns, LFSR_WIDTH))
    length = _CHUNK * bits
    sequence = np.empty((length + LFSR_WIDTH, columns), np.uint8)
    sequence[length:] = states >> np.arange(LFSR_WIDTH)[:, None] & 1
    while True:
        sequence[:LFSR_WIDTH] = sequence[length:]
        known = LFSR_WIDTH
        while known < len(sequence):
            # Squaring a polynomial over GF(2) doubles its exponents, so strides can grow.
            stride = 1 << (known // LFSR_WIDTH).bit_length() - 1
            fresh = sequence[known : known + (LFSR_WIDTH - max(LFSR_TAPS)) * stride]
            fresh[:] = 0
            for tap in LFSR_TAPS:
                fresh ^= sequence[known - (LFSR_WIDTH - tap) * stride :][: len(fresh)]
            known += len(fresh)
        planes = [sequence[bit:length:bits].astype(np.uint16) << bit for bit in range(bits)]
        yield np.bitwise_or.reduce(planes)


@cache
def sobol_directions(columns: int, bits: int) -> Ints:
    """The top `bits` of Joe and Kuo's direction numbers, shape (SOBOL_DEPTH, columns)."""
    from scipy.stats import qmc  # slow to import, and only this source needs it

    engine = qmc.Sobol(columns, scramble=False, bits=30)
    directions = []
    for depth in range(SOBOL_DEPTH):
        # In Gray-code order, point 2^(k+1) - 1 is direction number k alone.
        engine.fast_forward((2 << depth) - 1 - engine.num_generated)
        directions.append(engine.random(1)[0])
    return np.array(np.array(directions) * (1 << bits), np.uint16)


def sobol_numbers(columns: int, bits: int, seed: int) -> Iterator[Ints]:
    """A Sobol sequence with a dimension for each column, digitally shifted by the seed."""
    shifts = np.array(column_seeds(seed, columns, bits), np.uint16)
    for start in count(step=_CHUNK):
        index = np.arange(start, start + _CHUNK)[:, None] % (1 << SOBOL_DEPTH)
        gray = index ^ index >> 1
        numbers = np.tile(shifts, (_CHUNK, 1))
        for depth, direction in enumerate(sobol_directions(columns, bits)):
            numbers ^= direction * (gray >> depth & 1).astype(np.uint16)
        yield numbers


SOURCES: dict[str, Callable[[int, int, int], Iterator[Ints]]] = {
    "lfsr": lfsr_numbers,
    "sobol": sobol_numbers,
}


class Tape:
    """Reads the numbers of a source in order, from its reset state."""

    def __init__(self, source: str, *, columns: int, bits: int, seed: int) -> None:
        self._chunks = SOURCES[source](columns, bits, seed)
        self._ahead = next(self._chunks)

    def peek(self, cycles: int) -> Ints:
        """The numbers of the next `cycles` cycles, shape (cycles, columns)."""
        while len(self._ahead) < cycles:
            self._ahead = np.concatenate([self._ahead, next(self._chunks)])
        return self._ahead[:cycles]

    def advance(self, cycles: int) -> None:
        self.peek(cycles)
        self._ahead = self._ahead[cycles:]
