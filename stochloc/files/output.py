"""Writes outputs whole or not at all, and never over an input."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stochloc.golden.errors import InputError


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to go on if any of `outputs` is one of `inputs`, under whatever name."""
    sources = [source for source in inputs if source.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(f"{output} is an input; choose another output")


def require_writable(folder: Path) -> Path:
    """Refuse a `folder` that cannot be made or written in. Gives the part of it that exists."""
    anchor = next(parent for parent in (folder, *folder.parents) if parent.exists())
    if not anchor.is_dir():
        raise InputError(f"{anchor} is a file, not a folder")
    if not os.access(anchor, os.W_OK):
        raise InputError(f"cannot write in {anchor}")
    return anchor


@contextmanager
def staged_folder(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` if the block ends without error."""
    folder = folder.resolve()
    with tempfile.TemporaryDirectory(prefix=".stochloc-", dir=require_writable(folder)) as scratch:
        yield Path(scratch)
        moves = {
            source: folder / source.relative_to(scratch)
            for source in sorted(Path(scratch).rglob("*"))
            if source.is_file()
        }
        refuse_overwrite(moves.values(), inputs)
        for target in moves.values():
            _refuse_special(target)
        for source, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)


@contextmanager
def staged_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block ends without error.

    Files written beside the scratch path move with it.
    """
    sources = list(inputs)
    refuse_overwrite([path], sources)
    _refuse_special(path)
    with staged_folder(path.parent, sources) as scratch:
        yield scratch / path.name


def _refuse_special(path: Path) -> None:
    if os.path.lexists(path) and not path.is_file():
        raise InputError(f"{path} exists and is not a plain file; choose another output")
