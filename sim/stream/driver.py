"""The C driver of the AXI4-Lite wrapper: its registers, the room, and the rule for talkers."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from stochloc.golden.front.lines import candidates, is_compact
from stochloc.golden.room import Room
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.packets import table_packet
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.bus.registers import IDENTITY, Register, register_map
from stochloc.hdl.generate import STREAM_TOP

from ..delivery import filled
from .datasheet import spans

#: The driver's fixed point.
_ONE = 256
#: The tracker's constants that the driver takes as they are.
_FRACTIONS = ("snr_exponent", "echo_exponent", "steady_share", "forgetting_factor")


def c_driver(
    room: Room, machine: StreamParameters, table: Table, shell: str, tracker: Mapping[str, float]
) -> str:
    """The header for the module `shell`. `tracker` has the parameters of stochloc's own."""
    points, registers = candidates(room)[table.places], register_map(machine)
    density = 1 / (2 * math.pi * tracker["resolution"] ** 2)  # of a known source's picks
    facts = {
        "top": STREAM_TOP,
        "TOP": STREAM_TOP.upper(),
        "shell": shell,
        "identity": f"0x{IDENTITY:08X}",
        "microphones": machine.microphones,
        "max_talkers": machine.max_talkers,
        "half_score": round(machine.half_score),
        "definitions": "\n".join(line for each in registers.items() for line in _defines(*each)),
        "table": _c_list(map(str, table_packet(machine, table))),
        "positions": _c_list(f"{{{x},{y},{z}}}" for x, y, z in np.rint(1000 * points).astype(int)),
        "azimuths": _c_list(
            str(round(100 * each) % 36000) for each in room.azimuths(points[:, :2])
        ),
        "has_places": int(not is_compact(room)),
        "sources": 2 * machine.max_talkers,
        "one": _ONE,
        **{name: round(_ONE * tracker[name]) for name in _FRACTIONS},
        "quiet_weight": round(_ONE * tracker["quiet_weight"] / math.log(2)),
        "recurrence": round(_ONE**2 * tracker["innovation_weight"] * math.log2(1 + density)),
        "familiarity": round(_ONE**2 * math.log2(1 / tracker["detection_threshold"] - 1)),
        "clutter_score": max(round(tracker["clutter_snr"] * machine.half_score), 1),
        "clear_score": round(tracker["clear_snr"] * machine.half_score),
        # Each of two picks of one source may stray by the resolution.
        "near_mm": round(2000 * tracker["resolution"]),
    }
    talkers = filled(__package__, "talkers.h", facts)
    return filled(__package__, "driver.h", facts | {"talkers": talkers})


def _defines(name: str, register: Register) -> Iterator[str]:
    macro = f"#define {STREAM_TOP.upper()}_{name.upper()}"
    yield f"\n/* {register.meaning.replace('`', '')}. */"
    if register.count:
        yield f"{macro}(n) (0x{register.offset:03X}u + {register.offsets.step}u * (n))"
    else:
        yield f"{macro} 0x{register.offset:03X}u"
    for part, lowest, width in spans(register.fields):
        yield f"{macro}_{part.upper()}_SHIFT {lowest}"
        yield f"{macro}_{part.upper()}_MASK 0x{(1 << width) - 1 << lowest:X}u"


def _c_list(items: Iterable[str]) -> str:
    return textwrap.fill(", ".join(items), 100, initial_indent="    ", subsequent_indent="    ")
