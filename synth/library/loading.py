"""Gets the library: a PDK's, the user's Liberty file, or osu018 from Debian's package."""

from __future__ import annotations

import gzip
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from stochloc.eda.debian import unpacked
from stochloc.eda.errors import ToolError
from stochloc.eda.progress import log
from stochloc.golden.errors import InputError
from stochloc.golden.settings import parse_settings

from ..store import remembered
from .assumptions import Assumptions
from .cells import Cell, Library
from .liberty import read_liberty
from .pdk import find_pdk, read_pdk

#: A Liberty file, or the several that hold one library.
Liberty: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]] | None

_PACKAGE = "qflow-tech-osu018"
_INSTALLED = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
_MAX_BYTES = 1 << 29


def load_library(
    liberty: Liberty = None,
    *,
    pdk: str | PathLike[str] | None = None,
    voltage: float | None = None,
    assume: Mapping[str, object] | None = None,
) -> Library:
    """The cells in the `liberty` files, which may end in .gz; by default, osu018.

    A `pdk` gives macros, a slow corner, and the default cells, at its usual `voltage` or the one
    given. `assume` sets `Assumptions`.
    """
    given, files = parse_settings(Assumptions, assume or {}, "assumption"), liberty_files(liberty)
    Assumptions(**given)  # refuses a value out of range before any slow work
    if voltage is not None and (pdk is None or files):
        raise InputError("--voltage chooses among the corners of a --pdk, with no --liberty")
    if pdk is None:
        library = _read_cells(files or [osu018_file()])
    else:
        library = read_pdk(find_pdk(pdk), _read, _read_cells(files) if files else None, voltage)
    library = replace(library, assume=given)
    slow = library.slow and replace(library.slow, assume=asdict(library.assumptions))
    return replace(library, slow=slow)


def liberty_files(liberty: Liberty) -> list[Path]:
    return [Path(liberty)] if isinstance(liberty, str | PathLike) else [*map(Path, liberty or ())]


def _read_cells(files: Sequence[Path]) -> Library:
    """The files as one library, under the first one's name."""
    first, *_ = parts = [_read(file) for file in files]
    cells: dict[tuple[str, str], Cell] = {}
    for file, part in zip(files, parts, strict=True):
        own = {(cell.name, cell.output): cell for cell in part.cells}
        if not math.isclose(part.voltage, first.voltage, rel_tol=0.01):
            raise InputError(
                f"{files[0]} is at {first.voltage:g} V but {file} is at {part.voltage:g} V;"
                " give the files of one corner"
            )
        if twice := cells.keys() & own.keys():
            raise InputError(f"{file} has {min(twice)[0]} again; give the files of one corner")
        cells |= own
    if not any(pin.output_energy for cell in cells.values() for pin in cell.inputs):
        raise InputError(f"{files[0]}: it has no cells with timing and internal_power tables")
    macros = tuple(macro for part in parts for macro in part.macros)
    return replace(first, cells=tuple(cells.values()), macros=macros)


def _read(file: Path) -> Library:
    def parse(_: Path) -> Library:
        log.info("reading %s", file.name)
        return read_liberty(content.decode("utf-8-sig", errors="replace"))

    try:
        with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rb") as stream:
            content = stream.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise InputError(f"it is over {_MAX_BYTES >> 20} MiB")
        return remembered("libraries", [content], "library", parse)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from None
    except (InputError, EOFError, zlib.error) as error:
        raise InputError(f"{file}: {error}") from None


def osu018_file() -> Path:
    """Where osu018's Liberty file is. It is under the GPL, so it is fetched and never shipped."""
    if _INSTALLED.exists():
        return _INSTALLED
    try:
        return unpacked(_PACKAGE) / _INSTALLED.relative_to("/")
    except ToolError as error:
        raise ToolError(
            f"cannot fetch osu018: {error}. Take {_INSTALLED.name} from Debian's package "
            f"{_PACKAGE}, or any Liberty file with power tables, and pass it with --liberty"
        ) from None
