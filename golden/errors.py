"""The error that bad input raises, and the checks that several kinds of input share."""

from __future__ import annotations

import difflib
import math
from collections.abc import Collection


class InputError(ValueError):
    """The user's input cannot be used. The message is one line that names the cause."""


def require_known(name: str, known: Collection[str], what: str) -> None:
    """Refuse a `name` that is not among `known`, and suggest the nearest one."""
    if name not in known:
        nearest = difflib.get_close_matches(name, known, n=1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
        raise InputError(f"unknown {what} {name!r}; {hint}")


def require_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a `value` outside `low`..`high`, ends included."""
    if not (low <= value <= high and math.isfinite(value)):
        raise InputError(f"{name} must be between {low:.10g} and {high:.10g}, not {value}")
