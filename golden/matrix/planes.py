"""Numbers as the chip's wide ports carry them: bit k of line s is bit `k * lines + s` of a word."""

from __future__ import annotations

import numpy as np

from ..arrays import Ints


def pack_columns(levels: Ints, bits: int) -> list[int]:
    """The word that loads each column of `levels`, shape (lines, columns)."""
    shifts = np.arange(bits, dtype=levels.dtype)[:, None]
    planes = np.ascontiguousarray(levels.T)[:, None] >> shifts & 1
    rows = np.packbits(planes.reshape(len(planes), -1), axis=1, bitorder="little")
    return [int.from_bytes(row, "little") for row in rows]


def unpack(word: int, bits: int, lines: int) -> Ints:
    """Each line's number in `word`, shape (lines,)."""
    raw = np.frombuffer(word.to_bytes(-(-bits * lines // 8), "little"), np.uint8)
    planes = np.unpackbits(raw, count=bits * lines, bitorder="little").reshape(bits, lines)
    return np.asarray((1 << np.arange(bits)) @ planes)
