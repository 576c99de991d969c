"""Lattice's iCE40 UltraPlus."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from stochloc.hdl.memories import BULK, RAM_BITS

from ..mapping.cell_views import RIPPLE_CARRY
from .fpga import Fpga, MemoryPlan, MemoryShape, Resource

# nextpnr does not time the inside of a DSP. So, unlike `synth_ice40 -dsp`, this keeps registers
# and adders out of them, and `fmax_hz` can add what a bare multiplier takes. Comparisons are kept
# off the carry chains, where each bit would take one cell to invert and another to carry. So
# are short sums, since a chain takes a cell to enter or leave.
_SYNTHESIS = """
synth_ice40 -top {top} -run :coarse
opt -nodffe -nosdff
wreduce
techmap -map +/mul2dsp.v -map multiplier.v -D DSP_NAME=multiplier \
  -D DSP_A_MAXWIDTH=16 -D DSP_B_MAXWIDTH=16 -D DSP_Y_MINWIDTH=10 t:$mul
chtype -set $mul t:$__soft_mul
techmap t:$lt t:$le t:$gt t:$ge
setattr -set ram_style "huge" a:{bulk}
synth_ice40 -spram -run coarse:map_ram
setattr -set ram_style "block" t:$mem_v2 r:WR_PORTS>0 %i a:{bulk} %d
{in_logic}
techmap -map +/techmap.v -map carry.v t:$alu r:Y_WIDTH<=8 %i
synth_ice40 -spram -run map_ram:
"""
# With no clock at all, nextpnr would leave the paths to and from it out of its report.
_MULTIPLIER = """
module multiplier(input [15:0] A, input [15:0] B, output [31:0] Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 0, B_WIDTH = 0, Y_WIDTH = 0;
  SB_MAC16 #(.TOPOUTPUT_SELECT(2'd3), .BOTOUTPUT_SELECT(2'd3), .A_SIGNED(A_SIGNED),
    .B_SIGNED(B_SIGNED)) _TECHMAP_REPLACE_ (.CLK(1'b0), .A(A), .B(B), .O(Y));
endmodule
"""
_IN_LOGIC = 'setattr -set ram_style "logic" t:$mem_v2 r:SIZE=%d %%i r:WIDTH=%d %%i\n'
_MULTIPLIER_NS = 20  # assumed
#: A memory this small can be built from logic cells, at two cells a bit.
_MOVABLE_BITS = 128
_BLOCK_RAM_WORDS, _SPRAM_WORDS = 256, 1 << 14


class Ice40(Fpga):
    family, packer, constraints, layout_option = "ice40", "icepack", "pcf", "--asc"

    def synthesis(self, top: str, in_logic: Sequence[MemoryShape]) -> dict[str, str]:
        denials = "".join(_IN_LOGIC % shape for shape in in_logic)
        script = _SYNTHESIS.format(top=top, bulk=BULK, in_logic=denials)
        return {"synthesis.ys": script, "multiplier.v": _MULTIPLIER, "carry.v": RIPPLE_CARRY}

    def fmax_hz(self, report: Mapping[str, Any]) -> float:
        """By the longest path between registers, or the longest ways into and out of a multiplier.

        nextpnr takes the multipliers for registers on a clock of their own, which is tied low.
        """
        direct, multiplied = 0.0, 0.0
        for path in report["critical_paths"]:
            ends, delay = (path["from"], path["to"]), sum(step["delay"] for step in path["path"])
            if multipliers := sum("GND" in end for end in ends):
                multiplied += delay + _MULTIPLIER_NS * multipliers / 2
            else:
                direct = max(direct, delay)
        return 1e9 / max(direct, multiplied)

    def plan_memories(
        self, memories: Sequence[MemoryShape], bulk: Sequence[MemoryShape]
    ) -> MemoryPlan:
        """While block RAMs are short, the smallest memories go in logic cells."""
        sprams = sum(math.ceil(d / _SPRAM_WORDS) * math.ceil(w / RAM_BITS) for d, w in bulk)
        rams = sum(math.ceil(math.ceil(d / _BLOCK_RAM_WORDS) * w / RAM_BITS) for d, w in memories)
        small = sorted(
            (each for each in memories if math.prod(each) <= _MOVABLE_BITS), key=math.prod
        )
        moved = small[: max(rams - self.resources["block_rams"].available, 0)]
        return MemoryPlan({"sprams": sprams, "block_rams": rams - len(moved)}, moved)


UP5K = Ice40(
    name="iCE40 UP5K",
    options=("--up5k", "--package", "sg48"),
    resources={
        "logic_cells": Resource("logic cells", "ICESTORM_LC", 5280),
        "block_rams": Resource("block RAMs", "ICESTORM_RAM", 30),
        "sprams": Resource("SPRAMs", "ICESTORM_SPRAM", 4),
        "dsps": Resource("multipliers", "ICESTORM_DSP", 8),
    },
)
