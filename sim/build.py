"""Compiles any Verilog for cocotb, under Verilator or Icarus."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from cocotb_tools import config

from stochloc.eda.cache import cached
from stochloc.eda.progress import log
from stochloc.eda.tools import Tool, find_tool
from stochloc.hdl.verilog import Verilog

from .reads import COUNTERS, counting_reads

#: The kinds of file that a trace can be.
TRACE_FORMATS = (".fst", ".vcd")

# Wide operations stay calls instead of thousands of statements, so the full matrix builds quickly.
_VERILATOR = (
    *("--cc", "--exe", "--no-timing", "--vpi", "--prefix", "Vtop", "-o", "sim"),
    *("--timescale", "1ns/1ns", "--expand-limit", "4", "-Wno-fatal", "--Mdir", "obj"),
    *("-CFLAGS", "-DVL_VALUE_STRING_MAX_WORDS=32800"),
    *("-LDFLAGS", "-L../libs -Wl,-rpath-link,../libs -lcocotbvpi_verilator"),
)
# The writer's compression libraries are installed beside Verilator.
_FST = ("--trace-fst", "-CFLAGS", "-I../prefix/include", "-LDFLAGS", "-L../prefix/lib")
_MAKE = ("-C", "obj", "-f", "Vtop.mk", "OPT_FAST=-O1", "OPT_GLOBAL=-O1")
_TRACED_LEVELS = 2
#: A result that Amaranth left without a name. Verilator leaves out names that start with _.
_NAMELESS = re.compile(r"\\((?:port)?\$\S+) ")
_TRACER = """module stochloc_trace;
  integer left;
  initial if (!$value$plusargs("from_cycle=%d", left)) left = 0;
  always @(posedge {top}.clk) begin
    if (left == 0) begin $dumpfile("{file}"); $dumpvars({signals}); end
    if (left >= 0) left = left - 1;
  end
endmodule
"""


@dataclass(frozen=True)
class Build:
    """A simulator ready to start. It writes the file `trace`, if any, where it runs."""

    verilog: Verilog
    program: Tool
    arguments: tuple[str, ...]
    trace: str | None


def build(
    verilog: Verilog,
    simulator: str,
    *,
    waves: Path | None = None,
    coverage: bool = False,
    count_reads: bool = False,
) -> Build:
    """Compile `verilog`, unless it is cached. Under Verilator, `coverage` counts toggles.

    With `waves` it traces the top's named signals, in the format of that file's suffix.
    """
    trace = f"trace{waves.suffix.lower()}" if waves else None
    verilog = counting_reads(verilog) if count_reads else verilog
    if simulator == "verilator":
        return _verilate(verilog, trace, coverage)
    return _icarus(verilog, trace)


def _verilate(verilog: Verilog, trace: str | None, coverage: bool) -> Build:
    tool = find_tool("verilator")
    flags = list(_VERILATOR)
    if trace:
        flags += _FST if trace.endswith(".fst") else ["--trace"]
        flags += ["--trace-depth", str(_TRACED_LEVELS), "--trace-max-width", "1024"]
        files = {name: _NAMELESS.sub(r"\\_\1 ", text) for name, text in verilog.files.items()}
        tracer = _TRACER.format(top=verilog.top, file=trace, signals="")
        bound = f"/* verilator tracing_off */ {tracer}bind {verilog.top} stochloc_trace _trace();\n"
        verilog = replace(verilog, files={**files, "stochloc_trace.sv": bound})
    flags += ["--coverage-toggle", "--coverage-max-width", "65536"] * coverage
    # Only ports are public: Verilator optimises the rest, and RTL and netlist look alike.
    access = {"clk": "rw"} | dict.fromkeys(verilog.inputs, "rw")
    access |= dict.fromkeys([*verilog.outputs, *COUNTERS], "rd")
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
            (scratch / "prefix").symlink_to(tool.path.parents[1])
            (scratch / "ports.vlt").write_text(control)
            shutil.copy(config.share_dir / "lib" / "verilator" / "verilator.cpp", scratch)
            sources = ["ports.vlt", *verilog.write(scratch), "verilator.cpp"]
            arguments = [*flags, "--top-module", verilog.top, *sources]
            tool.run(arguments, log_file=folder / "verilator.log", cwd=scratch)
            _make(tool, flags, scratch, folder / "make.log")
            shutil.move(scratch / "obj" / "sim", folder)

    key = [tool.version, version("cocotb"), *flags, control, verilog.text]
    program = Tool(cached("verilator", key, compile_into) / "sim", tool.version)
    return Build(verilog, program, (), trace)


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


def _icarus(verilog: Verilog, trace: str | None) -> Build:
    tool = find_tool("iverilog")
    tracer = "module stochloc_trace; endmodule\n"
    if trace:
        signals = ", ".join(["1", *_named_signals(verilog)])
        tracer = _TRACER.format(top=verilog.top, file=trace, signals=signals)
    harness = f"`timescale 1ns/1ns\n{tracer}"

    def compile_into(folder: Path) -> None:
        log.info("building %s with Icarus", verilog.top)
        (folder / "stochloc_trace.v").write_text(harness)
        roots = ["-s", verilog.top, "-s", "stochloc_trace"]
        sources = ["stochloc_trace.v", *verilog.write(folder)]
        tool.run(["-o", "sim.vvp", *roots, *sources], log_file=folder / "build.log")

    program = cached("icarus", [tool.version, harness, verilog.text], compile_into) / "sim.vvp"
    arguments = ("-n", "-m", config.lib_entry("vpi", "icarus"), str(program))
    return Build(
        verilog, tool.sibling("vvp"), arguments + ("-fst",) * (trace == "trace.fst"), trace
    )


def _named_signals(verilog: Verilog) -> list[str]:
    """Those of the top module and of its own parts, as far as `_TRACED_LEVELS`."""
    bodies = dict(re.findall(r"(?ms)^module (\S+?) ?\((.*?)^endmodule", verilog.text))

    def within(module: str, path: str, levels: int) -> list[str]:
        names = re.findall(r"(?m)^  (?:wire|reg) (?:\[\S+ )?(\w+)(?: = \S+)?;$", bodies[module])
        found = [f"{path}.{name}" for name in names]
        for kind, name in re.findall(r"(?m)^  (\S+) +(\w+) \($", bodies[module]) * (levels > 1):
            found += within(kind, f"{path}.{name}", levels - 1)
        return found

    return within(verilog.top, verilog.top, _TRACED_LEVELS)
