"""Numba's compiler, as decorators that keep a function's type."""

from __future__ import annotations

import ast
import hashlib
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

#: No check on a divisor, sums in any order, and products fused with them.
VECTORISED: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def compiled(function: F, **options: Any) -> F:
    """Compile on first use, and keep the machine code on disk where that can be written."""
    # Numba files code under the function's name, and watches only the function's own file. It
    # would miss a change to a constant or a function that the file imports.
    function.__qualname__ += f"_{_digest(function.__module__)[:16]}"
    try:
        return cast(F, njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package nor the user's cache can be written
        return cast(F, njit(**options)(function))


def vectorised(function: F) -> F:
    """The same for loops that should run on vectors.

    A loop does so only if its index counts up from 0, so slice first and then loop.
    """
    return compiled(function, **VECTORISED)


def inlined(function: F) -> F:
    """A part of a compiled function, which Python can also call as it stands."""
    return cast(F, register_jitable(forceinline=True, **VECTORISED)(function))


@cache
def _digest(name: str) -> str:
    """Of a module's source, and of all that it imports from its own top-level package."""
    module = sys.modules[name]
    source = Path(module.__file__ or "").read_bytes()
    imported = set()
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            members = (f"{base}.{alias.name}" for alias in node.names)
            imported |= {member if member in sys.modules else base for member in members}
    package = (module.__package__ or name).split(".")[0]
    own = sorted(each for each in imported if each.split(".")[0] == package)
    return hashlib.sha256(source + "".join(map(_digest, own)).encode()).hexdigest()
