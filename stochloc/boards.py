"""A design as the board holds it, and its bitstream."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from .designs import DESIGNS, make_design
from .designs.stream import StreamDesign
from .golden.board.parameters import (
    BoardParameters,
    fingerprint,
    nearest_clock,
    require_wired,
)
from .golden.errors import InputError, require_known
from .golden.room import PAPER_ROOM, Room
from .golden.settings import parse_settings
from .golden.stream.parameters import StreamParameters

if TYPE_CHECKING:
    from .synth.board.flow import Bitstream

# Each close pair takes an SPRAM, and so does the buffer of samples.
_CLOSE_PAIRS = 3


def on_board(
    name: str, room: Room, settings: Mapping[str, object] | None = None
) -> tuple[StreamDesign, BoardParameters]:
    """The design `name` at the nearest sample rate that the board can make, and its board."""
    require_known(name, DESIGNS, "design")
    if DESIGNS[name] != "stream":
        raise InputError(f"the {name} design needs a host for its evidence; use --design stream")
    require_wired(len(room.microphones))
    given = parse_settings(StreamParameters, {**room.machine.get("stream", {}), **(settings or {})})
    sck_cycles, rate = nearest_clock(given.get("sample_rate", StreamParameters.sample_rate))
    given = {"most_close_pairs": _CLOSE_PAIRS, **given, "sample_rate": rate, "clock_hz": 0}
    design = make_design(name, replace(room, machine={}), given)
    assert isinstance(design, StreamDesign)
    return design, BoardParameters(
        microphones=len(room.microphones),
        fingerprint=fingerprint(room, design.machine, design.table),
        sck_cycles=sck_cycles,
    )


def build_bitstream(
    output: str | PathLike[str] | None = None,
    *,
    room: Room = PAPER_ROOM,
    design: str = "stream",
    settings: Mapping[str, object] | None = None,
) -> Bitstream:
    """Build for the iCEBreaker, as `stochloc synth --board icebreaker` does.

    The bitstream is written to `output`, or left in the cache. A room that does not fit raises
    `InputError`, which says what to shrink.
    """
    from .files.output import staged_file
    from .shrinking import advice
    from .synth.board.flow import build
    from .synth.board.limits import Misfit

    chip, board = on_board(design, room, settings)
    try:
        if output is None:
            return build(board, chip.machine, chip.table, room)
        with staged_file(Path(output)) as scratch:
            built = build(board, chip.machine, chip.table, room)
            scratch.write_bytes(built.bitstream.read_bytes())
    except Misfit as misfit:
        cause = f"this room does not fit the iCEBreaker: {misfit.reason}"
        raise InputError(f"{cause}; {advice(chip, misfit)}") from None
    return replace(built, bitstream=Path(output))
