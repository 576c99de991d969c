"""The whole chip, a block at a time."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..front.front_end import FrontEnd, Heard
from ..matrix.reader import BankReader
from ..matrix.results import Bank
from ..search import Best, Found, search
from .gate import Gate, Marks
from .geometry import Table
from .parameters import StreamParameters
from .voter import Cast, Voter


class Vote(NamedTuple):
    line: int
    weight: float
    quiet: bool


@dataclass(frozen=True, kw_only=True)
class Report:
    """What the chip sends after a block.

    `levels` has each microphone's highest, in steps of 0.75 dB. `lost` says that samples went
    missing upstream. `bank` has the block's votes, on a chip that is built to send them.
    """

    found: tuple[Found, ...]
    levels: tuple[int, ...] = ()
    dead: tuple[int, ...] = ()
    steady: bool = False
    lost: bool = False
    bank: tuple[Vote, ...] | None = None


class Working(NamedTuple):
    """One block, up to its fusion bank. `cast` has every vote, and `kept` those in the bank."""

    heard: Heard
    marks: Marks
    cast: Cast
    kept: Cast
    bank: Bank


class Chip:
    """The chip from reset: bit-true or, with `exact`, the same steps with no rounding.

    samples ─► FrontEnd ─► Gate ─► Voter ─► the fusion bank ─► BankReader ─► search
    """

    def __init__(self, machine: StreamParameters, table: Table, *, exact: bool = False) -> None:
        self.machine, self._exact = machine, exact
        self._front, self._gate = FrontEnd(machine, exact), Gate(machine)
        self.load(table)

    def load(self, table: Table) -> None:
        """Use another table from the next vote on."""
        machine, self.table = self.machine, table
        self.voter = Voter(machine, table, self._exact)
        self.reader = BankReader(machine, machine.vote_rule, table.delays(machine), table.priors)

    def run(self, samples: Floats | Ints, talkers: int | None = None) -> Report:
        """The report on one block of 16-bit `samples`, shape (block_samples, microphones)."""
        working = self.work(samples)
        return self.report(working, self.reader.open(working.bank).best, talkers)

    def work(self, samples: Floats | Ints, since: int = 0) -> Working:
        """An upload empties the bank, so it holds only the votes from the frame `since` on."""
        return self.fuse(self._front.hear(samples), since)

    def fuse(self, heard: Heard, since: int = 0) -> Working:
        marks = self._gate.run(heard.levels)
        cast = self.voter.run(heard, marks)
        first = cast.frames.searchsorted(since)
        kept = cast.only(slice(first, first + self.machine.most_votes))
        sums = kept.weights, kept.weights * kept.quiet
        bank = Bank(
            *(np.bincount(kept.lines, each, len(self.table)).astype(float) for each in sums)
        )
        return Working(heard, marks, cast, kept, bank)

    def report(self, working: Working, best: Best, talkers: int | None) -> Report:
        """`best` reads the block's bank."""
        machine, levels = self.machine, working.heard.levels
        steady = levels.steady
        most = 0 if steady else min(talkers or machine.max_talkers, machine.max_talkers)
        votes = (each.tolist() for each in working.kept[1:])
        found = search(best, machine.least_chip_score, most, guess=bool(talkers))
        return Report(
            found=tuple(map(machine.stress, found)),
            levels=levels.whole,
            dead=levels.dead,
            steady=steady,
            bank=tuple(map(Vote, *votes)) if machine.bank else None,
        )
