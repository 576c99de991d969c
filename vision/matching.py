"""From each camera's detections to heads in 3D.

Rays from two cameras meet only if each lies on the other's epipolar line. That cannot tell apart
people who share an epipolar plane, as they do when cameras and mouths are level. So a match must
also give the face one size in every view, and a human one, and all heads are chosen together.
Where that still leaves two people's pairing open, the frame gives neither.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np

from stochloc.golden.arrays import Floats

from .camera import Camera, triangulate
from .detection import Detection

FACE_WIDTH = 0.165  # metres, as the detectors box it
_PEOPLE_VARY = 0.15  # standard deviations of the logarithm of a face's width
_VIEWS_VARY = 0.12
_DOUBT_PIXELS = 3.0  # a mouth's place in the image is in doubt by these two together
_DOUBT_WIDTHS = 0.06
_GATE = 3.5  # standard deviations
_VIEW_GAIN = 3 * _GATE**2  # what each view after the first is worth, in squared deviations
_KNOWN_GAIN = 4.0  # and what it is worth to be within a face's width of a known head
_CLEAR_LEAD = 6.0  # over the other way to pair two people: odds of 20 to 1

#: The (view, detection) indices that show one head.
Members: TypeAlias = frozenset[tuple[int, int]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Match:
    """A mouth at `point`, to within `sigma` metres."""

    point: Floats
    sigma: float
    score: float
    members: Members
    misfit: float


@dataclass(frozen=True, eq=False)
class _Sighting:
    """A detection as a ray. `width` and `doubt` are in radians."""

    view: int
    index: int
    centre: Floats
    ray: Floats
    width: float
    doubt: float
    score: float


def match_heads(
    cameras: Sequence[Camera], views: Sequence[Sequence[Detection]], known: Sequence[Floats] = ()
) -> list[Match]:
    """The heads that two or more `views` agree on, best first.

    `known` are where heads have just been; they settle close calls.
    """
    sightings = [
        _sighting(view, index, camera, detection)
        for view, (camera, detections) in enumerate(zip(cameras, views, strict=True))
        for index, detection in enumerate(detections)
    ]
    candidates: dict[Members, Match] = {}
    for pair in combinations(sightings, 2):
        if pair[0].view != pair[1].view and (match := _fit(pair)):
            wider = _widened(pair, match, sightings)
            candidates |= {match.members: match, wider.members: wider}
    chosen = _best_set(list(candidates.values()), known)
    unsure = {
        match
        for pair in combinations(chosen, 2)
        if not all(_is_known(each, known) for each in pair) and _could_swap(*pair, candidates)
        for match in pair
    }
    return sorted((each for each in chosen if each not in unsure), key=lambda each: -each.score)


def _sighting(view: int, index: int, camera: Camera, detection: Detection) -> _Sighting:
    offsets = detection.width / 2 * np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
    ray, left, right, top, bottom = camera.rays(offsets + detection[:2])
    width = math.sqrt(math.dist(left, right) * math.dist(top, bottom))
    doubt = width * math.hypot(_DOUBT_WIDTHS, _DOUBT_PIXELS / detection.width)
    return _Sighting(view, index, camera.centre, ray, width, doubt, detection.score)


def _miss(sighting: _Sighting, point: Floats) -> float:
    """How far `point` reprojects from `sighting`, in standard deviations."""
    toward = point - sighting.centre
    return math.dist(toward / max(math.hypot(*toward), 1e-9), sighting.ray) / sighting.doubt


def _fit(group: Sequence[_Sighting]) -> Match | None:
    """The head that `group` shows, unless it does not reproject or has no head's size."""
    centres = np.array([each.centre for each in group])
    rays, doubts = np.array([each.ray for each in group]), np.array([each.doubt for each in group])
    point, covariance = triangulate(centres, rays, doubts)
    misses = [_miss(each, point) for each in group]
    if not max(misses) <= _GATE:
        return None
    sizes = np.log([each.width * math.dist(point, each.centre) / FACE_WIDTH for each in group])
    oddities = [sizes.mean() / _PEOPLE_VARY, *(sizes - sizes.mean()) / _VIEWS_VARY]
    if max(map(abs, oddities)) > _GATE:
        return None
    return Match(
        point=point,
        sigma=math.sqrt(covariance.trace()),
        score=sum(each.score for each in group) / len(group),
        members=frozenset((each.view, each.index) for each in group),
        misfit=float(np.square(misses + oddities).sum()),
    )


def _widened(pair: Sequence[_Sighting], match: Match, sightings: Sequence[_Sighting]) -> Match:
    """`match` with the nearest sighting from each further view that agrees with it."""
    group = list(pair)
    for view in sorted({each.view for each in sightings} - {each.view for each in pair}):
        others = (each for each in sightings if each.view == view)
        nearest = min(others, key=lambda each: _miss(each, match.point))
        if wider := _fit([*group, nearest]):
            group, match = [*group, nearest], wider
    return match


def _best_set(candidates: list[Match], known: Sequence[Floats]) -> list[Match]:
    """The candidates that explain the most, with no detection used twice."""
    members = sorted({member for match in candidates for member in match.members})
    uses = np.array([[member in match.members for match in candidates] for member in members])
    if uses.sum() == len(members):
        return candidates
    from scipy.optimize import LinearConstraint, milp  # slow to import, and often not needed

    costs = [
        match.misfit - _VIEW_GAIN * (len(match.members) - 1) - _KNOWN_GAIN * _is_known(match, known)
        for match in candidates
    ]
    chosen = milp(costs, constraints=LinearConstraint(uses, ub=1), integrality=1, bounds=(0, 1)).x
    return [match for match, taken in zip(candidates, chosen, strict=True) if taken > 0.5]


def _is_known(match: Match, known: Sequence[Floats]) -> bool:
    return any(math.dist(match.point, point) < FACE_WIDTH for point in known)


def _could_swap(first: Match, second: Match, candidates: Mapping[Members, Match]) -> bool:
    """Whether two heads of two views each fit nearly as well with a detection exchanged.

    A third view that agrees fixes a head's place whichever way the exchange goes.
    """
    if max(len(first.members), len(second.members)) > 2:
        return False
    (a, b), (c, d) = first.members, second.members

    def misfit(*members: tuple[int, int]) -> float:
        match = candidates.get(frozenset(members))
        return match.misfit if match else math.inf

    swapped = min(misfit(a, c) + misfit(b, d), misfit(a, d) + misfit(b, c))
    return swapped < first.misfit + second.misfit + _CLEAR_LEAD
