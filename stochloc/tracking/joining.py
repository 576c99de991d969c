"""Track-to-track association: joins the ids that one person had, in one seat or along a walk."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stochloc.golden.results import BLOCK_SECONDS

from .parameters import Parameters
from .settling import Rows
from .track import BLOCKS_TO_REST

#: After so long a silence a talker has sat down. An id that lasts no longer may be part of a walk.
_REST_SECONDS = (BLOCKS_TO_REST + 0.5) * BLOCK_SECONDS


@dataclass(frozen=True, eq=False)
class Trail:
    """The sightings of one person in order of time, and the `ids` that it had, the least first."""

    ids: tuple[int, ...]
    rows: Rows

    @cached_property
    def span(self) -> tuple[float, float]:
        return float(self.rows["start"][0]), float(self.rows["end"][-1])

    @cached_property
    def middle(self) -> list[float]:
        return list(np.median(self.rows["point"][:, :2], axis=0).tolist())

    @cached_property
    def spread(self) -> float:
        """A quarter of the sightings are at least this far from the `middle`."""
        gaps = np.sort(np.linalg.norm(self.rows["point"][:, :2] - self.middle, axis=1))
        return float(gaps[len(gaps) * 3 // 4])

    def __add__(self, other: Trail) -> Trail:
        rows = np.concatenate([self.rows, other.rows])
        order = np.argsort(rows["start"], kind="stable")
        return Trail(tuple(sorted(self.ids + other.ids)), rows[order])


def joined_ids(trails: Iterable[Trail], model: Parameters) -> list[Trail]:
    """The parts of a walk are joined first, then those of a seat, and then walks and seats."""
    stride = model.walking_noise

    def walks(trail: Trail) -> bool:
        return trail.spread > stride

    def passes(trail: Trail) -> bool:
        return trail.span[1] - trail.span[0] < _REST_SECONDS or walks(trail)

    def one_path(first: Trail, second: Trail) -> bool:
        """Whether, at most changes from one to the other, a walker could have got there."""
        if max(first.span[0] - second.span[1], second.span[0] - first.span[1]) > _REST_SECONDS:
            return False
        rows = np.concatenate([first.rows, second.rows])
        order = np.argsort(rows["start"], kind="stable")
        at = np.flatnonzero(np.diff(order < len(first.rows)))
        before, after = rows[order[at]], rows[order[at + 1]]
        pauses = np.maximum(after["start"] - before["end"], 0)
        gaps = np.linalg.norm((after["point"] - before["point"])[:, :2], axis=1)
        strides = 2.5 if walks(first) or walks(second) else 1.5
        reached = (gaps < stride * (strides + pauses / BLOCK_SECONDS))[pauses < _REST_SECONDS]
        return bool(reached.sum() > 2 * np.sum(~reached))

    def one_seat(first: Trail, second: Trail) -> bool:
        """Two who are heard together must be the nearer to be one."""
        gap = math.dist(first.middle, second.middle) / model.resolution
        return gap < 0.5 or (gap < 1 and _together(first, second) <= 1)

    by_time = sorted(trails, key=lambda trail: trail.span)
    chains = _merged(filter(passes, by_time), one_path)
    still = [each for each in by_time if not passes(each)] + [c for c in chains if not walks(c)]
    seats = _merged(sorted(still, key=lambda trail: -len(trail.rows)), one_seat)
    people = []
    for walk in _merged(filter(walks, chains), one_path):
        passed: list[Trail] = []
        for seat in seats:
            if one_path(walk, seat) and all(_together(seat, other) <= 1 for other in passed):
                passed.append(seat)
        seats = [seat for seat in seats if seat not in passed]
        people.append(sum(passed, walk))
    return seats + people


def _merged(trails: Iterable[Trail], belongs: Callable[[Trail, Trail], bool]) -> list[Trail]:
    """Each of `trails` is added to the first before it that it `belongs` to."""
    merged: list[Trail] = []
    for trail in trails:
        for number, other in enumerate(merged):
            if belongs(other, trail):
                merged[number] = other + trail
                break
        else:
            merged.append(trail)
    return merged


def _together(first: Trail, second: Trail) -> int:
    """The blocks that hold both. One does as the tracker hands over."""
    return int(np.isin(second.rows["start"], first.rows["start"]).sum())
