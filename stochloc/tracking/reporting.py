"""From a track's state to what users are told: a place or a direction, and how far to trust it."""

from __future__ import annotations

import math

import numpy as np

from stochloc.golden.front.lines import DIRECTION_RANGE
from stochloc.golden.room import Room

from .places import Places
from .talker import Mirror, Talker
from .track import State

#: A guess is within this share of the room's diagonal two times in three.
_GUESS = 0.45
#: An array that has lost a microphone can join one talker's bearing to another's and still score
#: well. So its place is taken to be a guess with at least this chance.
_AFTER_LOSS = 0.7
#: Past this many apertures, a range is given only if one pick tells it to this share.
_FAR, _RANGE_DOUBT = 4, 0.2


class Reporter:
    """`whole` is the room with all its microphones, of which `places` may have lost some."""

    def __init__(self, places: Places, whole: Room) -> None:
        self._places, self._room = places, places.array.room
        self._least_astray = 0.0 if self._room == whole else _AFTER_LOSS
        self._centre, self._whole_centre = (
            room.centre[:2].tolist() for room in (self._room, whole)
        )
        self._extent = 4 * DIRECTION_RANGE if places.directions else math.hypot(*whole.size[:2])

    def talker(self, state: State, id: int, doubtful: bool) -> Talker:
        """`sigma` allows for the chance that it is nobody, or that the block is `doubtful`."""
        places, x, y = self._places, state.place.x, state.place.y
        astray = max(state.astray, self._least_astray, doubtful)
        doubt = state.error.blurred(astray * _GUESS * self._extent / math.sqrt(2))
        dx, dy = x - self._centre[0], y - self._centre[1]
        reach = math.hypot(dx, dy)
        ranged = not places.directions and len(self._room.microphones) > 2  # one pair gives a curve
        ranged &= reach < _FAR * places.array.aperture or state.one_pick < _RANGE_DOUBT * reach
        centre = self._whole_centre if ranged else self._centre

        def seen(x: float, y: float) -> tuple[float | None, float | None, float]:
            azimuth = math.degrees(math.atan2(y - centre[1], x - centre[0])) % 360
            return (x, y, azimuth) if ranged else (None, None, azimuth)

        image = None if places.array.normal is None else places.mirror_of(np.array([x, y]))
        shown_x, shown_y, azimuth = seen(x, y)
        return Talker(
            id=id,
            x=shown_x,
            y=shown_y,
            z=state.height,
            score=state.score,
            sigma=doubt.radius if ranged else None,
            azimuth=azimuth,
            azimuth_sigma=min(math.degrees(doubt.across(dx, dy) / (reach + 1e-9)), 120),
            existence=state.existence,
            elevation=state.elevation,
            mirror=None if image is None else Mirror(*seen(*image.tolist())),
        )
