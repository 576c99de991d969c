"""Reads a room file (TOML)."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError, require_known, require_range
from stochloc.golden.room import MAX_MICROPHONES, MAX_SIDE, PAPER_ROOM, UNITS, Point, Room
from stochloc.golden.settings import setting_name

from .microphones import read_microphones
from .products import STAND_IN_SIZE, ProductRoom, product
from .text import read_text

#: What every public function takes as its room: a `Room`, or the path of a room file.
RoomLike: TypeAlias = Room | str | PathLike[str]

_UNIT_NAMES = {"mm": "millimetres", "cm": "centimetres"}
_KEYS = {
    "room": ("size", "rt60", "sound_speed"),
    "grid": ("cell", "height"),
    "microphones": (
        "positions",
        "array",
        "channels",
        "playback",
        "units",
        "use",
        "origin",
        "tilt",
        "turn",
    ),
    "machine": ("matrix", "stream", "software"),
}


def load_room(path: str | PathLike[str] | None = None, *, array: str | None = None) -> Room:
    """The room that the file at `path` describes, as `--room` and `--array` give it.

    `array` names a product, for a file that lists no microphones. With no file it gives directions.
    """
    if path is not None:
        with _sections(Path(path)) as sections:
            if array is not None:
                sections["microphones"]["array"] = array
            return _room(sections, Path(path).parent)
    if array is None:
        return PAPER_ROOM
    sections = {name: {} for name in _KEYS}
    sections["room"]["size"] = list(STAND_IN_SIZE)
    sections["microphones"] = {"array": array, "origin": list(product(array).stand_in_origin)}
    return replace(cast(ProductRoom, _room(sections, Path())), measured=False)


def as_room(room: RoomLike) -> Room:
    if isinstance(room, str | PathLike):
        return load_room(room)
    if not isinstance(room, Room):
        raise InputError(f"room must be a Room or a room file's path, not {room!r:.40}")
    return room


def source_files(path: Path) -> list[Path]:
    """The room file at `path`, and the microphone file that it names."""
    with _sections(path) as sections:
        positions = sections["microphones"].get("positions")
        return [path, _named(path.parent, positions)] if isinstance(positions, str) else [path]


def _named(folder: Path, name: str) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111, as Path's raises on an unknown user


@contextmanager
def _sections(file: Path) -> Iterator[dict[str, dict[str, Any]]]:
    """The file's tables by name. Whatever goes wrong while they are in use names the file."""
    try:
        document = _table(_parse(read_text(file)), _KEYS, "the file")
        yield {name: _table(document.get(name, {}), _KEYS[name], f"[{name}]") for name in _KEYS}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if not (at := re.search(r"line (\d+), column (\d+)", str(error))):
            raise
        found = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:20]
        hint = '; write values like 0.5, [1, 2, 3] or "mics.csv"' * ("Invalid value" in str(error))
        raise InputError(f"{error}, at {found!r}{hint}") from None


def _room(sections: dict[str, dict[str, Any]], folder: Path) -> Room:
    room, grid, microphones, machine = sections.values()
    if "size" not in room:
        raise InputError("[room] needs size = [x, y, z]")
    for family, settings in machine.items():
        if not isinstance(settings, dict):
            raise InputError(f"[machine.{family}] must be a table")
    size = _point(room.pop("size"), "size")
    if max(size) > MAX_SIDE:
        raise InputError(
            f"size is in metres, to {MAX_SIDE:g}; is {max(size):g} in millimetres or centimetres?"
        )
    numbers: dict[str, Any] = {key: _number(value, key) for key, value in (room | grid).items()}
    kind, channels = Room, _whole_numbers(microphones, "channels")
    playback = _whole_numbers(microphones, "playback")
    if "array" in microphones:
        usual = _fill_in_product(microphones)
        if channels is None:
            kind, channels = ProductRoom, usual
            playback = product(microphones["array"]).playback if playback is None else playback
    placed = _microphones(microphones, size, folder)
    return kind(
        size=size,
        microphones=placed,
        channels=channels,
        playback=playback or (),
        machine=machine,
        **numbers,
    )


