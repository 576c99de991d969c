"""Generated Verilog, kept until the parameters or the generator change."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from amaranth.back.verilog import YosysError
from amaranth.hdl import Fragment

from stochloc import golden, hdl
from stochloc.eda.cache import cached
from stochloc.eda.errors import ToolError
from stochloc.eda.progress import log
from stochloc.eda.tools import limit_reached
from stochloc.golden.board.parameters import BoardParameters
from stochloc.golden.errors import InputError
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters

from .board.timing import core_parameters
from .board.top import TOP as BOARD_TOP
from .board.top import Board
from .bus.peripheral import Peripheral
from .matrix.machine import TOP as MATRIX_TOP
from .matrix.machine import Matrix
from .memories import SCRATCH
from .rams import Ram, RamModules
from .stream.core import StreamCore
from .verilog import Verilog, convert

STREAM_TOP = "stochloc_stream"

#: Amaranth stops at 2^16 bits for one signal, and for all of a module's inputs together.
_WIDEST_BUS = 64_000
_SCRATCH_CONTENTS = re.compile(
    rf"  \(\* {SCRATCH} = .*?\*\)\n(.*?)  initial begin\n.*?  end\n", flags=re.DOTALL
)


def matrix_verilog(machine: MatrixParameters) -> Verilog:
    # A column takes in a level and a bit for each line.
    per_line = max(machine.evidence_bits + 1, machine.count_bits)
    for what, count, bits in (
        ("lines", machine.lines, per_line),
        ("columns", machine.columns, machine.evidence_bits),
    ):
        if count * bits > _WIDEST_BUS:
            raise InputError(
                f"the RTL takes at most {_WIDEST_BUS // bits:,} {what} at these widths, not "
                f"{count:,}; the model has no such limit"
            )
    return generate(Matrix, MATRIX_TOP, machine.chip)


def stream_verilog(machine: StreamParameters, table: Table) -> Verilog:
    """The core. Amaranth fills every memory, which neither SPRAM nor an ASIC can, so undo that."""
    verilog = generate(StreamCore, STREAM_TOP, machine, table)
    files = {name: _SCRATCH_CONTENTS.sub(r"\1", text) for name, text in verilog.files.items()}
    return dataclasses.replace(verilog, files=files)


def stream_ip(machine: StreamParameters, table: Table) -> tuple[Verilog, list[Ram]]:
    """The core for other people's flows, with each memory as a module that they can replace."""
    verilog, rams = generate(_CoreWithRams, STREAM_TOP, machine, table), RamModules()
    Fragment.get(StreamCore(machine, table), platform=rams)
    [name] = verilog.files
    text, named = rams.completed(verilog.text)
    return dataclasses.replace(verilog, files={name: text}), named


class _CoreWithRams(StreamCore):
    def elaborate(self, platform: object) -> Fragment:
        return Fragment.get(super().elaborate(platform), platform=RamModules())


def bus_shell(machine: StreamParameters) -> Verilog:
    """The AXI4-Lite peripheral, without the core that it holds."""
    return generate(Peripheral, f"{STREAM_TOP}_axil", machine, STREAM_TOP)


def board_shell(board: BoardParameters) -> Verilog:
    """The board, without the core that it holds."""
    return generate(Board, BOARD_TOP, board, STREAM_TOP)


def board_verilog(board: BoardParameters, machine: StreamParameters, table: Table) -> Verilog:
    """The board, with the core inside it."""
    core = stream_verilog(core_parameters(board, machine), table)
    shell = board_shell(board)
    return dataclasses.replace(shell, files={**shell.files, **core.files})


def generate(component: Callable[..., Any], name: str, *parameters: object) -> Verilog:
    """`component(*parameters)` as module `name`. The `repr` of a parameter must say all of it."""

    def build(folder: Path) -> None:
        log.info("generating the Verilog of %s", name)
        try:
            verilog = convert(component(*parameters), name)
        except YosysError as error:
            lines = str(error).strip().splitlines() or ["it gave no cause"]
            cause = limit_reached(str(error)) or lines[-1]
            raise ToolError(f"Amaranth's Yosys failed on {name}: {cause}") from None
        (folder / "verilog.json").write_text(json.dumps(dataclasses.asdict(verilog)))

    roots = [Path(package.__path__[0]) for package in (golden, hdl)]
    code = [file.read_bytes() for root in roots for file in sorted(root.rglob("*.py"))]
    key = [component.__module__, component.__qualname__, name, repr(parameters)]
    kept = cached("verilog", [*key, version("amaranth"), *code], build)
    return Verilog(**json.loads((kept / "verilog.json").read_text()))
