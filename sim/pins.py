"""A design's ports as plain numbers, a clock cycle at a time."""

from __future__ import annotations

from functools import cache
from typing import Any

from cocotb.simtime import convert, get_sim_time
from cocotb.triggers import FallingEdge, RisingEdge, Timer

from stochloc.eda.errors import CheckFailed

PERIOD_NS = 10


@cache
def _period_steps() -> int:
    return convert(PERIOD_NS, "ns", to="step")


def cycle_now() -> int:
    return int(get_sim_time()) // _period_steps()


class Pins:
    """Reads and drives ports at the falling edge, half a cycle clear of the edge that counts."""

    def __init__(self, dut: Any) -> None:
        self._dut = dut
        self._edge = FallingEdge(dut.clk)
        self._timers: dict[int, Timer] = {}
        self.cycle = 0

    def __getitem__(self, name: str) -> int:
        try:
            return int(str(self._dut[name].value), 2)
        except ValueError:
            raise CheckFailed(f"{name} is X or Z on clock cycle {self.cycle}") from None

    def __setitem__(self, name: str, value: int) -> None:
        self._dut[name].value = value

    async def tick(self) -> None:
        await self._edge
        self.cycle += 1

    async def skip(self, cycles: int) -> None:
        """Sleep for whole cycles. It may wake just before the clock falls, so never `tick` too."""
        if cycles not in self._timers:
            self._timers[cycles] = Timer(cycles * PERIOD_NS, "ns")
        await self._timers[cycles]
        self.cycle += cycles

    async def reset(self) -> None:
        """Hold `rst` over one rising edge."""
        self["rst"] = 1
        await RisingEdge(self._dut.clk)
        await self.tick()
        self["rst"] = 0
