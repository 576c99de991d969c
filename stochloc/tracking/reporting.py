"""From a track to what users are told: a place or a direction, and how far to trust it."""

from __future__ import annotations

import math

import numpy as np

from stochloc.golden.room import Room

from .gaussian import Gaussian
from .places import Places
from .rule import TrackingRule
from .talker import Mirror, Talker
from .track import Track

#: A guess is within this share of the room's diagonal two times in three.
_GUESS = 0.45
#: An array that has lost a microphone can join one talker's bearing to another's and still score
#: well. So it is taken to be no talker with at least this chance.
_AFTER_LOSS = 0.7
_OVERRULED = 0.6
#: Past this many apertures, a range is given only if one pick tells it to this share.
_FAR, _RANGE_DOUBT = 4, 0.2


class Reporter:
    """`whole` is the room with all its microphones, of which `places` may have lost some."""

    def __init__(self, places: Places, whole: Room, rule: TrackingRule) -> None:
        self._places, self._rule, self._room = places, rule, places.array.room
        self._least_astray = 0.0 if self._room == whole else _AFTER_LOSS
        self._centre, self._whole_centre = (
            room.centre[:2].tolist() for room in (self._room, whole)
        )
        self._extent = rule.around if places.directions else math.hypot(*whole.size[:2])

    def talker(self, track: Track, doubtful: bool) -> Talker:
        assert track.id is not None
        places, x, y = self._places, track.estimate.x, track.estimate.y
        doubt, dx, dy = self._doubt(track, doubtful), x - self._centre[0], y - self._centre[1]
        reach = math.hypot(dx, dy)
        ranged = not places.directions and len(self._room.microphones) > 2  # one pair gives a curve
        ranged &= (
            reach < _FAR * places.array.aperture or track.last.seen.radius < _RANGE_DOUBT * reach
        )
        centre = self._whole_centre if ranged else self._centre

        def seen(x: float, y: float) -> tuple[float | None, float | None, float]:
            azimuth = math.degrees(math.atan2(y - centre[1], x - centre[0])) % 360
            return (x, y, azimuth) if ranged else (None, None, azimuth)

        image = None if places.array.normal is None else places.mirror_of(np.array([x, y]))
        shown_x, shown_y, azimuth = seen(x, y)
        return Talker(
            id=track.id,
            x=shown_x,
            y=shown_y,
            z=self._room.height,
            score=0.0 if track.silent_blocks else track.last.pick.score,
            sigma=doubt.radius if ranged else None,
            azimuth=azimuth,
            azimuth_sigma=min(math.degrees(doubt.across(dx, dy) / (reach + 1e-9)), 120),
            elevation=track.elevation,
            mirror=None if image is None else Mirror(*seen(*image.tolist())),
        )

    def _doubt(self, track: Track, doubtful: bool) -> Gaussian:
        """Echoes mislead every block alike, so many picks are not much surer than one."""
        rule, last, seen, held = self._rule, track.last, track.last.seen, track.estimate
        share = (
            _GUESS
            if doubtful
            else rule.astray * max(1 - track.real, self._least_astray) ** rule.wariness
        )
        doubt = last.bias.blurred(share * self._extent / math.sqrt(2))
        # A clear pick that the track did not follow may yet be right.
        overruled = math.sqrt(last.strength) * _OVERRULED
        doubt = doubt.stretched(overruled * (seen.x - held.x), overruled * (seen.y - held.y))
        return doubt.plus(held, bool(track.silent_blocks)).plus(seen, rule.spreads**2)
