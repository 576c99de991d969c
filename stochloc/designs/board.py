"""A design as the board holds it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from stochloc.golden.board import raw
from stochloc.golden.board.loading import description, fingerprint
from stochloc.golden.board.parameters import (
    CLOCK_HZ,
    I2S_START_FRAMES,
    PDM_START_FRAMES,
    SCK_CYCLES,
    BoardParameters,
    nearest_clock,
    rate_of,
    require_wired,
)
from stochloc.golden.board.pdm import FEWEST_SCK_CYCLES
from stochloc.golden.errors import InputError, require_known
from stochloc.golden.room import Room
from stochloc.golden.settings import parse_settings
from stochloc.golden.stream.geometry import parameters_for
from stochloc.golden.stream.parameters import StreamParameters

from . import DESIGNS, given_settings, make_design
from .stream import StreamDesign

PROBE_IS_BARE = "the probe is for the bare core; a wrapper has no port for it"

# The smallest board holds no more. All have the same default, so that `listen` need not know which.
_CLOSE_PAIRS = 3
# These limits get a little more than the room needs, so that a room much like it can be loaded.
_REACHES, _HEADROOM = ("close_reach", "wide_reach", "wide_span"), 1.04


def on_board(
    name: str, room: Room, settings: Mapping[str, object] | None = None, *, pdm: bool = False
) -> tuple[StreamDesign, BoardParameters]:
    """The design `name` at the nearest sample rate that the board can make, and its board."""
    require_known(name, DESIGNS, "design")
    if DESIGNS[name] != "stream":
        raise InputError(f"the {name} design needs a host for its evidence; use --design stream")
    given = parse_settings(StreamParameters, given_settings(name, room, settings))
    if given.get("probe"):
        raise InputError(PROBE_IS_BARE)
    board = _wired(room, given, pdm, SCK_CYCLES[0])
    fixed = {"sample_rate": rate_of(board.sck_cycles), "clock_hz": 0}
    given = {"most_close_pairs": _CLOSE_PAIRS, **given, **fixed}
    tight = parameters_for(room, given)
    spare = {limit: with_headroom(getattr(tight, limit)) for limit in _REACHES}
    design = make_design(name, replace(room, machine={}), spare | given)
    assert isinstance(design, StreamDesign)
    return design, replace(
        board,
        fingerprint=fingerprint(room, design.machine),
        block_samples=design.block_samples,
        description=description(design.machine),
    )


def with_headroom(reach: int) -> int:
    return math.ceil(_HEADROOM * reach)


def recording_board(
    room: Room, settings: Mapping[str, object] | None = None, *, pdm: bool = False
) -> BoardParameters:
    """The board that sends the samples of `room`'s microphones."""
    given = parse_settings(StreamParameters, given_settings("stream", room, settings))
    require_wired(len(room.microphones), raw.MOST_RECORDED, "recorder")
    board = _wired(room, given, pdm, raw.fewest_sck_cycles())
    return replace(
        board,
        fingerprint=raw.raw_fingerprint(board.microphones, board.sck_cycles),
        block_samples=raw.INSTANTS,
        baud_cycles=CLOCK_HZ // raw.RAW_BAUD,
    )


def _wired(room: Room, given: Mapping[str, Any], pdm: bool, fewest_cycles: int) -> BoardParameters:
    rate = given.get("sample_rate", StreamParameters.sample_rate)
    return BoardParameters(
        microphones=len(room.microphones),
        fingerprint=0,
        pdm=pdm,
        sck_cycles=nearest_clock(rate, max(fewest_cycles, FEWEST_SCK_CYCLES * pdm)),
        start_frames=PDM_START_FRAMES if pdm else I2S_START_FRAMES,
    )
