"""Keeps the flow's slow results in the build cache."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from stochloc.eda.cache import cached

T = TypeVar("T")


def remembered(
    kind: str, key: Iterable[str | bytes], modules: Iterable[str], make: Callable[[Path], T]
) -> T:
    """What `make` returns, given a folder to work in.

    It is made again only if `key` changes, or the source of one of this package's `modules`.
    """

    def build(folder: Path) -> None:
        (folder / "result.pickle").write_bytes(pickle.dumps(make(folder)))

    sources = [Path(__file__).with_name(f"{name}.py").read_bytes() for name in modules]
    folder = cached(kind, [*key, *sources], build)
    result: T = pickle.loads((folder / "result.pickle").read_bytes())
    return result
