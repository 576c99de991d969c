"""Which lines have the same evidences.

A *factor* is the N columns of one pair of microphones. Their evidences depend on a line only
through its delay for that pair, so lines with the same delay share one *row* of N OP blocks.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from ..arrays import Ints


@dataclass(frozen=True)
class Sharing:
    """In factor f, line s takes that factor's row `taken[f][s]`."""

    taken: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, taken: Iterable[Ints]) -> Sharing:
        return cls(tuple(tuple(rows.tolist()) for rows in taken))

    @cached_property
    def factor_rows(self) -> tuple[range, ...]:
        """Each factor's rows, among those of a whole frame."""
        ends = accumulate((max(rows) + 1 for rows in self.taken), initial=0)
        return tuple(range(*each) for each in pairwise(ends))

    @cached_property
    def rows(self) -> Ints:
        """Each line's row among those of a whole frame, shape (factors, lines)."""
        return np.asarray(np.array(self.taken) + [[rows.start] for rows in self.factor_rows])

    def spread(self, evidences: np.ndarray) -> np.ndarray:
        """From shape (frames, rows, N) to (frames, lines, columns), as if nothing were shared."""
        return evidences.take(self.rows.T, axis=1).reshape(len(evidences), self.rows.shape[1], -1)
