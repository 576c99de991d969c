"""What the UP5K holds, and what can be told of a chip's needs without synthesis."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from amaranth.hdl import Fragment, Module, Shape
from amaranth.lib.memory import Memory

from stochloc.golden.board.parameters import CLOCK_HZ, BoardParameters
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.board.timing import core_parameters, keeps_up
from stochloc.hdl.board.top import Board
from stochloc.hdl.memories import BULK, RAM_BITS
from stochloc.hdl.stream.core import StreamCore

#: Each resource's name for users, and how many the UP5K has.
RESOURCES = {
    "logic_cells": ("logic cells", 5280),
    "block_rams": ("block RAMs", 30),
    "sprams": ("SPRAMs", 4),
    "dsps": ("multipliers", 8),
}
#: Yosys builds a memory this small from logic cells.
_FLIP_FLOP_BITS = 64
#: One this small can be, at two cells a bit.
_MOVABLE_BITS = 128
_BLOCK_RAM_WORDS, _SPRAM_WORDS = 256, 1 << 14


class MemoryPlan(NamedTuple):
    """`in_logic` has the depth and width of each memory that is denied a block RAM."""

    needs: dict[str, int]
    in_logic: list[tuple[int, int]]


class Misfit(Exception):
    """The chip wants more of `kind` than there is: a resource, "timing" or "real_time"."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind, self.reason = kind, reason


def require_resources(used: Mapping[str, int]) -> None:
    for kind, count in used.items():
        name, most = RESOURCES[kind]
        if count > most:
            raise Misfit(kind, f"it needs {count:,} {name} of {most:,}")


def require_plausible(
    board: BoardParameters, machine: StreamParameters, table: Table
) -> MemoryPlan:
    """The memories' plan. Raises `Misfit` if they cannot fit, or the core would fall behind."""
    if not keeps_up(board, machine):
        raise Misfit("real_time", f"it cannot keep up with the sound at {CLOCK_HZ / 1e6:g} MHz")
    plan = plan_memories(board, machine, table)
    require_resources(plan.needs)
    return plan


def plan_memories(board: BoardParameters, machine: StreamParameters, table: Table) -> MemoryPlan:
    """The RAMs that the core and the board around it fill, packed as tightly as Yosys can.

    While block RAMs are short, the smallest memories go in logic cells.
    """
    survey, sprams = _MemorySurvey(), 0
    for part in StreamCore(core_parameters(board, machine), table), Board(board, "core"):
        Fragment.get(part, platform=survey)
    shapes: list[tuple[int, int]] = []
    for memory in survey.memories:
        depth, width = memory.depth, Shape.cast(memory.shape).width
        if BULK in memory.attrs:
            sprams += math.ceil(depth / _SPRAM_WORDS) * math.ceil(width / RAM_BITS)
        elif depth * width > _FLIP_FLOP_BITS:
            shapes.append((depth, width))
    rams = sum(math.ceil(math.ceil(d / _BLOCK_RAM_WORDS) * w / RAM_BITS) for d, w in shapes)
    small = sorted((each for each in shapes if math.prod(each) <= _MOVABLE_BITS), key=math.prod)
    moved = small[: max(rams - RESOURCES["block_rams"][1], 0)]
    return MemoryPlan({"sprams": sprams, "block_rams": rams - len(moved)}, moved)


class _MemorySurvey:
    """A platform that lists the memories which it is asked to build."""

    def __init__(self) -> None:
        self.memories: list[Memory] = []

    def get_memory(self, memory: Memory) -> Module:
        self.memories.append(memory)
        return Module()
