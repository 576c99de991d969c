"""Reads a room file (TOML)."""

from __future__ import annotations

import tomllib
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any

from stochloc.golden.errors import InputError, require_known
from stochloc.golden.room import Point, Room

_MAX_BYTES = 1 << 20
_KEYS = {
    "room": ("size", "rt60", "sound_speed"),
    "grid": ("cell", "height"),
    "microphones": ("positions", "channels"),
    "machine": ("matrix", "stream"),
}


def load_room(path: str | PathLike[str]) -> Room:
    """The room that the file at `path` describes."""
    file = Path(path)
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise InputError("too large to be a room file")
        return _room(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{file}: {error}") from None


def _room(document: dict[str, Any]) -> Room:
    sections = _table(document, _KEYS, "the file")
    room, grid, microphones, machine = (
        _table(sections.get(name, {}), keys, f"[{name}]") for name, keys in _KEYS.items()
    )
    if "size" not in room:
        raise InputError("[room] needs size = [x, y, z]")
    if not isinstance(microphones.get("positions"), list):
        raise InputError("[microphones] needs positions = [[x, y, z], ...]")
    for family, settings in machine.items():
        if not isinstance(settings, dict):
            raise InputError(f"[machine.{family}] must be a table")
    size = _point(room.pop("size"), "size")
    numbers: dict[str, Any] = {key: _number(value, key) for key, value in (room | grid).items()}
    return Room(
        size=size,
        microphones=tuple(_point(point, "a microphone") for point in microphones["positions"]),
        channels=_channels(microphones.get("channels")),
        machine=machine,
        **numbers,
    )


def _table(value: object, keys: Collection[str], where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} must be a table")
    table = {key.lower().replace("-", "_"): item for key, item in value.items()}
    if len(table) < len(value):
        raise InputError(f"{where} gives a key twice, in different spellings")
    for key in table:
        require_known(key, keys, f"key in {where}:")
    return table


def _number(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{what} must be a number, not {value!r}")
    return float(value)


def _point(value: object, what: str) -> Point:
    if not isinstance(value, list) or len(value) != 3:
        raise InputError(f"{what} must be [x, y, z], not {value!r}")
    x, y, z = (_number(item, f"each coordinate of {what}") for item in value)
    return x, y, z


def _channels(value: object) -> tuple[int, ...] | None:
    if value is None:
        return None
    if not isinstance(value, list) or any(type(item) is not int for item in value):
        raise InputError(f"channels must be a list of whole numbers, not {value!r}")
    return tuple(value)
