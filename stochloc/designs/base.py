"""What every design offers, so that each command serves them all."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stochloc.golden.arrays import Floats
from stochloc.golden.matrix.results import DEFAULT_WATCH, Watch
from stochloc.golden.results import BlockResult
from stochloc.golden.room import Room

if TYPE_CHECKING:
    from stochloc.synth.estimate.hardware import Hardware


@dataclass(frozen=True, kw_only=True)
class Run:
    """How to run a design.

    `on` is the back end; `talkers` is None to count them. `detail` asks for the results' `arrays`.
    An RTL run keeps its logs and `results.xml` in `keep`, and writes a trace to `waves`; on a
    matrix, `watch` says of what.
    `blocks` is the length of the job where it is known. With `whole`, nobody waits on each block,
    so one may be answered with the help of later ones.
    """

    on: str = "model"
    talkers: int | None = None
    detail: bool = False
    waves: Path | None = None
    watch: Watch = DEFAULT_WATCH
    keep: Path | None = None
    blocks: int | None = None
    whole: bool = False


class Design(ABC):
    """A machine sized for one room. `settings` override the room file's, which override ours."""

    #: Whether its scores fall with the room's echo, so that the tracker can allow for that.
    gauges_echo = True

    def __init__(self, name: str, room: Room, settings: Mapping[str, object]) -> None:
        self.name = name
        self.room = room
        self.settings = settings

    @property
    @abstractmethod
    def sample_rate(self) -> float:
        """The rate of the samples that `locate` takes, in hertz."""

    @property
    @abstractmethod
    def block_samples(self) -> int: ...

    @property
    @abstractmethod
    def candidates(self) -> Floats:
        """The position that each line stands for, shape (lines, 3)."""

    @property
    @abstractmethod
    def pairs(self) -> Sequence[tuple[int, int]]:
        """The microphones that the machine compares with each other, counted from 0."""

    @abstractmethod
    def locate(self, blocks: Iterable[Floats], run: Run) -> Iterator[BlockResult]:
        """One result for each block of one recording, shape (block_samples, microphones)."""

    @abstractmethod
    def write_rtl(self, folder: Path, blocks: Iterable[Floats]) -> None:
        """Fill `folder` with the Verilog, and with test vectors made from `blocks`."""

    @abstractmethod
    def hardware(self, blocks: Sequence[Floats]) -> Hardware:
        """The Verilog, and its work on consecutive `blocks`, for area, speed and power."""
