"""Numba's compiler, as decorators that keep a function's type."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first use, and keep the machine code on disk."""
    return cast(F, njit(cache=True)(function))


def lean(function: F) -> F:
    """The same for an inner loop that allocates nothing: inlined, and with no reference counts."""
    return cast(F, njit(cache=True, _nrt=False, forceinline=True)(function))
