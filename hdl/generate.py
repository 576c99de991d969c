"""Generated Verilog, kept until the parameters or the generator change."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable
from importlib.metadata import version
from math import isqrt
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
from stochloc.golden.matrix.draws import Draws
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters

from .board.timing import core_parameters
from .board.top import TOP as BOARD_TOP
from .board.top import Board
from .bus.peripheral import Peripheral
from .matrix import core as matrix_shell
from .matrix.machine import TOP as MATRIX_TOP
from .matrix.machine import Matrix
from .matrix.watched import WatchedMatrix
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


def matrix_verilog(machine: MatrixParameters, *, watched: bool = False) -> Verilog:
    """The machine; if `watched`, with the ports that a trace shows a line by."""
    machine.require_no_flips()
    row_bits = machine.evidence_bits * machine.transfer_columns + 1
    # One module takes in all of a bank's streams, or all of a line's factors.
    added = max(isqrt(machine.factor_columns) + 2, len(machine.factor_rows)) * machine.is_log
    for what, count, bits in (
        ("row_lanes" if machine.sharing else "lanes", machine.op_lanes, max(row_bits, added)),
        ("lanes", machine.line_lanes, max(machine.count_bits, added)),
        ("columns", machine.columns, machine.evidence_bits),
        ("sources", machine.source_count, Draws.of(machine).width * (not machine.is_log)),
        ("cycles", machine.stream_bits, machine.op_lanes * bool(machine.sharing)),
    ):
        if count * bits > _WIDEST_BUS:
            raise InputError(
                f"the RTL takes at most {_WIDEST_BUS // bits:,} {what} at these widths, not "
                f"{count:,}; the model has no such limit"
            )
    return _unfilled(generate(WatchedMatrix if watched else Matrix, MATRIX_TOP, machine.chip))


def matrix_core(machine: MatrixParameters) -> Verilog:
    """The machine behind its AXI4-Stream ports."""
    if machine.worth_bits and machine.full_total >> matrix_shell.QUIET_BIT:
        raise InputError(
            f"the core's totals hold {matrix_shell.QUIET_BIT} bits; use fewer cycles or frames"
        )
    matrix = matrix_verilog(machine)
    shell = generate(matrix_shell.MatrixCore, matrix_shell.TOP, machine.chip, matrix.top)
    return dataclasses.replace(shell, files={**shell.files, **matrix.files})


def stream_verilog(machine: StreamParameters, table: Table) -> Verilog:
    return _unfilled(generate(StreamCore, STREAM_TOP, machine, table))


def _unfilled(verilog: Verilog) -> Verilog:
    """Amaranth fills every memory, which neither SPRAM nor an ASIC can, so undo that."""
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
