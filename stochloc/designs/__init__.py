"""The designs by name. Each is imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stochloc.golden.room import Room

    from .base import Design

#: Each hardware design's family: its module here, and its table in the room file.
DESIGNS = {
    "matrix": "matrix",
    "paper": "matrix",
    "stream": "stream",
    "stream-stochastic": "stream",
}
DEFAULT_DESIGN = "stream"
#: The design with no hardware, and all that can locate.
SOFTWARE = "software"
LOCATORS = {SOFTWARE: SOFTWARE, **DESIGNS}
SIMULATORS = ("verilator", "icarus")
BACK_ENDS = ("exact", "model", *SIMULATORS)


def default_locator(*, asks_for_a_chip: bool) -> str:
    """The design that locates if none is named."""
    return DEFAULT_DESIGN if asks_for_a_chip else SOFTWARE


def make_design(name: str, room: Room, settings: Mapping[str, object] | None = None) -> Design:
    """The design called `name`, sized for `room`."""
    from stochloc.golden.errors import require_known

    require_known(name, LOCATORS, "design")
    settings = given_settings(name, room, settings)
    return _sized(name, room, settings) if settings else _by_default(name, room)


def given_settings(
    name: str, room: Room, settings: Mapping[str, object] | None
) -> dict[str, object]:
    """The room file's settings for the design called `name`, with `settings` over them."""
    return {**room.machine.get(LOCATORS[name], {}), **(settings or {})}


@lru_cache(maxsize=4)
def _by_default(name: str, room: Room) -> Design:
    """Sizing a design costs as much as locating in ten blocks, so short clips share theirs."""
    return _sized(name, room, {})


def _sized(name: str, room: Room, settings: Mapping[str, object]) -> Design:
    family = LOCATORS[name]
    kind = getattr(import_module(f"{__name__}.{family}"), f"{family.title()}Design")
    design: Design = kind(name, room, settings)
    return design
