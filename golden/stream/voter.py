"""The matrix on the chip: each frame's evidences give one vote (eqs. 3 and 4)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..front.arithmetic import Number
from ..front.front_end import Heard
from ..front.wide_pairs import highest
from ..jit import inlined, vectorised
from ..matrix.draws import tie_keys
from ..matrix.model import winners
from ..matrix.worth import tops, worths
from . import products
from .gate import Marks
from .geometry import Table
from .parameters import StreamParameters

_LINE_BITS = 16
_LINES = (1 << _LINE_BITS) - 1


class Cast(NamedTuple):
    """A block's votes, in order: each one's frame, line and weight, and whether it is quiet."""

    frames: Ints
    lines: Ints
    weights: Floats
    quiet: Bools

    def only(self, some: slice | Bools) -> Cast:
        return Cast(self.frames[some], self.lines[some], self.weights[some], self.quiet[some])


class Voter:
    """A column is a pair, and a row is one of its delays, which all lines with that delay share.

    A wide pair gives a line its highest evidence among the lags that the line's cell spans. A
    vote weighs its frame's worth times the winner's probability times `cycles`.
    """

    def __init__(self, machine: StreamParameters, table: Table, exact: bool = False) -> None:
        self._machine, self._exact, delays = machine, exact, table.delays(machine)
        self._close = delays.close(machine.close_pairs) + machine.close_reach
        self._wide = delays.wide(machine.wide_pairs) + machine.wide_reach
        self._spans, self._rows = table.spans, self._close.astype(np.uint16)
        self._keys, self._segment = (
            tie_keys(machine.matrix),
            machine.matrix.frames // machine.segments,
        )

    def run(self, heard: Heard, marks: Marks) -> Cast:
        machine, exact = self._machine, self._exact
        close, wide = self._highest(heard)
        top = tops(machine.vote_rule, close, wide)
        worth = worths(machine, machine.vote_rule, marks.grades, top, exact) * marks.live
        frames = np.flatnonzero(worth)
        if exact:
            counts = self.counts(heard)[frames]
            lines, strengths = winners(counts, self._keys[frames]), counts.max(axis=1, initial=0)
        else:
            lines, best = self._scanned(heard, close, frames)
            strengths = products.strengths(machine)[best]
        kept = np.flatnonzero(strengths)
        frames = frames[kept]
        return Cast(frames, lines[kept], strengths[kept] * worth[frames], marks.quiet[frames])

    def shortfalls(self, heard: Heard) -> Floats:
        """Every OP block's, in its pair's own steps: shape (frames, lines, columns)."""
        close = [evidences[rows] for evidences, rows in zip(heard.close, self._close, strict=True)]
        wide = [
            highest(heard.wide[:, pair], lags, self._spans).repeat(self._segment, axis=1)
            for pair, lags in enumerate(self._wide)
        ]
        return np.asarray((np.vstack(self._highest(heard))[:, None] - (close + wide)).T)

    def counts(self, heard: Heard) -> Floats | Ints:
        """Every line's, shape (frames, lines). With no rounding, its probability times `cycles`."""
        machine, short = self._machine, self.shortfalls(heard)
        if machine.stochastic and not self._exact:
            frames, columns = np.arange(len(short))[:, None, None], np.arange(short.shape[2])
            streams = products.bit_streams(machine)[frames, columns, short.astype(int)]
            return np.asarray(np.bitwise_count(np.bitwise_and.reduce(streams, axis=2)), int)
        missing = short @ products.gains(machine)
        if self._exact:
            return np.asarray(machine.matrix.cycles * np.exp(-machine.slope * missing))
        return np.asarray(np.maximum(products.full_count(machine) - missing, 0), int)

    def _highest(self, heard: Heard) -> tuple[Floats, Floats]:
        """The close pairs' highest evidences and the wide pairs', each (pairs, frames)."""
        wide = heard.wide.max(axis=2).T.repeat(self._segment, axis=1)
        return heard.close.max(axis=1)[:, : wide.shape[1]], wide

    def _scanned(self, heard: Heard, close: Floats, frames: Ints) -> tuple[Ints, Ints]:
        """The winners of `counts` in `frames`, and their counts, many times faster."""
        machine, by_segment = self._machine, heard.wide.swapaxes(0, 1)
        near = (close[:, None] - heard.close[..., : close.shape[1]]).astype(np.uint8)
        far = np.zeros((machine.segments, len(by_segment), len(self._spans)), np.uint8)
        for pair, evidences in enumerate(by_segment):
            far[:, pair] = (
                evidences.max(axis=1) - highest(evidences, self._wide[pair], self._spans)
            ).T
        given = near, self._rows, far, frames, frames // self._segment, self._keys
        if machine.stochastic:
            ranks = _multiplied(*given, products.bit_streams(machine))
        else:
            ranks = _summed(*given, machine.vote_rule.close_shift, products.full_count(machine))
        return (ranks ^ ~self._keys[frames]) & _LINES, ranks >> _LINE_BITS


@inlined
def _rank(count: Number, line: int, key: int) -> Number:
    """Higher for a higher count and then, as `tie_keys` asks, for a lower line XOR key."""
    return np.int32(count << _LINE_BITS | (line ^ ~key) & _LINES)


@vectorised
def _summed(
    near: Ints,
    rows: Ints,
    far: Ints,
    frames: Ints,
    segments: Ints,
    keys: Ints,
    shift: int,
    full: int,
) -> Ints:
    """The highest `_rank` in each of `frames`, which lie in `segments`, with logarithms.

    The shortfalls are `near`, (pairs, rows, frames), and `far`, (segments, pairs, lines).
    """
    ranks, terms = np.empty(len(frames), np.int32), np.empty(near.shape[1], np.int32)
    left, counts = np.empty((2, far.shape[2]), np.int32)
    for at, frame in enumerate(frames):
        if at == 0 or segments[at] != segments[at - 1]:
            left[:] = full
            for short in far[segments[at]]:
                for line in range(len(left)):
                    left[line] -= short[line]
        for line in range(len(left)):
            counts[line] = left[line]
        for pair, taken in enumerate(rows):
            for row in range(len(terms)):
                terms[row] = near[pair, row, frame] << shift
            for line in range(len(left)):
                counts[line] -= terms[taken[line]]
        best, key = np.int32(0), keys[frame]
        for line in range(len(left)):
            best = max(best, _rank(max(counts[line], 0), line, key))
        ranks[at] = best
    return ranks


@vectorised
def _multiplied(
    near: Ints, rows: Ints, far: Ints, frames: Ints, segments: Ints, keys: Ints, streams: Ints
) -> Ints:
    """The same with `products.bit_streams`."""
    ranks, terms = np.empty(len(frames), np.int32), np.empty(near.shape[1], np.uint64)
    fired = np.empty(far.shape[2], np.uint64)
    for at, frame in enumerate(frames):
        fired[:] = ~np.uint64(0)
        for pair, taken in enumerate(rows):
            for row in range(len(terms)):
                terms[row] = streams[frame, pair, near[pair, row, frame]]
            for line in range(len(fired)):
                fired[line] &= terms[taken[line]]
        for pair, short in enumerate(far[segments[at]]):
            own = streams[frame, len(rows) + pair]
            for line in range(len(fired)):
                fired[line] &= own[short[line]]
        best, key = np.int32(0), keys[frame]
        for line in range(len(fired)):
            ones, bits = 0, fired[line]
            while bits:  # the compiler makes one instruction of this
                ones, bits = ones + 1, bits & (bits - np.uint64(1))
            best = max(best, _rank(ones, line, key))
        ranks[at] = best
    return ranks
