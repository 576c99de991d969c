"""Compiles any Verilog for cocotb, under Verilator or Icarus."""

from __future__ import annotations

import os
import shutil
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from cocotb_tools import config

from stochloc.eda.cache import cached
from stochloc.eda.progress import log
from stochloc.eda.tools import Tool, find_tool
from stochloc.hdl.verilog import Verilog

TRACE = "trace.vcd"

# Wide operations stay calls instead of thousands of statements, so the full matrix builds quickly.
_VERILATOR = (
    *("--cc", "--exe", "--no-timing", "--vpi", "--prefix", "Vtop", "-o", "sim"),
    *("--timescale", "1ns/1ns", "--expand-limit", "4", "-Wno-fatal", "--Mdir", "obj"),
    *("-CFLAGS", "-DVL_VALUE_STRING_MAX_WORDS=32800"),
    *("-LDFLAGS", "-L../libs -Wl,-rpath-link,../libs -lcocotbvpi_verilator"),
)
_MAKE = ("-C", "obj", "-f", "Vtop.mk", "OPT_FAST=-O1", "OPT_GLOBAL=-O1")
_TRACED_LEVELS = 2


@dataclass(frozen=True)
class Build:
    """A simulator ready to start. With `waves` it writes `TRACE` where it runs."""

    verilog: Verilog
    program: Tool
    arguments: tuple[str, ...]
    waves: bool


def build(
    verilog: Verilog, simulator: str, *, waves: bool = False, coverage: bool = False
) -> Build:
    """Compile `verilog`, unless it is cached. Under Verilator, `coverage` counts toggles."""
    if simulator == "verilator":
        return _verilate(verilog, waves, coverage)
    return _icarus(verilog, waves)


def _verilate(verilog: Verilog, waves: bool, coverage: bool) -> Build:
    tool = find_tool("verilator")
    flags = list(_VERILATOR)
    flags += ["--trace", "--trace-depth", str(_TRACED_LEVELS), "--trace-max-width", "1024"] * waves
    flags += ["--coverage-toggle", "--coverage-max-width", "65536"] * coverage
    # Only ports are public: Verilator optimises the rest, and RTL and netlist look alike.
    access = {"clk": "rw"} | dict.fromkeys(verilog.inputs, "rw")
    access |= dict.fromkeys(verilog.outputs, "rd")
    control = "`verilator_config\n" + "".join(
        f'public_flat_{mode} -module "{verilog.top}" -var "{port}"\n'
        for port, mode in access.items()
    )

    def compile_into(folder: Path) -> None:
        log.info("building %s with Verilator", verilog.top)
        # make cannot take a path with a space, so all that it needs is linked into scratch.
        with tempfile.TemporaryDirectory(prefix="stochloc-") as name:
            scratch = Path(name)
            (scratch / "libs").symlink_to(config.libs_dir)
            (scratch / "ports.vlt").write_text(control)
            shutil.copy(config.share_dir / "lib" / "verilator" / "verilator.cpp", scratch)
            sources = ["ports.vlt", *verilog.write(scratch), "verilator.cpp"]
            arguments = [*flags, "--top-module", verilog.top, *sources]
            tool.run(arguments, log_file=folder / "verilator.log", cwd=scratch)
            _make(tool, flags, scratch, folder / "make.log")
            shutil.move(scratch / "obj" / "sim", folder)

    key = [tool.version, version("cocotb"), *flags, control, verilog.text]
    program = Tool(cached("verilator", key, compile_into) / "sim", tool.version)
    return Build(verilog, program, ("--trace", "--trace-file", TRACE) * waves, waves)


def _make(verilator: Tool, flags: list[str], scratch: Path, log_file: Path) -> None:
    """Compile the C++. Verilator's runtime is most of a small build, so all builds share it."""
    make = verilator.sibling("make")
    arguments = [*_MAKE, f"-j{os.cpu_count()}"]

    def keep_runtime(folder: Path) -> None:
        make.run(arguments, log_file=log_file, cwd=scratch)
        for compiled in (scratch / "obj").glob("verilated*.o"):
            shutil.copy(compiled, folder)

    runtime = cached("verilator-runtime", [verilator.version, *flags, *_MAKE], keep_runtime)
    for compiled in runtime.glob("*.o"):
        shutil.copy(compiled, scratch / "obj")
    make.run(arguments, log_file=log_file, cwd=scratch)


def _icarus(verilog: Verilog, waves: bool) -> Build:
    tool = find_tool("iverilog")
    dump = f'initial begin $dumpfile("{TRACE}"); $dumpvars({_TRACED_LEVELS}, {verilog.top}); end'
    harness = f"`timescale 1ns/1ns\nmodule stochloc_trace; {dump * waves} endmodule\n"

    def compile_into(folder: Path) -> None:
        log.info("building %s with Icarus", verilog.top)
        (folder / "stochloc_trace.v").write_text(harness)
        roots = ["-s", verilog.top, "-s", "stochloc_trace"]
        sources = ["stochloc_trace.v", *verilog.write(folder)]
        tool.run(["-o", "sim.vvp", *roots, *sources], log_file=folder / "build.log")

    program = cached("icarus", [tool.version, harness, verilog.text], compile_into) / "sim.vvp"
    arguments = ("-n", "-m", config.lib_entry("vpi", "icarus"), str(program))
    return Build(verilog, tool.sibling("vvp"), arguments, waves)
