"""Generate, prove and cost a Bayesian stochastic machine that locates talkers.

The names here load on first use, so that the command line starts quickly.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.check import check_wiring as check_wiring
    from .api.check import expected_error as expected_error
    from .api.fpga import fit_fpga as fit_fpga
    from .api.heads import find_heads as find_heads
    from .api.infer import infer as infer
    from .api.listen import listen as listen
    from .api.locate import Block as Block
    from .api.locate import locate as locate
    from .api.locate import who_spoke as who_spoke
    from .api.record import record as record
    from .api.rtl import write_rtl as write_rtl
    from .api.scene import scene as scene
    from .api.separate import Separation as Separation
    from .api.separate import separate as separate
    from .api.sweep import sweep as sweep
    from .api.synth import build_bitstream as build_bitstream
    from .api.synth import synthesize as synthesize
    from .diagnosis.faults import Fault as Fault
    from .diagnosis.faults import FaultKind as FaultKind
    from .eda.errors import CheckFailed as CheckFailed
    from .eda.errors import ToolError as ToolError
    from .files.audio import read_audio as read_audio
    from .files.calibration import load_cameras as load_cameras
    from .files.room_file import load_room as load_room
    from .files.rttm import rttm as rttm
    from .golden.errors import InputError as InputError
    from .golden.room import PAPER_ROOM as PAPER_ROOM
    from .golden.room import Room as Room
    from .tracking import Talker as Talker
    from .tracking.roster import Participant as Participant
    from .tracking.settling import Place as Place
    from .vision.camera import Camera as Camera

_HOMES = {
    "Block": "api.locate",
    "CheckFailed": "eda.errors",
    "Fault": "diagnosis.faults",
    "FaultKind": "diagnosis.faults",
    "InputError": "golden.errors",
    "PAPER_ROOM": "golden.room",
    "Participant": "tracking.roster",
    "Place": "tracking.settling",
    "Room": "golden.room",
    "Separation": "api.separate",
    "Talker": "tracking",
    "ToolError": "eda.errors",
    "build_bitstream": "api.synth",
    "check_wiring": "api.check",
    "expected_error": "api.check",
    "fit_fpga": "api.fpga",
    "infer": "api.infer",
    "listen": "api.listen",
    "load_room": "files.room_file",
    "locate": "api.locate",
    "read_audio": "files.audio",
    "record": "api.record",
    "rttm": "files.rttm",
    "scene": "api.scene",
    "separate": "api.separate",
    "sweep": "api.sweep",
    "synthesize": "api.synth",
    "who_spoke": "api.locate",
    "write_rtl": "api.rtl",
}
__all__ = list(_HOMES)
# These need the extra `vision`, so `import *` leaves them out.
_HOMES |= {
    "Camera": "vision.camera",
    "find_heads": "api.heads",
    "load_cameras": "files.calibration",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
