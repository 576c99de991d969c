"""The bit-true model of the chip, from levels to votes. It knows nothing of `lanes`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ..arrays import Floats, Ints
from .draws import tie_keys
from .parameters import MatrixParameters
from .results import Load, Votes
from .streams import line_streams


def run_block(machine: MatrixParameters, load: Load) -> Votes:
    return joined(votes for _, votes in run_pieces(machine, load))


def run_pieces(machine: MatrixParameters, load: Load) -> Iterator[tuple[Ints, Votes]]:
    """A block, some frames at a time: their `line_streams`, and their votes."""
    first, keys = 0, tie_keys(machine)
    for streams in line_streams(machine, load.levels):
        (counts, cycles), frames = _ended(machine, streams), slice(first, first + len(streams))
        best, first = counts.max(axis=1), frames.stop
        lines = winners(counts, keys[frames]) * (best > 0)
        weights = strengths(machine, best, cycles) * load.marks.worths[frames]
        yield streams, Votes(counts, _posteriors(machine, counts), cycles, lines, weights)


def joined(pieces: Iterable[Votes]) -> Votes:
    return Votes._make(np.concatenate(each) for each in zip(*pieces, strict=True))


def counted(machine: MatrixParameters, streams: Ints, cycles: int) -> Ints:
    """The line counters at the check after `cycles` of `streams`, shape (..., words)."""
    if machine.is_log:
        return streams[..., 0].astype(np.int32)
    mask = np.frombuffer(((1 << cycles) - 1).to_bytes(8 * streams.shape[-1], "little"), "<u8")
    return np.asarray(np.bitwise_count(streams & mask).sum(axis=-1, dtype=np.int32))


def winners(counts: Ints | Floats, keys: Ints) -> Ints:
    """Eq. 4 for `counts` (frames, lines). See `draws.tie_keys` for a tie."""
    frames, lines = np.nonzero(counts == counts.max(axis=1, keepdims=True))
    firsts = np.searchsorted(frames, np.arange(len(counts)))
    return np.asarray(np.minimum.reduceat(lines ^ keys[frames], firsts) ^ keys)


def strengths(machine: MatrixParameters, best: Ints, cycles: Ints) -> Ints:
    """What the winning counts `best` weigh: their probability, times `machine.cycles`.

    From a logarithm that is a shift, with a straight line between powers of 2. It is at least 1,
    since a sum does not starve as a counter does.
    """
    if not machine.weighted_votes:
        return np.asarray(np.minimum(best, 1))
    if not machine.is_log:
        return np.asarray(best * (machine.cycles // cycles))
    one = 1 << machine.evidence_bits
    octaves, part = np.divmod((machine.full_count - best.astype(int)) * machine.log_octaves, one)
    scaled = machine.cycles * (2 * one - part) // (2 * one) >> np.minimum(octaves, 63)
    return np.asarray(np.maximum(scaled, 1) * (best > 0))


def _ended(machine: MatrixParameters, streams: Ints) -> tuple[Ints, Ints]:
    """Each frame's counters and length, at the first check that finds them zero or clear."""
    *early, full = machine.checks
    counts, cycles = counted(machine, streams, full), np.full(len(streams), full)
    for check in reversed(early):
        sooner = counted(machine, streams, check)
        best = sooner.max(axis=1)
        alone = np.sum(sooner == best[:, None], axis=1) == 1
        ends = (best == 0) | alone & (best >= machine.clear_count)
        counts[ends], cycles[ends] = sooner[ends], check
    return counts, cycles


def _posteriors(machine: MatrixParameters, counts: Ints) -> Floats:
    shares = counts.astype(float)
    if machine.is_log:
        step = machine.log_octaves * math.log(2) / (1 << machine.evidence_bits)
        shares = np.exp((shares - shares.max(axis=1, keepdims=True)) * step) * (counts > 0)
    return np.asarray(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1))
