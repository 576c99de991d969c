"""Keeps an id for each person, and carries a head through a short occlusion."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from stochloc.golden.arrays import Floats

from .matching import Match

CARRY_SECONDS = 1.0
_SIGHTINGS_TO_CARRY = 3  # so that a chance match is not drawn out
_REACH = 0.4  # metres from where a head was last seen, plus a walk for the time that it is carried
_WALK = 0.6  # metres a second
_SWAY = 0.2  # metres a second


@dataclass
class Track:
    """A person, as last matched at time `seen`."""

    id: int
    match: Match
    seen: float
    sightings: int = 1

    def sigma(self, time: float) -> float:
        """The doubt about the position, in metres, which grows while the head is hidden."""
        return math.hypot(self.match.sigma, _SWAY * (time - self.seen))


class Tracks:
    """Everyone seen so far. Someone who comes back to where they were lost gets their old id."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []

    def points(self, time: float) -> list[Floats]:
        """Where heads are expected at `time`."""
        return [track.match.point for track in self._present(time)]

    def update(self, time: float, matches: Sequence[Match]) -> list[Track]:
        """Take one frame's `matches`, and give the people present, seen or carried."""
        pairs = []
        for track, match in product(self._tracks, matches):
            distance, unseen = math.dist(track.match.point, match.point), time - track.seen
            lost = unseen > CARRY_SECONDS
            if distance <= _REACH + 2 * match.sigma + (0 if lost else _WALK * unseen):
                pairs.append((distance + _REACH * lost, track, match))
        free = list(matches)
        for _, track, match in sorted(pairs, key=lambda pair: pair[0]):
            if track.seen < time and match in free:
                track.match, track.seen = match, time
                track.sightings += 1
                free.remove(match)
        for match in free:
            self._tracks.append(Track(len(self._tracks) + 1, match, time))
        return self._present(time)

    def _present(self, time: float) -> list[Track]:
        return [
            track
            for track in self._tracks
            if time - track.seen <= CARRY_SECONDS * (track.sightings >= _SIGHTINGS_TO_CARRY)
        ]
