"""Writes the working of many blocks as one `.npz` file, holding only one block in memory."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stochloc.golden.errors import InputError

from .output import staged_file


class Dump:
    """Stacks each named array along a new first axis, one entry for each block."""

    def __init__(self, spool: Path) -> None:
        self._spool = spool
        self._kinds: dict[str, tuple[np.dtype[Any], tuple[int, ...]]] = {}
        self._blocks = 0

    def add(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        for name, array in arrays.items():
            dtype, shape = self._kinds.setdefault(name, (array.dtype, array.shape))
            if shape != array.shape:
                raise InputError(
                    f"cannot dump: {name} changes shape at block {self._blocks}, where a "
                    "microphone drops out; add --trust-wiring to keep them all"
                )
            with (self._spool / name).open("ab") as file:
                array.astype(dtype, copy=False).tofile(file)
        self._blocks += 1

    def save(self, path: Path) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, (dtype, shape) in self._kinds.items():
                header = {"descr": dtype.str, "fortran_order": False}
                with (
                    archive.open(f"{name}.npy", "w", force_zip64=True) as member,
                    (self._spool / name).open("rb") as data,
                ):
                    np.lib.format.write_array_header_1_0(
                        member, header | {"shape": (self._blocks, *shape)}
                    )
                    shutil.copyfileobj(data, member)


@contextmanager
def writing_dump(path: Path, inputs: Iterable[Path]) -> Iterator[Dump]:
    with (
        staged_file(path, inputs) as scratch,
        tempfile.TemporaryDirectory(dir=scratch.parent) as spool,
    ):
        dump = Dump(Path(spool))
        yield dump
        dump.save(scratch)
