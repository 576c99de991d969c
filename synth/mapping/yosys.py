"""Maps Verilog to the library's cells with Yosys: each distinct module once, and only once."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from stochloc.eda.cache import cached
from stochloc.eda.progress import log
from stochloc.eda.tools import find_tool

from ..library.cells import BUFFER, Kind, Library
from ..library.macros import Macro
from ..store import remembered
from . import clock_tree
from .cell_views import CLOCK_GATE, RIPPLE_CARRY, gate_list, mapping_rules, tie_command
from .memories import MappedMemory, separate
from .models import models
from .netlist import Module, read_module

# A gate costs as much a cycle as one flip-flop and a bit, so it takes three to be worth it.
_GATED_FLIP_FLOPS = 3
_MAX_JOBS = 4
_POLL_SECONDS = 0.02

# Silicon has no initial values. Names and sources go so that a module's text, which is its cache
# key, does not depend on the modules around it.
_WRITE = """
setattr -unset init -unset src
setattr -mod -unset src -unset top
rename -enumerate -pattern _n%_ w:* c:*
write_rtlil design.il
"""
# A reset is kept out of a memory's read register, as a macro has none.
_ELABORATE = """
read_verilog design.v
hierarchy -check -top {top}
proc -noopt
{flatten}
setattr -unset init
select -set holders m:* %m
opt -nodffe -nosdff @holders
opt -full -nosdff @holders
memory_dff @holders
opt_clean @holders
memory_share -nosat -nowiden @holders
opt -full -nosdff @holders
memory_collect @holders
json -o holders.json @holders
"""
_SEPARATE = """
read_json parts.json
read_rtlil parts.il
proc
"""
_GATE_CLOCKS = f"""
dfflegalize -cell $_DFF_P_ 0 -cell $_DFFE_PP_ 0 -cell $_SDFFCE_PP?P_ 0
opt_merge
opt_clean
clockgate -pos {CLOCK_GATE} -min_net_size {_GATED_FLIP_FLOPS}
"""
# Nets are split first because cleaning takes time in the square of a wire's width.
_LOWER = """
read_verilog -lib cells.v macros.v
read_rtlil module.il
splitnets
opt -nodffe -nosdff
opt
wreduce
peepopt
alumacc
opt_clean
memory_dff
opt_clean
memory_collect
memory_map
opt -full
techmap -map +/techmap.v -map carry.v
opt -fast
{gate_clocks}
dfflegalize -cell $_DFF_P_ 0
opt_clean
write_rtlil lowered.il
"""
# Resubstitution and SAT sweeping save a few per cent. On a 1,024-way argmax they take 50 times as
# long, so only modules up to this many gates get them.
_THOROUGH_GATES = 10_000
_QUICK, _THOROUGH = "dc2;&get,-n", "dc2;dc2;resub,-K,8,-N,2;dc2;&get,-n;&dch"
_MAP = """
read_rtlil lowered.il
techmap -map rules.v -map +/techmap.v
setundef -zero -undriven
abc -genlib cells.genlib -script +strash;{effort};&nf,-R,10000;&put
opt_clean -purge
script tie.ys
rename -enumerate -pattern _g%_
setattr -unset src -unset init
write_json -noscopeinfo module.json
write_verilog -noattr -noexpr -simple-lhs module.v
"""


@dataclass(frozen=True, kw_only=True)
class Mapped:
    """A design's modules by name, the file of each one's Verilog netlist, and its memories."""

    top: str
    modules: Mapping[str, Module]
    files: Mapping[str, Path]
    memories: tuple[MappedMemory, ...]
    macros: Mapping[str, Macro]


def map_design(
    verilog: str, top: str, library: Library, *, clock_gating: bool = True, flat: bool = False
) -> Mapped:
    """Map `top` and the modules below it. `flat` maps them as one, which suits a small machine."""
    library.smallest("buffer", Kind.LOGIC, BUFFER)
    shared = {
        "cells.v": models(library.cells, ()),
        "cells.genlib": gate_list(library),
        "carry.v": RIPPLE_CARRY,
        "rules.v": mapping_rules(library, clock_gating=clock_gating),
        "lower.ys": _LOWER.format(gate_clocks=_GATE_CLOCKS if clock_gating else ""),
        "tie.ys": tie_command(library),
    }
    texts, memories = _elaborate(verilog, top, library, flat)
    held = {memory.name: {macro.name: macro for macro in memory.macros} for memory in memories}
    macros = {name: macro for each in held.values() for name, macro in each.items()}

    def map_one(name: str) -> tuple[Module, Path]:
        own = {
            "module.il": _standalone(name, texts),
            "macros.v": models((), held.get(name, {}).values()),
        }
        asking = sorted(askers & {name, *clock_tree.children(texts[name], texts)})
        return _map(name, shared | own, library, macros, asking if clock_gating else None, stop)

    askers, stop = clock_tree.asking(texts), Event()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_JOBS)) as pool:
        try:
            mapped = list(pool.map(map_one, texts))
        finally:
            stop.set()  # an interrupt reaches only this thread
    return Mapped(
        top=top,
        modules={module.name: module for module, _ in mapped},
        files={module.name: file for module, file in mapped},
        memories=tuple(memories),
        macros=macros,
    )


def _yosys(folder: Path, script: str, files: Mapping[str, str], stop: Event) -> None:
    for name, text in files.items():
        (folder / name).write_text(text)
    yosys, log_file = find_tool("yosys"), folder / "yosys.log"
    with yosys.started(["-q", "-s", script], log_file=log_file) as process:
        while process.poll() is None and not stop.wait(_POLL_SECONDS):
            pass
        if process.returncode != 0:
            raise yosys.failure(log_file)


def _elaborate(
    verilog: str, top: str, library: Library, flat: bool
) -> tuple[dict[str, str], list[MappedMemory]]:
    """Each module that `top` uses, as RTLIL, with each memory in a module of its own."""

    def run(script: str, sources: Mapping[str, str]) -> tuple[Path, dict[str, str]]:
        files = {**sources, "run.ys": script + _WRITE}
        key = [find_tool("yosys").version, *files.values()]
        folder = cached("elaborated", key, lambda folder: _yosys(folder, "run.ys", files, Event()))
        found = re.finditer(r"(?ms)^module \\?(\S+)$.*?^end$", (folder / "design.il").read_text())
        return folder, {match[1]: match[0] + "\n" for match in found}

    log.info("reading the Verilog")
    script = _ELABORATE.format(top=top, flatten="flatten -noscopeinfo" if flat else "")
    folder, texts = run(script, {"design.v": verilog})
    parts, memories = separate((folder / "holders.json").read_text(), library)
    return texts | run(_SEPARATE, parts)[1], memories


def _standalone(name: str, texts: Mapping[str, str]) -> str:
    """One module, after empty shells of the modules it uses."""
    shells = []
    for child in sorted({*clock_tree.children(texts[name], texts)}):
        lines = re.findall(r"(?m)^(?:module .*|  wire .*\b(?:in|out)put \d+ .*)$", texts[child])
        shells += ["attribute \\blackbox 1", *lines, "end"]
    return "\n".join([*shells, texts[name]])


def _map(
    name: str,
    files: Mapping[str, str],
    library: Library,
    macros: Container[str],
    askers: Sequence[str] | None,
    stop: Event,
) -> tuple[Module, Path]:
    """With no `askers`, not even an empty list, the module gets no tree of clock gates."""

    def synthesise(folder: Path) -> None:
        log.info("mapping %s", name)
        _yosys(folder, "lower.ys", files, stop)
        lowered = folder / "lowered.il"
        if askers is not None:
            lowered.write_text(clock_tree.with_clock_tree(lowered.read_text(), name, askers))
        effort = _THOROUGH if lowered.read_text().count("  cell ") <= _THOROUGH_GATES else _QUICK
        _yosys(folder, "map.ys", {"map.ys": _MAP.format(effort=effort)}, stop)
        lowered.unlink()

    code = (Path(each).read_text() for each in (__file__, clock_tree.__file__))
    key = [find_tool("yosys").version, *code, repr(askers), *files.values()]
    folder = cached("mapped", key, synthesise)

    def read(_: Path) -> Module:
        with (folder / "module.json").open() as file:
            return read_module(name, json.load(file)["modules"][name], library, macros)

    return remembered("modules", [folder.name], "mapping", read), folder / "module.v"
