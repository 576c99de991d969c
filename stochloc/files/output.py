"""Writes outputs whole or not at all, and never over an input."""

from __future__ import annotations

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import permutations
from pathlib import Path

from stochloc.golden.errors import InputError

#: What the system says when the disk, the user's quota or the largest file allowed is used up.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_BLOCK_BYTES = 4096
_STDIN, _STDOUT = Path("/dev/stdin"), Path("/dev/stdout")


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to go on if any of `outputs` is one of `inputs`, under whatever name.

    The input `-` is the file that the shell gave as standard input, if it gave one.
    """
    sources = [_STDIN if str(source) == "-" else source for source in inputs]
    for output in outputs:
        if any(_same_file(output, source) for source in sources):
            raise InputError(f"{output} is an input; choose another output")
        if _same_file(output, _STDOUT):
            raise InputError(f"{output} also takes what is printed; choose another output")


def refuse_sharing(outputs: Iterable[Path | None]) -> None:
    """Refuse to go on if two of one command's `outputs` are one file, or one would hold another."""
    for first, second in permutations(filter(None, outputs), 2):
        if second.resolve().is_relative_to(first.resolve()) or _same_file(first, second):
            raise InputError(f"{first} is given for two outputs; choose another for one")


def _same_file(first: Path, second: Path) -> bool:
    return first.is_file() and second.exists() and first.samefile(second)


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
        with needing_room(Path(scratch), folder):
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


@contextmanager
def needing_room(scratch: Path, name: Path) -> Iterator[None]:
    """Raise `OSError`, naming `name`, if writing in the folder `scratch` runs out of room.

    Libraries report that in ways of their own, or not at all: libsndfile fails an assertion, and
    OpenCV leaves a video cut short. So the system is asked whether each file could still grow.
    """
    try:
        try:
            yield
        except InputError:
            raise
        except Exception:
            _try_growing(scratch)
            raise
        _try_growing(scratch)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise OSError(error.errno, error.strerror, str(name)) from None


def _try_growing(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        size = path.stat().st_size
        with suppress(PermissionError):  # a copy of a read-only file
            with path.open("ab") as file:
                file.write(bytes(_BLOCK_BYTES))
            os.truncate(path, size)


def _refuse_special(path: Path) -> None:
    if os.path.lexists(path) and not path.is_file():
        raise InputError(f"{path} exists and is not a plain file; choose another output")
