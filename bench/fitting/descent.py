"""A search that tries one constant at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")

_FACTOR = 1.4
#: A change must gain this share, or it may only fit the noise of the scenes.
_WORTH_IT = 0.003


def descend(start: T, names: Iterable[str], cost: Callable[[T], float]) -> T:
    """Step each of `names` up or down while that lowers `cost`: by 1 if whole, else by a factor."""
    best, least = start, cost(start)
    print(f"from {least:.4f}", flush=True)
    for name in names:
        for direction in (1, -1):
            before = least
            while True:
                value = getattr(best, name)
                value = (
                    value + direction
                    if isinstance(value, int)
                    else round(value * _FACTOR**direction, 4)
                )
                tried = replace(best, **{name: value})
                result = cost(tried) if value else least
                print(f"{name} = {value}: {result:.4f}", flush=True)
                if result >= least * (1 - _WORTH_IT):
                    break
                best, least = tried, result
            if least < before:
                break
    return best
