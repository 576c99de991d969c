"""Counts the reads of a design's memories. One too many shows on no port, but costs energy."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from stochloc.hdl.verilog import CLOCK, RESET, Verilog

#: The variables that the top module gains.
COUNTERS = READS, REFETCHES = "stochloc_reads", "stochloc_refetches"

_MODULE = re.compile(r"^module .*?\bendmodule", re.M | re.S)
# Yosys also makes memories of tables of constants. Their names start with a backslash.
_MEMORY = re.compile(r"^  reg (?:\[\d+:0\] )?(\w+) +\[\d+:0\];", re.M)
# The correlator's rings keep the row that they last fetched. Other memories may repeat a read.
_RING = re.compile(r"module \S+\.ring\d+\.rows\b")


def counting_reads(verilog: Verilog) -> Verilog:
    """`verilog` with `COUNTERS`, which start again at each reset.

    `READS` counts the clocked reads. `REFETCHES` counts those by which a ring fetches the same
    row twice running, with no write between.
    """
    top = verilog.top
    read, refetch = (f"{top}.{n} = {top}.{RESET} ? 0 : {top}.{n} + 1;" for n in COUNTERS)
    declared = "".join(
        f"integer {name} = 0; always @(posedge {CLOCK}) if ({RESET}) {name} = 0;\n"
        for name in COUNTERS
    )

    def counted(module: re.Match[str]) -> str:
        text = module[0]
        for memory in _MEMORY.findall(text):
            word, tally = rf"{re.escape(memory)} ?\[(?P<address>.*)\]", read
            if _RING.match(text):
                text = text.replace("\n  reg ", "\n  integer in_hand = -1;\n  reg ", 1)
                text = _followed(rf"{word} +<= .*;", "in_hand = -1;", text)
                tally += rf" if (in_hand == \g<address>) {refetch} in_hand = \g<address>;"
            text = _followed(rf"\S+ +<= {word};", tally, text)
        is_top = re.match(rf"module {top}\b *\(", text)
        return f"{text.removesuffix('endmodule')}{declared}endmodule" if is_top else text

    files = {name: _MODULE.sub(counted, text) for name, text in verilog.files.items()}
    return replace(verilog, files=files)


def _followed(statement: str, added: str, text: str) -> str:
    """`text` with `added` after each line that matches `statement`, under the same condition."""
    return re.sub(rf"(?m)^( +)({statement})$", rf"\1begin \2 {added} end", text)


def reads_so_far(dut: Any, counter: str = READS) -> int:
    """0 for a build that does not count them."""
    return int(dut[counter].value) if hasattr(dut, counter) else 0
