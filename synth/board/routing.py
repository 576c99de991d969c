"""Yosys, nextpnr and a packer: from Verilog to an FPGA."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from stochloc.eda.cache import cached
from stochloc.eda.errors import ToolError
from stochloc.eda.progress import log
from stochloc.eda.tools import find_tool
from stochloc.golden.board.parameters import CLOCK_HZ
from stochloc.hdl.verilog import Verilog

from .circuit_board import CircuitBoard
from .fpga import Fpga, MemoryShape, Misfit
from .pins import PADS, pin_files
from .yowasp import run_yowasp

_NEXTPNR = ("--json", "netlist.json", "--report", "report.json", "--timing-allow-fail")
_SEED = ("--seed", "1")
_LAYOUT, _BITSTREAM = "layout.txt", "bitstream.bin"


@dataclass(frozen=True, kw_only=True)
class Routed:
    """What the design takes of each of the FPGA's resources. The tools' logs are in `folder`."""

    used: Mapping[str, int]
    fmax_hz: float
    folder: Path

    @property
    def bitstream(self) -> Path:
        return self.folder / _BITSTREAM


def route_core(fpga: Fpga, verilog: Verilog) -> Routed:
    """Place and route `verilog` with no pins fixed, and so to no bitstream; or raise `Misfit`."""
    files = {"design.v": verilog.text, **fpga.synthesis(verilog.top, ())}
    return _route(fpga, files, [], None)


def route_board(
    pcb: CircuitBoard, verilog: Verilog, in_logic: Sequence[MemoryShape] = ()
) -> Routed:
    """Build `verilog`, which has the ports of `hdl.board.top.Board`; or raise `Misfit`.

    Memories of the shapes `in_logic` get no block RAM.
    """
    fpga = pcb.fpga
    files = {"design.v": verilog.text, **pin_files(pcb, verilog), **fpga.synthesis(PADS, in_logic)}
    commands = [f"read_rtlil {PADS}.il", *pcb.pad_commands]
    routed = _route(fpga, files, commands, f"{PADS}.{fpga.constraints}")
    if routed.fmax_hz < CLOCK_HZ:
        raise Misfit("timing", f"it runs at {routed.fmax_hz / 1e6:.2f} MHz, not {CLOCK_HZ / 1e6:g}")
    return routed


def _route(
    fpga: Fpga, files: Mapping[str, str], commands: Sequence[str], pins: str | None
) -> Routed:
    """Yosys runs the `commands` before it maps. With the file `pins` there is a bitstream."""
    yosys, nextpnr = find_tool("yosys"), f"nextpnr_{fpga.family}"
    steps = "read_verilog design.v", *commands, "script synthesis.ys", "write_json netlist.json"
    files = {**files, "run.ys": "\n".join(steps)}
    options = [*fpga.options, *_NEXTPNR, *_SEED]
    options += [f"--{fpga.constraints}", pins, fpga.layout_option, _LAYOUT] if pins else []

    def used(folder: Path) -> dict[str, int]:
        """From the log, since a design that is too large gets no report."""
        text = (folder / f"{nextpnr}.log").read_text(errors="replace")
        found = dict(re.findall(r"(\w+):\s+(\d+)/\s*\d+\s+\d+%", text))
        return {kind: int(found[r.cell]) for kind, r in fpga.resources.items() if r.cell in found}

    def build(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).write_text(text)
        log.info("synthesising for the %s", fpga.name)
        yosys.run(["-s", "run.ys"], log_file=folder / "yosys.log")
        log.info("placing and routing")
        try:
            run_yowasp(fpga.family, nextpnr, options, folder)
        except ToolError:
            # A design that is too large is an answer worth keeping.
            if all(count <= fpga.resources[kind].available for kind, count in used(folder).items()):
                raise
        else:
            if pins:
                run_yowasp(fpga.family, fpga.packer, [_LAYOUT, _BITSTREAM], folder)

    key = [yosys.version, version(f"yowasp-nextpnr-{fpga.family}"), *options, *files.values()]
    folder = cached("routed", key, build)
    fpga.require(counts := used(folder))
    report = json.loads((folder / "report.json").read_text())
    return Routed(used=counts, fmax_hz=fpga.fmax_hz(report), folder=folder)
