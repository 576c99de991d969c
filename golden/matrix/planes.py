"""Numbers as the chip's wide ports carry them: bit k of lane s is bit `k * lanes + s` of a word."""

from __future__ import annotations

import numpy as np

from ..arrays import Ints
from .parameters import MatrixParameters


def pack(numbers: Ints, bits: int) -> list[int]:
    """A word for each of `numbers`, shape (words, ..., lanes), with its first planes lowest."""
    shifts = np.arange(bits, dtype=numbers.dtype)[:, None]
    planes = np.ascontiguousarray(numbers)[..., None, :] >> shifts & 1
    rows = np.packbits(planes.reshape(len(planes), -1), axis=1, bitorder="little")
    return [int.from_bytes(row, "little") for row in rows]


def unpack(word: int, bits: int, lanes: int) -> Ints:
    """Each lane's number in `word`, shape (lanes,)."""
    raw = np.frombuffer(word.to_bytes(-(-bits * lanes // 8), "little"), np.uint8)
    planes = np.unpackbits(raw, count=bits * lanes, bitorder="little").reshape(bits, lanes)
    return np.asarray((1 << np.arange(bits)) @ planes)


def transfers(
    machine: MatrixParameters, levels: Ints, worth: int, quiet: bool, spare: int = 0
) -> list[list[int]]:
    """The words that load one frame's `levels` (rows, N), for each of `machine.row_batches`.

    A word has `transfer_columns` columns and then, where the machine takes them, the frame's
    marks. The lanes that a short batch leaves over hold `spare`.
    """
    batches, lanes, bits = machine.row_batches, machine.op_lanes, machine.evidence_bits
    columns = np.full((len(batches), machine.factor_columns, lanes), spare, levels.dtype)
    for own, (_, rows) in zip(columns, batches, strict=True):
        own[:, : len(rows)] = levels[rows.start : rows.stop].T
    marks = (int(worth) | int(quiet) << machine.worth_bits) * bool(machine.worth_bits)
    marks <<= machine.transfer_columns * lanes * bits
    words = [
        each | marks for each in pack(columns.reshape(-1, machine.transfer_columns, lanes), bits)
    ]
    size = len(words) // len(batches)
    return [words[first : first + size] for first in range(0, len(words), size)]
