"""What can be told of a chip's needs without synthesis."""

from __future__ import annotations

from amaranth.hdl import Fragment, Module, Shape
from amaranth.lib.memory import Memory

from stochloc.golden.board.parameters import CLOCK_HZ, BoardParameters
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.board.timing import core_parameters, keeps_up
from stochloc.hdl.board.top import Board
from stochloc.hdl.memories import BULK
from stochloc.hdl.stream.core import StreamCore

from .fpga import Fpga, MemoryPlan, Misfit


def require_plausible(
    fpga: Fpga, board: BoardParameters, machine: StreamParameters, table: Table
) -> MemoryPlan:
    """The memories' plan. Raises `Misfit` if they cannot fit, or the core would fall behind."""
    if not keeps_up(board, machine):
        raise Misfit("real_time", f"it cannot keep up with the sound at {CLOCK_HZ / 1e6:g} MHz")
    plan = plan_memories(fpga, board, machine, table)
    fpga.require(plan.needs)
    return plan


def plan_memories(
    fpga: Fpga, board: BoardParameters, machine: StreamParameters, table: Table
) -> MemoryPlan:
    """The RAMs that the core and the board around it fill, packed as tightly as Yosys can."""
    survey = _MemorySurvey()
    for part in StreamCore(core_parameters(board, machine), table), Board(board, "core"):
        Fragment.get(part, platform=survey)
    memories, bulk = (
        [(m.depth, Shape.cast(m.shape).width) for m in survey.memories if (BULK in m.attrs) == kind]
        for kind in (False, True)
    )
    return fpga.plan_memories(memories, bulk)


class _MemorySurvey:
    """A platform that lists the memories which it is asked to build."""

    def __init__(self) -> None:
        self.memories: list[Memory] = []

    def get_memory(self, memory: Memory) -> Module:
        self.memories.append(memory)
        return Module()
