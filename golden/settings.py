"""Machine parameters as users type them: `--set KEY=VALUE` and the room file's tables."""

from __future__ import annotations

import dataclasses
import logging
import typing
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from .errors import InputError, require_known, require_range

T = TypeVar("T")

_TRUTH = {"true": True, "on": True, "yes": True, "1": True}
_TRUTH |= {"false": False, "off": False, "no": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def setting(default: T, low: float | None = None, high: float | None = None) -> T:
    """A dataclass field that users may set, with the range that `check_ranges` enforces."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def check_ranges(parameters: Any) -> None:
    """Refuse any `setting` of the dataclass instance `parameters` that is out of its range."""
    for field in dataclasses.fields(parameters):
        low, high = field.metadata.get("range", (None, None))
        if low is not None:
            require_range(field.name, getattr(parameters, field.name), low, high)


def setting_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def parse_settings(
    kind: type[Any], settings: Mapping[str, object], what: str = "machine parameter"
) -> dict[str, Any]:
    """Convert `settings`, typed or as text, to keyword arguments for the dataclass `kind`.

    Stored room files may name a setting in `kind.RETIRED`; that is passed over, with a warning.
    """
    hints = typing.get_type_hints(kind)
    ranges = {f.name: f.metadata["range"] for f in dataclasses.fields(kind) if f.metadata}
    known = {name: hints[name] for name in ranges}
    parsed, retired = {}, []
    for typed, value in settings.items():
        name = setting_name(typed)
        if name in getattr(kind, "RETIRED", ()):
            retired.append(name)
            continue
        require_known(name, known, what)
        text = str(value).strip().lower()
        try:
            parsed[name] = _TRUTH[text] if known[name] is bool else known[name](text)
        except (KeyError, ValueError):
            raise InputError(f"{name} must be {_KINDS[known[name]]}, not {text!r}") from None
        low, high = ranges[name]
        if low is not None:
            require_range(name, parsed[name], low, high)
    if retired:
        _announce(f"these settings no longer exist, and are ignored: {', '.join(retired)}")
    return parsed


def report_idle(given: Iterable[str], causes: Mapping[str, str]) -> None:
    """Say which of the settings `given` have no effect. `causes` has the cause for each such."""
    idle = [name for name in given if name in causes]
    for cause in dict.fromkeys(causes[name] for name in idle):
        names = [name for name in idle if causes[name] == cause]
        _announce(f"{', '.join(names)} {'have' if names[1:] else 'has'} no effect {cause}")


@cache
def _announce(message: str) -> None:
    """Once, however many machines are sized from one room file."""
    logging.getLogger("stochloc").warning("%s", message)
