"""Toggle coverage of a case, bit by bit."""

from __future__ import annotations

import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stochloc.eda.tools import find_tool
from stochloc.hdl.verilog import Verilog

from .build import build
from .case import Case

# Keeps every name. The only X is what Yosys gives a memory's address while it is not written.
_FOLD = (
    "setattr -set keep 1 w:\\*; opt_expr -mux_undef; flatten; memory_collect; "
    "simplemap; opt_expr -fine -keepdc; wreduce -keepdc; opt_expr -fine -keepdc; opt_clean"
)


def toggle_counts(case: Case) -> Counter[str]:
    """How often each bit of each signal rose, and how often it fell, by `module.signal[bit]:0->1`.

    The instances of one module are summed. Bits that are `constants` are left out.
    """
    with tempfile.TemporaryDirectory(prefix="stochloc-") as folder:
        case.check(build(case.verilog, "verilator", coverage=True), keep=Path(folder))
        points = re.findall(r"^C '(.*)' (\d+)$", Path(folder, "coverage.dat").read_text(), re.M)
    counts: Counter[str] = Counter()
    fixed = constants(case.verilog)
    for key, count in points:
        fields = dict(field.split("\x02") for field in key.split("\x01")[1:])
        point = f"{fields['page'].partition('/')[2]}.{fields['o']}"
        point = re.sub("__0([0-9a-fA-F]{2})", lambda code: chr(int(code[1], 16)), point)
        bit = point.rpartition(":")[0]
        if fixed.isdisjoint({bit, bit.removesuffix("[0]")}):  # a lone bit may be declared [0:0]
            counts[point] += int(count)
    return counts


def constants(verilog: Verilog) -> set[str]:
    """The bits, as `module.signal[bit]`, that the wiring alone holds still in every instance.

    They are the nets that Yosys folds to a constant, and the words of a memory that no write port
    can address: all of a ROM, and any padding past the reach of the address wires.
    """
    with tempfile.TemporaryDirectory(prefix="stochloc-") as name:
        folder = Path(name)
        script = (
            f"read_verilog {' '.join(verilog.write(folder))}; hierarchy -top {verilog.top}; "
            f"proc -norom; write_json tree.json; {_FOLD}; write_json flat.json"
        )
        find_tool("yosys").run(["-q", "-p", script], log_file=folder / "yosys.log")
        tree, flat = (
            json.loads((folder / f"{file}.json").read_text())["modules"]
            for file in ("tree", "flat")
        )
    nets, cells = flat[verilog.top]["netnames"], flat[verilog.top]["cells"]
    still: dict[str, bool] = defaultdict(lambda: True)
    for path, module in _instances(tree, verilog.top):
        for signal in tree[module]["netnames"]:
            bits = nets.get(path + signal.lstrip("\\"), nets.get(path + signal, {})).get("bits", [])
            for index, bit in enumerate(bits):
                label = f"{module}." + signal.lstrip("\\") + f"[{index}]" * (len(bits) > 1)
                still[label] &= bit in ("0", "1")
        for memory, shape in tree[module].get("memories", {}).items():
            for word in range(shape["size"]):
                unwritten = not _writable(cells[path + memory], word)
                for index in range(shape["width"]):
                    label = f"{module}.{memory}[{word}]" + f"[{index}]" * (shape["width"] > 1)
                    still[label] &= unwritten
    return {label for label, always in still.items() if always}


def _instances(tree: dict[str, Any], module: str, path: str = "") -> Iterator[tuple[str, str]]:
    """The prefix that flattening gives to each instance under `module`, with its module's name."""
    yield path, module
    for name, cell in tree[module]["cells"].items():
        if cell["type"] in tree:
            yield from _instances(tree, cell["type"], f"{path}{name}.")


def _writable(memory: dict[str, Any], word: int) -> bool:
    """Whether some write port of `memory` has no address bit tied against `word`."""
    wires, width = memory["connections"]["WR_ADDR"], int(memory["parameters"]["ABITS"], 2)
    return any(
        all(wire != str(~word >> bit & 1) for bit, wire in enumerate(wires[at : at + width]))
        for at in range(0, len(wires), width)
    )
