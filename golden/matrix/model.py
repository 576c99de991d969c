"""The bit-true, cycle-true model of the chip, from levels to votes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..arrays import Bools, Ints
from ..sources import Tape
from .parameters import MatrixParameters
from .results import Frame

_WORD = 64


class MatrixModel:
    """The chip during one block. The random sources start again with every block."""

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        self._tape = Tape(
            machine.source, columns=machine.columns, bits=machine.evidence_bits, seed=machine.seed
        )
        self._rows = np.arange(machine.columns)[:, None] << machine.evidence_bits

    def line_bits(self, levels: Ints) -> Bools:
        """Every line's bit on every cycle that the next frame could run, shape (cycles, lines)."""
        rows, cycles = np.add(levels.T, self._rows, order="C"), self._machine.cycles
        words = np.stack(list(self._products(rows, 0, cycles)), axis=1).astype("<u8")
        return np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").T[:cycles] == 1

    def frame(self, levels: Ints) -> Frame:
        """Run the next frame on `levels`, shape (lines, columns)."""
        machine = self._machine
        counts = np.zeros(machine.lines, np.int64)
        rows = np.add(levels.T, self._rows, order="C")
        done = 0
        for cycles in machine.checks:
            for product in self._products(rows, done, cycles):
                counts += np.bitwise_count(product)
            done, line = cycles, int(counts.argmax())
            best = int(counts[line])
            if best == 0 or (best >= machine.clear_count and np.sum(counts == best) == 1):
                break
        self._tape.advance(done)
        weight = best * (machine.cycles // done) if machine.weighted_votes else min(best, 1)
        return Frame(counts, counts / max(counts.sum(), 1), done, line, weight)

    def _products(self, rows: Ints, start: int, stop: int) -> Iterator[Ints]:
        """The lines' bit streams over these cycles of the frame, 64 cycles to a word.

        A level fires when it is at least the column's number, and not 0. So a table of each
        column's stream at each level is a running sum, and a line is the AND of its rows.
        """
        thresholds = np.maximum(self._tape.peek(stop), 1) + self._rows.T
        for first in range(start, stop, _WORD):
            entries = thresholds[first : first + _WORD]
            streams = np.zeros((len(self._rows), 1 << self._machine.evidence_bits), np.uint64)
            cycle_bits = np.uint64(1) << np.arange(len(entries), dtype=np.uint64)
            np.add.at(streams.ravel(), entries.ravel(), cycle_bits.repeat(len(self._rows)))
            np.cumsum(streams, axis=1, out=streams)
            yield np.bitwise_and.reduce(streams.take(rows), axis=0)


def run_block(machine: MatrixParameters, frames: Iterable[Ints]) -> list[Frame]:
    """Run the levels of each frame of one block."""
    model = MatrixModel(machine)
    return [model.frame(levels) for levels in frames]


def vote_cycles(machine: MatrixParameters, frames: Sequence[Frame]) -> Ints:
    """The cycle on which each vote is offered, if no port waits; the first column loads on 0.

    A frame takes a cycle for each column, for each bit and for each check, and one to vote.
    """
    lengths = [machine.columns + f.cycles + machine.checks.index(f.cycles) + 2 for f in frames]
    return np.cumsum(lengths) - 1


def total_cycles(machine: MatrixParameters, last_vote: int) -> Ints:
    """The cycle on which each line's total is offered, if no port waits."""
    return last_vote + 3 + np.arange(machine.lines)
