"""From levels to the lines' streams, 64 cycles to a word with the first in bit 0.

In stochastic arithmetic a stream is random bits, and a product is an AND (eq. 3). With logarithms
it is the binary digits of a number, and a product is a sum.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator

import numpy as np

from ..arrays import Bools, Ints
from ..jit import vectorised
from .draws import Draws, numbers
from .op_blocks import COMPARATOR, OpLogic, op_logic
from .parameters import MatrixParameters

WORD = 64
#: Frames are worked in pieces of about this many numbers, and cycles in spans that fit the cache.
_PIECE = 1 << 23
_SPAN = 16 * WORD


def line_streams(machine: MatrixParameters, levels: Ints) -> Iterator[Ints]:
    """From a block's `levels` (frames, rows, N), pieces of shape (frames, lines, words)."""
    step = max(_PIECE // (machine.stream_bits * max(machine.columns, machine.lines // 8)), 1)
    faulty = machine.level_flips or machine.stream_flips
    rng = np.random.default_rng([machine.seed, zlib.crc32(levels.tobytes()) if faulty else 0])
    for first in range(0, len(levels), step):
        piece = _flipped(
            levels[first : first + step], machine.evidence_bits, machine.level_flips, rng
        )
        rows = _row_streams(machine, piece, range(first, first + len(piece)))
        rows = _flipped(rows, machine.stream_bits, machine.stream_flips, rng, rows.shape[-1])
        if not machine.sharing:
            yield rows
        elif machine.is_log:
            yield rows.take(machine.sharing.rows, axis=1).sum(axis=1) % (1 << machine.stream_bits)
        else:
            yield _joined(rows, machine.sharing.rows)


def stream_bits(streams: Ints, cycles: int) -> Bools:
    """From shape (..., words) to (..., cycles)."""
    raw = np.ascontiguousarray(streams, "<u8").view(np.uint8)
    return np.unpackbits(raw, axis=-1, count=cycles, bitorder="little").view(np.bool_)


def _row_streams(machine: MatrixParameters, levels: Ints, frames: range) -> Ints:
    """The product of each row's OP blocks, shape (frames, rows, words)."""
    if machine.is_log:
        return np.asarray(levels.sum(axis=2, dtype=np.uint64, keepdims=True))
    drawn, bits = numbers(Draws.of(machine), frames, machine.cycles), machine.evidence_bits
    logic, size, factors = op_logic(machine.op_block), machine.factor_columns, []
    for factor, rows in enumerate(machine.factor_rows):
        own = drawn[:, factor * size : (factor + 1) * size]
        held = np.ascontiguousarray(levels[:, rows.start : rows.stop])
        spans = (
            own[..., first : first + _SPAN].copy() for first in range(0, machine.cycles, _SPAN)
        )
        products = (
            _compared(held, span, bits) if logic is COMPARATOR else _fired(logic, held, span, bits)
            for span in spans
        )
        factors.append(np.concatenate(list(products), axis=2))
    return np.concatenate(factors, axis=1)


def _fired(logic: OpLogic, levels: Ints, drawn: Ints, bits: int) -> Ints:
    """The AND over the columns of `levels` (frames, rows, N), for `drawn` (frames, N, cycles)."""
    product = np.zeros((*levels.shape[:2], -(-drawn.shape[2] // WORD) * WORD), bool)
    for frame, fired in enumerate(product[..., : drawn.shape[2]]):
        fired[:] = True
        for level, number in zip(
            levels[frame].T.astype(int), drawn[frame].astype(int), strict=True
        ):
            fired &= logic.fires(level[:, None], logic.share(number, bits)) != 0
    return np.packbits(product, axis=2, bitorder="little").view("<u8")


@vectorised
def _compared(levels: Ints, drawn: Ints, bits: int) -> Ints:
    """`_fired` for the comparator, many times faster.

    A column's stream at each level is a running OR over the levels, so a row only looks it up.
    """
    frames, rows, columns = levels.shape
    words = -(-drawn.shape[2] // WORD)
    product, table = ~np.zeros((frames, words, rows), np.uint64), np.empty(1 << bits, np.uint64)
    for frame in range(frames):
        by_column = levels[frame].T.copy()
        for column, word in np.ndindex(columns, words):
            table[:] = 0
            for cycle, number in enumerate(drawn[frame, column, word * WORD :][:WORD]):
                table[max(number, 1)] |= np.uint64(1) << np.uint64(cycle)  # level 0 never fires
            for level in range(2, len(table)):
                table[level] |= table[level - 1]
            held, fired = by_column[column], product[frame, word]
            for row in range(rows):
                fired[row] &= table[held[row]]
    return product.transpose(0, 2, 1)


@vectorised
def _joined(streams: Ints, rows: Ints) -> Ints:
    """The AND of each line's `rows` (factors, lines) of `streams` (frames, rows, words)."""
    frames, _, words = streams.shape
    product = ~np.zeros((frames, words, rows.shape[1]), np.uint64)
    for frame, word, factor in np.ndindex(frames, words, len(rows)):
        fired, own, taken = product[frame, word], streams[frame, :, word], rows[factor]
        for line in range(len(fired)):
            fired[line] &= own[taken[line]]
    return product.transpose(0, 2, 1)


def _flipped(
    values: Ints, bits: int, rate: float, rng: np.random.Generator, words: int = 1
) -> Ints:
    """`values`, as numbers of `bits` in `words` each, with each bit flipped at `rate`."""
    if not rate:
        return values
    total, flipped = values.size // words * bits, values.flatten()
    number, bit = np.divmod(rng.choice(total, rng.binomial(total, rate), replace=False), bits)
    masks = np.uint64(1) << (bit % WORD).astype(np.uint64)
    np.bitwise_xor.at(flipped, number * words + bit // WORD, masks.astype(values.dtype))
    return flipped.reshape(values.shape)
