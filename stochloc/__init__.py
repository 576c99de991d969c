"""Generate, prove and cost a Bayesian stochastic machine that locates talkers.

The names here load on first use, so that the command line starts quickly.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .eda.errors import CheckFailed as CheckFailed
    from .eda.errors import ToolError as ToolError
    from .files.room_file import load_room as load_room
    from .golden.errors import InputError as InputError
    from .golden.room import PAPER_ROOM as PAPER_ROOM
    from .golden.room import Room as Room
    from .locating import Block as Block
    from .locating import locate as locate
    from .tracking import Talker as Talker

_HOMES = {
    "Block": "locating",
    "CheckFailed": "eda.errors",
    "InputError": "golden.errors",
    "PAPER_ROOM": "golden.room",
    "Room": "golden.room",
    "Talker": "tracking",
    "ToolError": "eda.errors",
    "load_room": "files.room_file",
    "locate": "locating",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
