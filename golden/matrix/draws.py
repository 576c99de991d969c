"""The random numbers of a block. They depend on the frame, the column and the cycle alone.

So any line can be worked at any time, and see the same ones. One LFSR, the *seeder*, steps once a
frame, and every source starts each frame from its own seed, mixed with the seeder's state.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..sources import LFSR_WIDTH, SOURCES, lfsr_states, seeds
from .parameters import MatrixParameters


class Draws(NamedTuple):
    """All that a machine's random numbers depend on."""

    source: str
    sources: int
    columns: int
    bits: int
    seed: int
    frames: int

    @classmethod
    def of(cls, machine: MatrixParameters) -> Draws:
        sizes = machine.source_count, machine.columns, machine.evidence_bits
        return cls(machine.source, *sizes, machine.seed, machine.frames)

    @property
    def width(self) -> int:
        """Of a source's state."""
        return SOURCES[self.source].width(self.bits)

    @property
    def seeder_start(self) -> int:
        return seeds(~self.seed, 1, LFSR_WIDTH)[0]

    @property
    def mixes(self) -> Ints:
        """The seeder's bit that flips each bit of each source's seed, shape (sources, width)."""
        laps, steps = np.divmod(np.arange(self.sources)[:, None], LFSR_WIDTH - 1)
        return np.asarray(((steps + 1) * np.arange(self.width) + steps + laps) % LFSR_WIDTH)

    @property
    def rotations(self) -> Ints:
        """Column c reads source c mod `sources`, from this bit of its state up, and round.

        Columns that share a source thus read different bits for as long as those last.
        """
        first = np.arange(self.columns) // self.sources * self.bits
        return np.asarray((first + first // self.width) % self.width)

    @property
    def masks(self) -> Ints:
        """The bits that each column inverts, so that no two columns that share draw alike."""
        shares = np.arange(self.columns) >= self.sources
        return np.asarray(np.array(seeds(self.seed, self.columns, self.bits)) * shares)


@lru_cache(maxsize=4)
def salts(draws: Draws) -> Ints:
    """The seeder's state in each frame, shape (frames,)."""
    return lfsr_states(np.array([[draws.seeder_start]]), LFSR_WIDTH, draws.frames).ravel()


@lru_cache(maxsize=2)  # every block draws the same
def numbers(draws: Draws, frames: range, cycles: int) -> Ints:
    """Shape (frames, columns, cycles)."""
    flips = salts(draws)[frames.start : frames.stop, None, None] >> draws.mixes & 1
    starts = flips @ (1 << np.arange(draws.width)) ^ seeds(draws.seed, draws.sources, draws.width)
    states = SOURCES[draws.source].states(starts, draws.bits, cycles)
    drawn = np.empty((len(frames), draws.columns, cycles), np.uint16)
    for column, (turn, mask) in enumerate(np.transpose([draws.rotations, draws.masks]).tolist()):
        state = states[..., column % draws.sources]
        drawn[:, column] = (state >> turn | state << draws.width - turn) % (1 << draws.bits) ^ mask
    return drawn


def tie_keys(machine: MatrixParameters) -> Ints:
    """For each frame, the key k of the rule that of tied lines s, the lowest s XOR k wins.

    With a random key, each of two lines is as likely to win as the other.
    """
    return np.asarray(salts(Draws.of(machine)).astype(int) * (machine.ties == "fair"))
