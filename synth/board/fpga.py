"""What the flow needs to know of an FPGA. Each family subclasses it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

#: A memory's depth and width.
MemoryShape: TypeAlias = tuple[int, int]


class Misfit(Exception):
    """The chip wants more of `kind` than there is: a resource, "timing" or "real_time"."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind, self.reason = kind, reason


class Resource(NamedTuple):
    """The FPGA has `available` of what users call `name`, and nextpnr calls `cell`."""

    name: str
    cell: str
    available: int


class MemoryPlan(NamedTuple):
    """The RAMs that a chip `needs`, by kind. Memories of the shapes `in_logic` are denied one."""

    needs: dict[str, int]
    in_logic: list[MemoryShape]


@dataclass(frozen=True, kw_only=True)
class Fpga(ABC):
    """One part. `options` choose it in nextpnr, and `resources` are by kind."""

    #: As in the names of nextpnr's package and of the packer.
    family: ClassVar[str]
    packer: ClassVar[str]
    #: The suffix of the pins' file, and nextpnr's option for the file that the packer reads.
    constraints: ClassVar[str]
    layout_option: ClassVar[str]

    name: str
    options: tuple[str, ...]
    resources: Mapping[str, Resource]

    @abstractmethod
    def synthesis(self, top: str, in_logic: Sequence[MemoryShape]) -> dict[str, str]:
        """`synthesis.ys`, which maps the design that Yosys has read, and the files that it uses."""

    @abstractmethod
    def fmax_hz(self, report: Mapping[str, Any]) -> float:
        """The fastest clock, from nextpnr's `report`."""

    @abstractmethod
    def plan_memories(
        self, memories: Sequence[MemoryShape], bulk: Sequence[MemoryShape]
    ) -> MemoryPlan:
        """The fewest RAMs that can hold both. Those in `bulk` belong in the largest kind."""

    def require(self, used: Mapping[str, int]) -> None:
        """Raises `Misfit` unless it has all that is `used`."""
        for kind, count in used.items():
            name, _, most = self.resources[kind]
            if count > most:
                raise Misfit(kind, f"it needs {count:,} {name} of {most:,}")
