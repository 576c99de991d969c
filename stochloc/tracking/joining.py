"""Track-to-track association: joins the ids that one person had, under the tracker's own model."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.results import BLOCK_SECONDS

from .parameters import REST_SECONDS, Parameters
from .settling import Rows

#: A place is the median of so many sightings in a row: on a walk, and in a seat.
_WALKED, _SAT = 5, 31
#: Two sightings of one seat differ by this share of the resolution along each axis.
_SEAT_SPREAD = 0.25
#: Past this share of the resolution, a `sigma` says that there may be nobody, and not where.
_VAGUEST = 1.5


@dataclass(frozen=True, eq=False)
class Trail:
    """The sightings of one person in order of time, and the `ids` that it had, the least first."""

    ids: tuple[int, ...]
    rows: Rows
    model: Parameters

    @cached_property
    def path(self) -> Floats:
        """In the plan, without strays: shape (sightings, 2)."""
        plan = self.rows["point"].T[:2]
        return np.transpose([ndimage.median_filter(e, _WALKED, mode="nearest") for e in plan])

    @cached_property
    def walking(self) -> Bools:
        """Whether it has gone over a stride around each sighting."""
        times = self.rows["start"]
        first, stop = np.searchsorted(times, [times - REST_SECONDS, times + REST_SECONDS])
        gone = np.linalg.norm(self.path[stop - 1] - self.path[first], axis=1)
        return np.asarray(gone > self.model.walking_noise)

    @cached_property
    def places(self) -> Floats:
        """The `path`, held still in each seat."""
        size = min(_SAT, len(self.rows) | 1)
        seats = np.transpose([ndimage.median_filter(each, size) for each in self.path.T])
        return np.where(self.walking[:, None], self.path, seats)

    @cached_property
    def bounds(self) -> tuple[list[float], list[float]]:
        """The least and the greatest x, y and time."""
        low, high = self.places.min(axis=0).tolist(), self.places.max(axis=0).tolist()
        return [*low, float(self.rows["start"][0])], [*high, float(self.rows["end"][-1])]

    @property
    def brief(self) -> bool:
        """Whether it is too short to show that it sits."""
        return self.bounds[1][2] - self.bounds[0][2] < REST_SECONDS

    def __add__(self, other: Trail) -> Trail:
        rows = np.concatenate([self.rows, other.rows])
        order = np.argsort(rows["start"], kind="stable")
        return Trail(tuple(sorted(self.ids + other.ids)), rows[order], self.model)


def joined_ids(trails: Iterable[Trail]) -> list[Trail]:
    """From the longest on, each trail joins the person whose it most likely is, if it is likelier
    theirs than a newcomer's. That is repeated until none does.
    """
    people, before = list(trails), math.inf
    while len(people) < before:
        left, people, before = sorted(people, key=lambda each: -len(each.rows)), [], len(people)
        for trail in left:
            odds = [_log_odds(person, trail) for person in people]
            if max(odds, default=0) > 0:
                people[np.argmax(odds)] += trail
            else:
                people.append(trail)
    return people


def _log_odds(person: Trail, trail: Trail) -> float:
    """That they are one and not two: the motion model's density at each change from one to the
    other, over that of a birth. The changes share their errors, so they count as one.
    """
    model, (low, high), (its_low, its_high) = person.model, person.bounds, trail.bounds
    x, y, pause = (max(its_low[n] - high[n], low[n] - its_high[n], 0) for n in range(3))
    if math.hypot(x, y) > 2 * model.resolution + 6 * model.walking_noise * (pause < REST_SECONDS):
        return -math.inf
    after = np.searchsorted(person.rows["start"], trail.rows["start"])
    enters = np.flatnonzero(np.diff(after, prepend=0))
    leaves = np.flatnonzero(np.diff(after, append=len(person.rows)))
    its, theirs = np.r_[enters, leaves], np.r_[after[enters] - 1, after[leaves]]
    squares = np.sum((trail.places[its] - person.places[theirs]) ** 2, axis=1)
    seconds = np.abs(trail.rows["start"][its] - person.rows["start"][theirs])

    # A step between two who sit takes two changes of mode, and one beside a walk takes one.
    walkers = 1 * trail.walking[its] + person.walking[theirs]
    free = (trail.walking[its] | trail.brief) & (person.walking[theirs] | person.brief)
    switches = np.where(seconds > REST_SECONDS + BLOCK_SECONDS, 3, np.where(free, 0, 2 - walkers))
    seat = (_SEAT_SPREAD * model.resolution) ** 2
    stride = model.walking_noise**2 * (seconds / BLOCK_SECONDS).clip(
        1, REST_SECONDS / BLOCK_SECONDS
    )
    moved = model.switch_probability**switches * _density(squares, seat + stride)
    # A brief trail has too few picks to average their errors away.
    doubt = trail.brief * min(trail.rows["sigma"].min(), _VAGUEST * model.resolution) ** 2 / 2
    ratios = (_density(squares, seat + doubt) + moved) / model.birth_density
    best = _density(np.zeros(1), seat)[0] / model.birth_density
    # One block may hold both, as the tracker hands over. More take a second, false sighting.
    both = person.rows["start"].take(after, mode="clip") == trail.rows["start"]
    twice = both.sum() > 1 or both.all()
    return float(np.log(np.maximum(ratios, 1 / best)).mean() + twice * np.log(model.birth_density))


def _density(squares: Floats, variance: Floats | float) -> Floats:
    return np.asarray(np.exp(-squares / (2 * variance)) / (math.tau * variance))
