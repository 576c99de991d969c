"""Counts the reads of a design's memories. One too many shows on no port, but costs energy."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from stochloc.hdl.verilog import CLOCK, RESET, Verilog

#: The variable that the top module gains.
READS = "stochloc_reads"

_MODULE = re.compile(r"^module .*?\bendmodule", re.M | re.S)
# Yosys also makes memories of tables of constants. Their names start with a backslash.
_MEMORY = re.compile(r"^  reg (?:\[\d+:0\] )?(\w+) +\[\d+:0\];", re.M)


def counting_reads(verilog: Verilog) -> Verilog:
    """`verilog` with `READS`, which counts the clocked reads since the last reset."""
    top = verilog.top
    tally = f"{top}.{READS} = {top}.{RESET} ? 0 : {top}.{READS} + 1;"
    declared = f"integer {READS} = 0; always @(posedge {CLOCK}) if ({RESET}) {READS} = 0;"

    def counted(module: re.Match[str]) -> str:
        text = module[0]
        for memory in _MEMORY.findall(text):
            read = re.compile(rf"^( +)(\S+ +<= {re.escape(memory)} ?\[.*\];)$", re.M)
            text = read.sub(lambda found: f"{found[1]}begin {found[2]} {tally} end", text)
        is_top = re.match(rf"module {top}\b *\(", text)
        return f"{text.removesuffix('endmodule')}{declared}\nendmodule" if is_top else text

    files = {name: _MODULE.sub(counted, text) for name, text in verilog.files.items()}
    return replace(verilog, files=files)


def reads_so_far(dut: Any) -> int:
    """0 for a build that does not count them."""
    return int(dut[READS].value) if hasattr(dut, READS) else 0
