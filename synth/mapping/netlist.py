"""One mapped module, as arrays, from Yosys's JSON."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stochloc.eda.errors import ToolError
from stochloc.hdl.verilog import CLOCK

from ..library.cells import MAX_INPUTS, Cell, Kind, Library

Indices: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]

#: The driver of a net that no cell of its own module drives.
NO_CELL = -1


@dataclass(frozen=True, kw_only=True)
class Module:
    """Nets are numbered from 0, and the first two are the constants 0 and 1, which ties drive.

    `driver`, shape (nets,), is the place in the library of the cell that drives each net, and
    `fanin`, shape (nets, MAX_INPUTS), holds that cell's input nets, padded with net 0.
    `is_clock` marks the clock and every gated or inverted copy of it.
    `children` gives each instance's module and the nets on its ports, and `macros` does the same.
    """

    name: str
    inputs: Mapping[str, Indices]
    outputs: Mapping[str, Indices]
    driver: Indices
    fanin: Indices
    is_clock: Flags
    children: tuple[tuple[str, Mapping[str, Indices]], ...]
    macros: tuple[tuple[str, Mapping[str, Indices]], ...]

    @property
    def nets(self) -> int:
        return len(self.driver)


def of_kind(driver: Indices, library: Library, *kinds: Kind) -> Flags:
    """Which of the nets with these drivers come from a cell of one of `kinds`."""
    return np.array([cell.kind in kinds for cell in library.cells] + [False])[driver]


def by_cell(module: Module, library: Library) -> Iterator[tuple[Cell, NDArray[np.intp]]]:
    """Each cell that the module uses, and the nets that its instances drive."""
    for place in np.unique(module.driver[module.driver != NO_CELL]):
        yield library.cells[place], np.flatnonzero(module.driver == place)


def read_module(
    name: str, netlist: Mapping[str, Any], library: Library, macros: Container[str]
) -> Module:
    """The module that `netlist`, its entry in Yosys's JSON, describes."""
    numbers: dict[int | str, int] = {"0": 0, "1": 1}
    places = {(cell.name, cell.output): place for place, cell in enumerate(library.cells)}
    cells, instances = [], []
    for entry in netlist["cells"].values():
        kind, wired = entry["type"], entry["connections"]
        uses = [places[kind, pin] for pin in wired if wired[pin] and (kind, pin) in places]
        cells += [(place, library.cells[place], wired) for place in uses]
        instances += [] if uses else [(kind, wired)]
    constants: dict[int | str, str] = {"x": "0"}
    for _, cell, wired in cells:
        if cell.kind is Kind.TIE:
            constants[wired[cell.output][0]] = str(cell.truth & 1)

    def nets(bits: list[int | str]) -> list[int]:
        return [numbers.setdefault(constants.get(bit, bit), len(numbers)) for bit in bits]

    def buses(connections: Mapping[str, list[int | str]]) -> dict[str, Indices]:
        return {port: np.array(nets(bits), np.int32) for port, bits in connections.items()}

    inputs, outputs = (
        buses({port: p["bits"] for port, p in netlist["ports"].items() if p["direction"] == way})
        for way in ("input", "output")
    )
    rows = []
    for place, cell, wired in cells:
        bits = [wired[cell.output][0], *(wired[pin.name][0] for pin in cell.inputs)]
        rows.append([place, *nets(bits)] + [0] * (MAX_INPUTS - len(cell.inputs)))
    instances = [(kind, buses(wired)) for kind, wired in instances]
    table = np.array(rows, np.int32).reshape(-1, 2 + MAX_INPUTS)
    driver = np.full(len(numbers), NO_CELL, np.int32)
    fanin = np.zeros((len(numbers), MAX_INPUTS), np.int32)
    driver[table[:, 1]], fanin[table[:, 1]] = table[:, 0], table[:, 2:]
    return Module(
        name=name,
        inputs=inputs,
        outputs=outputs,
        driver=driver,
        fanin=fanin,
        is_clock=_clocks(name, inputs, driver, fanin, library),
        children=tuple(each for each in instances if each[0] not in macros),
        macros=tuple(each for each in instances if each[0] in macros),
    )


def _clocks(
    name: str, inputs: Mapping[str, Indices], driver: Indices, fanin: Indices, library: Library
) -> Flags:
    is_clock = np.zeros(len(driver), bool)
    is_clock[inputs.get(CLOCK, [])] = True
    passes = of_kind(driver, library, Kind.LOGIC, Kind.CLOCK_GATE)
    while (reached := passes & ~is_clock & is_clock[fanin].any(axis=1)).any():
        is_clock |= reached
    if not is_clock[fanin[of_kind(driver, library, Kind.FLIP_FLOP)]].any(axis=1).all():
        raise ToolError(f"{name} has flip-flops that its port `{CLOCK}` does not clock")
    return is_clock
