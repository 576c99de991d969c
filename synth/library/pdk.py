"""Picks a process's cells and macros, and their corners, from a PDK's `libs.ref`."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from stochloc.eda.progress import log
from stochloc.golden.errors import InputError

from .cells import Kind, Library

_LIBRARIES = "libs.ref"
#: A file's name tells its corner, as in `cells_typ_1p20V_25C.lib` or `cells__ss_100C_1v60.lib`.
_TYPICAL, _SLOW = {"typ", "typical", "tt"}, {"slow", "ss"}
#: The folder of a library of pads, such as `sky130_fd_io`.
_PADS = re.compile(r"(^|_)io($|_)")
#: A folder's name may tell the voltage that its cells are made for, as `mcu7t5v0` does.
_RATED = re.compile(r"(\d)v(\d)$")


def find_pdk(name: str | PathLike[str]) -> Path:
    """The folder that holds `libs.ref`. A bare name is also looked for under `$PDK_ROOT`."""
    given, root = Path(name).expanduser(), os.environ.get("PDK_ROOT")
    places = [given, *([Path(root, given)] if root and len(given.parts) == 1 else [])]
    for place in places:
        if (place / _LIBRARIES).is_dir():
            return place
    if within := sorted(each.parent for place in places for each in place.glob(f"*/{_LIBRARIES}")):
        hint = f"did you mean {within[0]}?"
    else:
        hint = f"$PDK_ROOT is {root or 'not set'}"
    raise InputError(f"{given} is not a PDK: there is no {_LIBRARIES} in it ({hint})")


def read_pdk(
    folder: Path, read: Callable[[Path], Library], cells: Library | None, voltage: float | None
) -> Library:
    """The process at its typical corner, with its slow one. `cells` replaces the PDK's own."""
    files = sorted(folder.glob(f"{_LIBRARIES}/*/lib/*.lib*"))
    files = [file for file in files if not _PADS.search(file.parent.parent.name)]
    typical = _readable(_at_corner(files, _TYPICAL), read)
    cells = cells or _usual_cells(folder, typical, voltage)
    supply = cells.voltage
    macros = {
        macro.name: macro
        for each in (*typical.values(), cells)
        if math.isclose(each.voltage, supply, rel_tol=0.01)
        for macro in each.macros
    }
    library = replace(cells, macros=tuple(macros.values()))
    names = {cell.name for cell in cells.cells} | macros.keys()
    homes = {file.parent for file, each in typical.items() if names & _names(each)}
    slow = _readable([f for f in _at_corner(files, _SLOW) if f.parent in homes], read).values()
    return replace(library, slow=_slow_corner(library, [c for c in slow if c.voltage <= supply]))


def _readable(files: Sequence[Path], read: Callable[[Path], Library]) -> dict[Path, Library]:
    """A PDK holds much that we do not need, so one bad file does not spoil the rest."""
    libraries = {}
    for file in files:
        try:
            libraries[file] = read(file)
        except InputError as error:
            log.warning("%s; it is left out", error)
    return libraries


def _usual_cells(folder: Path, typical: Mapping[Path, Library], voltage: float | None) -> Library:
    """Of those at `voltage`: at the macros' voltage, then at their rated one, then the smallest."""
    offers = {file: each for file, each in typical.items() if each.find(Kind.FLIP_FLOP)}
    if not offers:
        raise InputError(f"{folder} has no typical corner of cells in {_LIBRARIES}/*/lib")
    if voltage is not None:
        known = ", ".join(f"{v:g}" for v in sorted({each.voltage for each in offers.values()}))
        offers = {f: c for f, c in offers.items() if math.isclose(c.voltage, voltage, rel_tol=0.01)}
        if not offers:
            raise InputError(f"{folder} has typical corners at {known} V, and none at {voltage:g}")
    volts = {round(each.voltage, 2) for each in typical.values() if each.macros}

    def rank(file: Path) -> tuple[bool, bool, float, float]:
        rated, own = _RATED.search(file.parent.parent.name), round(offers[file].voltage, 2)
        unrated = not rated or own != float(".".join(rated.groups()))
        return own not in volts, unrated, offers[file].flip_flop.area_um2, own

    return offers[min(offers, key=rank)]


def _at_corner(files: Sequence[Path], words: set[str]) -> list[Path]:
    liberty = (file for file in files if file.name.endswith((".lib", ".lib.gz")))
    return [file for file in liberty if words & {*re.split(r"[_.]", file.name.lower())}]


def _names(library: Library) -> set[str]:
    return {cell.name for cell in library.cells} | {macro.name for macro in library.macros}


def _slow_corner(typical: Library, corners: Sequence[Library]) -> Library | None:
    """The slowest of `corners` at the voltage nearest the supply's, in `typical`'s order.

    A macro that has no slow corner is slowed by as much as the cells are.
    """
    whole = [each for each in corners if all(c.name in _names(each) for c in typical.cells)]
    if not whole:
        log.warning("%s has no slow corner, so it is timed at its typical one", typical.name)
        return None
    slow = max(whole, key=lambda each: (each.voltage, _mean_delay(each)))
    cells = {(cell.name, cell.output): cell for cell in slow.cells}
    slow = replace(slow, cells=tuple(cells[cell.name, cell.output] for cell in typical.cells))
    known = {m.name: m for each in sorted(corners, key=lambda c: c.voltage) for m in each.macros}
    factor = _mean_delay(slow) / _mean_delay(typical)
    return replace(slow, macros=tuple(known.get(m.name, m.slowed(factor)) for m in typical.macros))


def _mean_delay(library: Library) -> float:
    return float(np.mean([arc.delay.values[0, 0] for cell in library.cells for arc in cell.arcs]))
