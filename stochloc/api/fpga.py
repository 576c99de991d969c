"""The matrix's core on an FPGA: whether it fits, and whether it keeps up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from numpy.typing import ArrayLike

from stochloc.designs import make_design
from stochloc.designs.matrix import MatrixDesign
from stochloc.files.room_file import RoomLike, as_room
from stochloc.golden.errors import InputError, require_known
from stochloc.golden.room import PAPER_ROOM
from stochloc.hdl.generate import matrix_core
from stochloc.hdl.matrix.core import core_cycles
from stochloc.synth.board import ecp5
from stochloc.synth.board.fpga import Misfit
from stochloc.synth.board.routing import route_core

from .infer import make_problem

PARTS = {fpga.name.lower(): fpga for fpga in ecp5.PARTS.values()}


@dataclass(frozen=True, kw_only=True)
class Fit:
    """What a core has `used` of what `part` has `available`. Real time needs `clock_hz`."""

    part: str
    used: Mapping[str, int]
    available: Mapping[str, int]
    fmax_hz: float
    clock_hz: float

    @property
    def real_time(self) -> bool:
        return self.fmax_hz >= self.clock_hz


def fit_fpga(
    part: str = "ecp5-25",
    *,
    room: RoomLike = PAPER_ROOM,
    design: str = "matrix",
    settings: Mapping[str, object] | None = None,
    evidences: ArrayLike | None = None,
    scale: bool = False,
) -> Fit:
    """Place and route the core that `write_rtl` gives, as `stochloc synth --fpga` does.

    One that does not fit raises `InputError`, which says what to shrink.
    """
    require_known(part, PARTS, "FPGA")
    if evidences is not None:
        sound = {"room": room is not PAPER_ROOM}
        machine = make_problem(evidences, design, settings, scale=scale, **sound).machine
    elif isinstance(chip := make_design(design, as_room(room), settings), MatrixDesign):
        machine = chip.machine
    else:
        raise InputError(f"--fpga is for the designs matrix and paper; {design} takes --board")
    fpga = PARTS[part]
    try:
        # The levels alone, for which synthesis could take an hour to say the same.
        fpga.require(
            {"flip_flops": machine.op_lanes * machine.factor_columns * machine.evidence_bits}
        )
        routed = route_core(fpga, matrix_core(machine))
    except Misfit as misfit:
        lanes = f"lanes, now {machine.line_lanes:,}"
        lanes += f", or row_lanes, now {machine.op_lanes:,}" * bool(machine.sharing)
        cause = f"this matrix does not fit the {part.upper()}: {misfit.reason}"
        raise InputError(f"{cause}; set fewer {lanes}") from None
    return Fit(
        part=part,
        used={fpga.resources[kind].name: count for kind, count in routed.used.items()},
        available={each.name: each.available for each in fpga.resources.values()},
        fmax_hz=routed.fmax_hz,
        clock_hz=core_cycles(machine) / machine.block_seconds,
    )
