"""Maps Verilog to the library's cells with Yosys: each distinct module once, and only once."""

from __future__ import annotations

import json
import os
from collections.abc import Container, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from threading import Event

from stochloc.eda.cache import cached
from stochloc.eda.progress import log
from stochloc.eda.tools import find_tool
from stochloc.hdl.memories import PRESET
from stochloc.hdl.verilog import CLOCK, RESET

from ..library.cells import BUFFER, Kind, Library
from ..library.macros import Macro
from ..store import remembered
from .additions import Additions
from .cell_views import CLOCK_GATE, RIPPLE_CARRY, gate_list, legalising, mapping_rules, tie_command
from .clock_tree import asking, children
from .editing import Json
from .memories import MappedMemory, separate
from .models import models
from .netlist import Module, read_module

# A gate costs as much a cycle as one flip-flop and a bit, so it takes three to be worth it.
_GATED_FLIP_FLOPS = 3
_MAX_JOBS = 4
_POLL_SECONDS = 0.02

# Names and sources go so that a module's text, which is its cache key, does not depend on the
# modules around it.
_WRITE = """
setattr -unset src
setattr -mod -unset src -unset top
rename -enumerate -pattern _n%_ w:* c:*
write_json design.json
"""
# What must outlast a reset has no initial value on silicon.
_FORGET = f"setattr -unset init a:{PRESET}"
# A reset is kept out of a memory's read register, as a macro has none.
_ELABORATE = """
read_verilog design.v
hierarchy -check -top {top}
proc -noopt
{flatten}
{forget}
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
_SEPARATE = f"""
read_json parts.json
read_rtlil parts.il
proc
{_FORGET}
"""
_GATE_CLOCKS = f"""
dfflegalize -cell $_DFF_P_ 01 -cell $_DFFE_PP_ 01 -cell $_SDFFCE_PP?P_ 01
opt_merge
opt_clean
clockgate -pos {CLOCK_GATE} enable:clk:gated -min_net_size {_GATED_FLIP_FLOPS}
"""
# Nets are split first because cleaning takes time in the square of a wire's width.
_LOWER = """
read_verilog -lib cells.v macros.v
read_json source.json
{forget}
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
dffunmap -srst-only
dfflegalize -cell $_DFF_P_ 01 -cell $_DFFE_PP_ 01
opt_clean
write_json lowered.json
"""
# Resubstitution and SAT sweeping save a few per cent. On a 1,024-way argmax they take 50 times as
# long, so only modules up to this many gates get them.
_THOROUGH_GATES = 10_000
_QUICK, _THOROUGH = "dc2;&get,-n", "dc2;dc2;resub,-K,8,-N,2;dc2;&get,-n;&dch"
_MAP = """
read_json lowered.json
script legalise.ys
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
    sources, memories = _elaborate(verilog, top, library, flat)
    clears = library.clearable is not None and {CLOCK, RESET} <= sources[top]["ports"].keys()
    shared = {
        "cells.v": models(library.cells, ()),
        "cells.genlib": gate_list(library),
        "carry.v": RIPPLE_CARRY,
        "rules.v": mapping_rules(library, clock_gating=clock_gating),
        "legalise.ys": legalising(library),
        "lower.ys": _LOWER.format(
            forget="" if clears else "setattr -unset init",
            gate_clocks=_GATE_CLOCKS if clock_gating else "",
        ),
        "tie.ys": tie_command(library),
    }
    held = {memory.name: {macro.name: macro for macro in memory.macros} for memory in memories}
    macros = {name: macro for each in held.values() for name, macro in each.items()}
    askers = asking(sources) if clock_gating else set()
    cleared = {name for name in sources if clears and CLOCK in sources[name]["ports"]} - {top}
    stop = Event()

    def map_one(name: str) -> tuple[Module, Path]:
        used = sorted({*children(sources[name], sources)})
        own = {
            "source.json": _standalone(name, used, sources),
            "macros.v": models((), held.get(name, {}).values()),
        }
        additions = Additions(
            name=name,
            clock_gating=clock_gating,
            askers=tuple(each for each in (name, *used) if each in askers),
            cleared=tuple(each for each in (name, *used) if each in cleared),
            drives_clear=clears and name == top,
        )
        return _map(additions, shared | own, library, macros, stop)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_JOBS)) as pool:
        try:
            mapped = list(pool.map(map_one, sources))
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
) -> tuple[dict[str, Json], list[MappedMemory]]:
    """Each module that `top` uses, with each memory in a module of its own."""

    def run(script: str, sources: Mapping[str, str]) -> tuple[Path, dict[str, Json]]:
        files = {**sources, "run.ys": script + _WRITE}
        key = [find_tool("yosys").version, *files.values()]
        folder = cached("elaborated", key, lambda folder: _yosys(folder, "run.ys", files, Event()))
        found = json.loads((folder / "design.json").read_bytes())["modules"]
        return folder, {
            n: each for n, each in found.items() if "blackbox" not in each["attributes"]
        }

    log.info("reading the Verilog")
    flatten = "flatten -noscopeinfo" if flat else ""
    script = _ELABORATE.format(top=top, flatten=flatten, forget=_FORGET)
    folder, modules = run(script, {"design.v": verilog})
    parts, memories = separate((folder / "holders.json").read_text(), library)
    return modules | run(_SEPARATE, parts)[1], memories


def _standalone(name: str, used: Iterable[str], sources: Mapping[str, Json]) -> str:
    """One module, with empty shells of the modules that it has `used`."""
    shells = {
        child: {"attributes": {"blackbox": 1}, "ports": _unwired(sources[child]["ports"])}
        for child in used
    }
    return json.dumps({"modules": {**shells, name: sources[name]}})


def _unwired(ports: Json) -> Json:
    """The `ports`, each bit on a net of its own."""
    nets = count(2)
    return {
        name: port | {"bits": [next(nets) for _ in port["bits"]]} for name, port in ports.items()
    }


def _map(
    additions: Additions,
    files: Mapping[str, str],
    library: Library,
    macros: Container[str],
    stop: Event,
) -> tuple[Module, Path]:
    name = additions.name

    def synthesise(folder: Path) -> None:
        log.info("mapping %s", name)
        _yosys(folder, "lower.ys", files, stop)
        design = json.loads((lowered := folder / "lowered.json").read_bytes())
        is_small = len(design["modules"][name]["cells"]) <= _THOROUGH_GATES
        additions.apply(design["modules"])
        script = _MAP.format(effort=_THOROUGH if is_small else _QUICK)
        _yosys(folder, "map.ys", {"map.ys": script, lowered.name: json.dumps(design)}, stop)
        lowered.unlink()

    code = (file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    key: list[str | bytes] = [find_tool("yosys").version, *code, repr(additions), *files.values()]
    folder = cached("mapped", key, synthesise)

    def read(_: Path) -> Module:
        with (folder / "module.json").open() as file:
            return read_module(name, json.load(file)["modules"][name], library, macros)

    return remembered("modules", [folder.name], "mapping", read), folder / "module.v"
