"""From one talker's sightings, block by block or frame by frame, to where it is."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room

from .talker import Talker

#: How far from the array a talker is taken to be when only its direction is known, in metres.
ASSUMED_RANGE = 1.5

#: A sighting as it is stored. `ranged` is 0 where `point` gives only a direction, and
#: `existence` and `speech` are NaN where none was given.
ROW = np.dtype(
    [
        *(
            (name, float)
            for name in ("start", "end", "score", "sigma", "existence", "speech", "ranged")
        ),
        ("point", float, 3),
    ]
)
Rows: TypeAlias = NDArray[Any]

# Asked for K talkers, `locate` fills a silent one's place with a guess, which scores far below it.
_FAINT_SHARE = 0.3
# A talker has left its place once it is this far from it, in metres, beyond twice its `sigma`.
_AWAY = 0.3
_SMOOTHED_SECONDS = 0.7
_WALK_SECONDS = 3.0
_STEP_SECONDS = 0.25


@dataclass(frozen=True, slots=True, kw_only=True)
class Sighting:
    """One talker in one block of `locate` or one frame of `heads`."""

    id: int
    start: float
    end: float
    x: float | None = None
    y: float | None = None
    z: float | None = None
    azimuth: float | None = None
    sigma: float | None = None
    score: float = 1.0
    existence: float | None = None
    speech: float | None = None
    predicted: bool = False

    @classmethod
    def of(cls, talker: Talker, start: float, end: float) -> Sighting:
        names = "id", "x", "y", "z", "azimuth", "sigma", "score", "existence", "speech"
        return cls(start=start, end=end, **{name: getattr(talker, name) for name in names})

    def row(self, room: Room) -> tuple[float, ...]:
        """The numbers of a `ROW`."""
        chances = (math.nan if each is None else each for each in (self.existence, self.speech))
        measures = self.score, self.sigma or 0, *chances, self.x is not None
        return self.start, self.end, *measures, *point_of(self, room)


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where talker `id` mostly is. `x` and `y` are None where only the direction is known.

    For a talker who moves, `path` holds (seconds, x, y, z) in order of time, shape (points, 4).
    """

    id: int
    x: float | None
    y: float | None
    z: float
    azimuth: float
    path: Floats | None = field(default=None, repr=False, compare=False)

    @classmethod
    def at(cls, position: ArrayLike, room: Room, id: int, path: Floats | None = None) -> Place:
        x, y, z = room.place(position, f"talker {id}").tolist()
        return cls(id=id, x=x, y=y, z=z, azimuth=float(room.azimuths((x, y))), path=path)

    def point(self, room: Room) -> Floats:
        """The usual position, shape (3,)."""
        return np.array(point_of(self, room))

    def points(self, room: Room, seconds: Floats) -> Floats:
        """The position at each of `seconds`, shape (times, 3)."""
        if self.path is None:
            return np.tile(self.point(room), (len(seconds), 1))
        times, *axes = self.path.T
        return np.column_stack([np.interp(seconds, times, axis) for axis in axes])

    def describe(self) -> str:
        moves = "" if self.path is None else ", and moves"
        if self.x is None:
            return f"towards {self.azimuth:.0f}°{moves}"
        return f"at ({self.x:.2f}, {self.y:.2f}, {self.z:.2f}){moves}"


def believable(rows: Rows) -> Rows:
    """One talker's `rows`, without the guesses."""
    scores = rows["score"]
    return np.asarray(rows[scores >= min(_FAINT_SHARE * scores.max(), scores.max())])


def settle(id: int, rows: Rows, room: Room) -> Place:
    """The median of one talker's `rows`, which are in order of time, and its path if it moves."""
    ranged = rows["ranged"].mean() >= 0.5
    rows = rows[rows["ranged"] == ranged]
    middle = np.median(rows["point"], axis=0)
    path = _path(rows, middle)
    if ranged:
        return Place.at(middle, room, id, path)
    azimuth = float(room.azimuths(middle[:2]))
    return Place(id=id, x=None, y=None, z=float(middle[2]), azimuth=azimuth, path=path)


def _path(rows: Rows, middle: Floats) -> Floats | None:
    """A running median of `rows`, held at `middle` except around the times that it is far off."""
    times = (rows["start"] + rows["end"]) / 2
    steps = np.unique(times // _STEP_SECONDS, return_index=True)[1]
    firsts, lasts = _around(times, times[steps], _SMOOTHED_SECONDS)
    points = np.array(
        [np.median(rows["point"][a:b], axis=0) for a, b in zip(firsts, lasts, strict=True)]
    )
    times = (times[firsts] + times[lasts - 1]) / 2
    far = np.linalg.norm(points - middle, axis=1) > _AWAY + 2 * rows["sigma"][steps]
    # The median of fewer than three is no proof against a stray.
    far &= lasts - firsts >= 3
    if not far.any():
        return None
    points[np.equal(*_around(times[far], times, _WALK_SECONDS))] = middle
    return np.column_stack([times, points])


def _around(times: Floats, centres: Floats, reach: float) -> Rows:
    """Where the sorted `times` within `reach` of each of `centres` start and stop: (2, centres)."""
    return np.searchsorted(times, [centres - reach, centres + reach])


def point_of(talker: Sighting | Place | Talker, room: Room) -> tuple[float, float, float]:
    z = room.height if talker.z is None else talker.z
    if talker.x is not None and talker.y is not None:
        return talker.x, talker.y, z
    angle, (x, y, _) = math.radians(talker.azimuth or 0), room.centre
    return x + ASSUMED_RANGE * math.cos(angle), y + ASSUMED_RANGE * math.sin(angle), z
