"""Numba's compiler, as decorators that keep a function's type."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

#: No reference counts, no check on a divisor, and sums in any order.
VECTORISED: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc"}}


def compiled(function: F, **options: Any) -> F:
    """Compile on first use, and keep the machine code on disk."""
    # Numba watches only the function's own file, and would miss a change to what that imports.
    # It files the code under this name.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):x}"
    dispatcher = njit(**options)(function)
    with suppress(RuntimeError):  # neither the package nor the user's cache can be written
        dispatcher.enable_caching()
    return cast(F, dispatcher)


def lean(function: F) -> F:
    """The same for an inner loop that allocates nothing: inlined, and with no reference counts."""
    return compiled(function, _nrt=False, forceinline=True)


def vectorised(function: F) -> F:
    """The same for loops over arrays that the caller allocates.

    A loop runs on vectors only if its index counts up from 0, so slice first and then loop.
    """
    dispatcher: Any = compiled(function, no_cfunc_wrapper=True, **VECTORISED)
    # Before it loads cached code, Numba imports the rest of its compiler, and SciPy. That takes
    # longer than locating in a minute of audio, and code that allocates nothing needs none of it.
    # This reaches inside Numba, which is why pyproject.toml holds it to one release.
    if dispatcher.stats.cache_path:
        dispatcher._cache.load_overload = dispatcher._cache._load_overload
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """A part of a `vectorised` function."""
    return cast(F, register_jitable(forceinline=True, **VECTORISED)(function))


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))
