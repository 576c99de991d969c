"""A cache of built folders, named by content, that survives interrupts and concurrent runs."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

_DONE = ".complete"


def cache_root() -> Path:
    """`$STOCHLOC_CACHE`, or the user's cache folder. It is safe to delete."""
    return Path(os.environ.get("STOCHLOC_CACHE") or user_cache_path("stochloc")).absolute()


def cached(
    kind: str,
    key: Iterable[str | bytes],
    build: Callable[[Path], object],
    *,
    root: Path | None = None,
) -> Path:
    """The folder that `build` fills, built only if no finished one has the same `key`.

    Tools record absolute paths, so the folder is built in place, under a lock, and marked when
    whole. What an interrupt or a failure leaves is cleared by the next build.
    """
    digest = hashlib.sha256()
    for part in key:
        digest.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    folder = (root or cache_root()) / kind / digest.hexdigest()[:20]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / _DONE).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            build(folder)
            (folder / _DONE).touch()
    return folder
