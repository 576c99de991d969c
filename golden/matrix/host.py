"""The work around the matrix: it is given evidences, and its fusion bank is read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Floats
from ..results import Pick
from .evidence import quantise
from .parameters import MatrixParameters
from .results import Bank, Load, Marks


class Question(NamedTuple):
    """One block: its log `evidences`, in pieces of shape (frames, rows, N), and its `marks`.

    `levels` is as in `BlockResult`.
    """

    evidences: Iterable[Floats]
    marks: Marks
    levels: tuple[int, ...] = ()

    def load(self, machine: MatrixParameters) -> Load:
        """The same as the chip takes it."""
        levels = np.concatenate([quantise(machine, piece) for piece in self.evidences])
        return Load(levels, self.marks._replace(worths=np.rint(self.marks.worths).astype(int)))


class Host(Protocol):
    machine: MatrixParameters
    #: The position that each line stands for, shape (lines, 3).
    candidates: Floats
    #: The I − 1 pairs of microphones that are compared.
    pairs: tuple[tuple[int, int], ...]
    block_samples: int

    def questions(self, blocks: Iterable[Floats], exact: bool) -> Iterator[Question]:
        """One for each block of one recording, of shape (block_samples, microphones)."""

    def read(self, bank: Bank, talkers: int | None) -> tuple[Pick, ...]:
        """The lines that hold a sound: `talkers` of them, or as many as there seem to be."""