def _fill_in_product(table: dict[str, Any]) -> tuple[int, ...]:
    """Give `table` the positions of the array that it names, and return their channels."""
    named = product(str(table["array"]))
    if own := {"positions", "units"} & set(table):
        raise InputError(f"a named array has its own {min(own)}; give one or the other")
    if "origin" not in table:
        raise InputError("[microphones] needs origin = [x, y, z], where the array's centre lies")
    table.update(positions=list(map(list, named.microphones)), units="mm")
    used = _whole_numbers(table, "use") or range(1, len(named.microphones) + 1)
    return tuple(named.first_channel - 1 + number for number in used)


def _microphones(table: dict[str, Any], size: Point, folder: Path) -> tuple[Point, ...]:
    positions, use = table.get("positions"), _whole_numbers(table, "use")
    units = str(table["units"]).lower() if "units" in table else None
    if isinstance(positions, str):
        points, units = read_microphones(_named(folder, positions), units)
    elif isinstance(positions, list) and positions:
        points = [_point(point, "a microphone") for point in positions]
    else:
        raise InputError(
            "[microphones] needs positions = [[x, y, z], ...] or a file's name, or else an array"
        )
    if use:
        for number in use:
            require_range("each number in `use`", number, 1, len(points))
        points = [points[number - 1] for number in use]
    require_known(units or "m", UNITS, "units")
    placed = _place(np.multiply(points, UNITS[units or "m"]), table, size)
    if len(points) > MAX_MICROPHONES:
        raise InputError(
            f"{len(points)} microphones is over the limit of {MAX_MICROPHONES};"
            " choose some with use = [1, 2, ...]"
        )
    return tuple((x, y, z) for x, y, z in placed.tolist())


def _place(points: Floats, table: dict[str, Any], size: Point) -> Floats:
    """From the array's own frame to the room's. A frame or a unit that cannot be right is named."""
    tilt, turn = (np.radians(_number(table.get(key, 0), key)) for key in ("tilt", "turn"))
    for plane, angle in (([1, 2], tilt), ([0, 1], turn)):
        cos, sin = np.cos(angle), np.sin(angle)
        points[:, plane] = points[:, plane] @ [[cos, sin], [-sin, cos]]
    origin = _point(table.get("origin", [0, 0, 0]), "origin")
    placed = np.round(points + origin, 9)
    if np.all((placed >= 0) & (placed <= size)):
        return placed

    hints = []
    # One slipped decimal point is no reason to blame the unit: most must be far outside.
    if np.median(np.linalg.norm(points, axis=1)) > np.linalg.norm(size):
        reach = np.abs(points).max(axis=0)
        if likely := [unit for unit in _UNIT_NAMES if np.all(reach * UNITS[unit] <= size)]:
            names = " or ".join(_UNIT_NAMES[unit] for unit in likely)
            choices = " or ".join(f'"{unit}"' for unit in likely)
            hints.append(f"must be in {names}, not metres: add units = {choices}")
    if "origin" not in table and np.any(points.min(axis=0) < -0.25 * np.ptp(points, axis=0) - 1e-9):
        hints.append("seem to be about the array's own centre: place it with origin = [x, y, z]")
    if hints:
        raise InputError(f"the microphones are outside the room; they {'; they '.join(hints)}")
    return placed


def _table(value: object, keys: Collection[str], where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} must be a table")
    table = {setting_name(key): item for key, item in value.items()}
    if len(table) < len(value):
        raise InputError(f"{where} gives a key twice, in different spellings")
    for key in table:
        require_known(key, keys, f"key in {where}:")
    return table


def _number(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e12:
        raise InputError(f"{what} must be a number, not {value!r}")
    return float(value)


def _point(value: object, what: str) -> Point:
    if not isinstance(value, list) or len(value) != 3:
        raise InputError(f"{what} must be [x, y, z], not {value!r}")
    x, y, z = (_number(item, f"each coordinate of {what}") for item in value)
    return x, y, z


def _whole_numbers(table: dict[str, Any], key: str) -> tuple[int, ...] | None:
    if (value := table.get(key)) is None:
        return None
    if not isinstance(value, list) or any(type(item) is not int for item in value):
        raise InputError(f"{key} must be a list of whole numbers, not {value!r}")
    return tuple(value)
