"""Moves each memory into a module of its own: of macros, of flip-flops, or for a ROM of logic."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from amaranth.back import rtlil

from stochloc.hdl.verilog import CLOCK

from ..library.cells import Library
from ..library.macros import Macro
from .editing import Bits
from .ram import Ram, parameter, read_ram
from .register_file import RegisterFile
from .tiling import Tiling, choose_tiling
from .wrapper import MacroWrapper

#: What a memory is built of where the library has no macro for it.
ASSUMED = "assumed macros"


@dataclass(frozen=True, kw_only=True)
class MappedMemory:
    """The memory in the module `name`. One that is ever written starts with no contents."""

    name: str
    depth: int
    width: int
    is_written: bool
    macros: tuple[Macro, ...]

    @property
    def built_of(self) -> str:
        if self.macros:
            return ASSUMED if self.macros[0].assumed else "macros"
        return "flip-flops" if self.is_written else "logic"


def separate(holders: str, library: Library) -> tuple[dict[str, str], list[MappedMemory]]:
    """Files that define the modules of `holders`, Yosys's JSON, and each of their memories."""
    modules, wrappers, memories = json.loads(holders)["modules"], [], []
    for parent, module in list(modules.items()):
        for instance, cell, found, tiling in _choices(module["cells"], library):
            name = f"{parent}.{instance}"
            if found:
                ram, nets = found
                wrapper = MacroWrapper(ram, tiling) if tiling else RegisterFile(ram)
                wrappers.append(rtlil.convert(wrapper, name=name, emit_src=False))
            else:
                modules[name], nets = _alone(instance, cell)
            # Flattening leaves dots in a name, which Icarus cannot find from an SDF file.
            del module["cells"][instance]
            module["cells"][instance.replace(".", "_")] = {"type": name, "connections": nets}
            memory = MappedMemory(
                name=name,
                depth=parameter(cell, "SIZE"),
                width=ram.width if found else parameter(cell, "WIDTH"),
                is_written=bool(parameter(cell, "WR_PORTS")),
                macros=tuple(tiling.macros if tiling else ()),
            )
            memories.append(memory)
    return {"parts.json": json.dumps({"modules": modules}), "parts.il": "".join(wrappers)}, memories


class _Choice(NamedTuple):
    instance: str
    cell: Mapping[str, Any]
    found: tuple[Ram, dict[str, Bits]] | None
    tiling: Tiling | None


def _choices(cells: dict[str, Any], library: Library) -> list[_Choice]:
    """How to build each memory among `cells`.

    Those in flip-flops that are always accessed together become one, which shares its decoders
    and clock gates. All but the first of them leave `cells`.
    """
    choices: dict[str, _Choice] = {}
    for instance, cell in list(cells.items()):
        # Yosys makes ROMs of its own from `case` statements, and those have no name.
        if cell["type"] != "$mem_v2" or cell["parameters"]["MEMID"].startswith("$"):
            continue
        found, key = read_ram(cell), instance
        tiling = choose_tiling(found[0], library) if found else None
        if found and not tiling:
            ram, nets = found
            words = {port for port in nets if "data" in port}
            key = repr([ram.depth, ram.collisions, *(nets[p] for p in nets if p not in words)])
            if key in choices and (first := choices[key].found):
                joined = nets | {port: first[1][port] + nets[port] for port in words}
                wider = replace(first[0], lanes=first[0].lanes + ram.lanes)
                choices[key] = choices[key]._replace(found=(wider, joined))
                del cells[instance]
                continue
        choices[key] = _Choice(instance, cell, found, tiling)
    return list(choices.values())


def _alone(name: str, cell: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Bits]]:
    """A module that holds only the memory `cell`, and the nets on that module's ports."""
    pins, parameters = cell["connections"], dict(cell["parameters"])
    if parameter(cell, "WR_PORTS"):
        parameters["INIT"] = "x" * len(parameters["INIT"])
    parameters["RD_INIT_VALUE"] = parameters["RD_INIT_VALUE"].replace("x", "0")

    def wires(*keys: str) -> Bits:
        return list(dict.fromkeys(bit for key in keys for bit in pins[key] if isinstance(bit, int)))

    clock, outputs = wires("RD_CLK", "WR_CLK"), pins["RD_DATA"]
    inputs = [bit for bit in wires(*pins) if bit not in {*clock, *outputs}]
    nets = {port: b for port, b in ((CLOCK, clock), ("inputs", inputs), ("outputs", outputs)) if b}
    ports = {
        port: {"direction": "output" if port == "outputs" else "input", "bits": bits}
        for port, bits in nets.items()
    }
    return {"ports": ports, "cells": {name: {**cell, "parameters": parameters}}}, nets
