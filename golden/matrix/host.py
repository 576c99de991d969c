"""The work around the matrix: it is given evidences, and its votes are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from ..arrays import Floats
from ..results import Pick
from .parameters import MatrixParameters

Answer: TypeAlias = Mapping[str, NDArray[Any]]


class Question(NamedTuple):
    """One block: each frame's log evidences, of shape (lines, columns).

    `read` takes what the chip said, as `votes`, `weights` and `fused`, and the number of talkers.
    `levels` are as in `BlockResult`.
    """

    frames: Iterable[Floats]
    read: Callable[[Answer, int | None], tuple[Pick, ...]]
    levels: tuple[int, ...] = ()


class Host(Protocol):
    machine: MatrixParameters
    #: The position that each line stands for, shape (lines, 3).
    candidates: Floats
    #: The I − 1 pairs of microphones that are compared.
    pairs: tuple[tuple[int, int], ...]
    block_samples: int

    def questions(self, blocks: Iterable[Floats], exact: bool) -> Iterator[Question]:
        """One for each block of one recording, of shape (block_samples, microphones)."""
