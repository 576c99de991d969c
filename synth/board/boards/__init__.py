"""The circuit boards. Each file here adds its `BOARDS`, by the names that users give."""

from __future__ import annotations

from importlib import import_module
from pkgutil import iter_modules

from stochloc.golden.errors import require_known

from ..circuit_board import CircuitBoard


def all_boards() -> dict[str, CircuitBoard]:
    files = (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__))
    return {name: board for file in files for name, board in file.BOARDS.items()}


def find_board(name: str) -> CircuitBoard:
    boards = all_boards()
    require_known(name.lower(), boards, "board")
    return boards[name.lower()]
