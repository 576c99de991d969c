"""Lattice's ECP5 family."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from .fpga import Fpga, MemoryPlan, MemoryShape, Resource

_BLOCK_RAM_BITS = 18 << 10
#: Yosys may build a memory this small from lookup tables.
_DISTRIBUTED_BITS = 2048


class Ecp5(Fpga):
    family, packer, constraints, layout_option = "ecp5", "ecppack", "lpf", "--textcfg"

    def synthesis(self, top: str, in_logic: Sequence[MemoryShape]) -> dict[str, str]:
        return {"synthesis.ys": f"synth_ecp5 -nowidelut -top {top}"}

    def fmax_hz(self, report: Mapping[str, Any]) -> float:
        [clock] = report["fmax"].values()
        return float(clock["achieved"]) * 1e6

    def plan_memories(
        self, memories: Sequence[MemoryShape], bulk: Sequence[MemoryShape]
    ) -> MemoryPlan:
        sizes = (bits for bits in map(math.prod, (*memories, *bulk)) if bits > _DISTRIBUTED_BITS)
        return MemoryPlan({"block_rams": sum(-(-bits // _BLOCK_RAM_BITS) for bits in sizes)}, [])


def _part(size: int, tables: int, rams: int, multipliers: int) -> Ecp5:
    """In the slowest grade, and the package that all sizes come in."""
    return Ecp5(
        name=f"ECP5-{size}",
        options=(f"--{size}k", "--package", "CABGA381", "--speed", "6"),
        resources={
            "logic_cells": Resource("lookup tables", "TRELLIS_COMB", tables),
            "flip_flops": Resource("flip-flops", "TRELLIS_FF", tables),
            "block_rams": Resource("block RAMs", "DP16KD", rams),
            "dsps": Resource("multipliers", "MULT18X18D", multipliers),
        },
    )


#: By thousands of lookup tables.
PARTS = {
    25: _part(25, 24_288, 56, 28),
    45: _part(45, 43_848, 108, 72),
    85: _part(85, 83_640, 208, 156),
}
