"""Generate, prove and cost a Bayesian stochastic machine that locates talkers.

The names here load on first use, so that the command line starts quickly.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .boards import build_bitstream as build_bitstream
    from .costing import synthesize as synthesize
    from .coverage import expected_error as expected_error
    from .eda.errors import CheckFailed as CheckFailed
    from .eda.errors import ToolError as ToolError
    from .files.calibration import load_cameras as load_cameras
    from .files.room_file import load_room as load_room
    from .golden.errors import InputError as InputError
    from .golden.room import PAPER_ROOM as PAPER_ROOM
    from .golden.room import Room as Room
    from .inferring import infer as infer
    from .listening import listen as listen
    from .locating import Block as Block
    from .locating import locate as locate
    from .places import Place as Place
    from .separating import Separation as Separation
    from .separating import separate as separate
    from .simulating import scene as scene
    from .sweeping import sweep as sweep
    from .tracking import Talker as Talker
    from .vision.camera import Camera as Camera
    from .watching import find_heads as find_heads
    from .wiring import check_wiring as check_wiring

_HOMES = {
    "Block": "locating",
    "CheckFailed": "eda.errors",
    "InputError": "golden.errors",
    "PAPER_ROOM": "golden.room",
    "Place": "places",
    "Room": "golden.room",
    "Separation": "separating",
    "Talker": "tracking",
    "ToolError": "eda.errors",
    "build_bitstream": "boards",
    "check_wiring": "wiring",
    "expected_error": "coverage",
    "infer": "inferring",
    "listen": "listening",
    "load_room": "files.room_file",
    "locate": "locating",
    "scene": "simulating",
    "separate": "separating",
    "sweep": "sweeping",
    "synthesize": "costing",
}
__all__ = list(_HOMES)
# These need the extra `vision`, so `import *` leaves them out.
_HOMES |= {
    "Camera": "vision.camera",
    "find_heads": "watching",
    "load_cameras": "files.calibration",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
