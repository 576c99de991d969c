"""The matrix's core on an FPGA: whether it fits, and whether it keeps up."""

from __future__ import annotations

from collections.abc import Mapping

from numpy.typing import ArrayLike

from stochloc.designs import make_design
from stochloc.designs.matrix import MatrixDesign
from stochloc.files.room_file import RoomLike, as_room
from stochloc.golden.errors import InputError, require_known
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import PAPER_ROOM
from stochloc.hdl.generate import matrix_core
from stochloc.hdl.matrix.core import core_cycles
from stochloc.synth.board.ecp5 import PARTS, Fit, route
from stochloc.synth.board.limits import Misfit

from .infer import make_problem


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
    held, most = machine.op_lanes * machine.factor_columns * machine.evidence_bits, PARTS[part][1]
    try:
        if held > most:  # synthesis would take an hour to say so
            raise Misfit(
                "flip-flops", f"its levels need {held:,} flip-flops, and there are {most:,}"
            )
        return route(matrix_core(machine), part, core_cycles(machine) / BLOCK_SECONDS)
    except Misfit as misfit:
        lanes = f"lanes, now {machine.line_lanes:,}"
        lanes += f", or row_lanes, now {machine.op_lanes:,}" * bool(machine.sharing)
        cause = f"this matrix does not fit the {part.upper()}: {misfit.reason}"
        raise InputError(f"{cause}; set fewer {lanes}") from None
