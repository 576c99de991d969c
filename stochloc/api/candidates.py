"""Where `separate` aims: at the talkers, and at whatever else is heard."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stochloc.eda.progress import log
from stochloc.files.audio import Recording
from stochloc.files.positions import sightings_in
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError, require_range
from stochloc.golden.results import MAX_PEOPLE
from stochloc.golden.room import Room
from stochloc.separation.geometry import path_gaps
from stochloc.tracking.roster import Participant, Roster
from stochloc.tracking.settling import Place, Sighting

if TYPE_CHECKING:
    from .heads import HeadFrame
    from .locate import Block

# All are set by hand, on the tuning scenes.
#: As shares of the array's width, by how much the path differences of two places may disagree: for
#: a source to be the talker whose place was given, and for two sources to be one. On a small array
#: they are 20° and 9°.
_CLAIMED, _SAME = 0.35, 0.16
#: Of the ids that the tracker doubts, so many are tried, if they are heard for so many seconds.
_MOST_DOUBTED, _LEAST_SECONDS = 3, 0.4
#: Two ids may be one walker within these seconds from the first's end, and these metres.
_PAUSES, _STRIDE = (-1.5, 3.5), 1.7


def typed_places(
    positions: Sequence[ArrayLike | Place], room: Room, talkers: int | None
) -> list[Place]:
    if talkers not in (None, len(positions)):
        raise InputError(f"{talkers} talkers were asked for, but {len(positions)} positions given")
    require_range("the number of talkers", len(positions), 1, MAX_PEOPLE)
    return [
        position if isinstance(position, Place) else Place.at(position, room, number)
        for number, position in enumerate(positions, 1)
    ]


def roster_places(roster: Roster, talkers: int | None) -> list[Place]:
    """The places of `roster`'s talkers."""
    places = [each.place for each in roster.participants(talkers)]
    if len(places) < (talkers or 0):
        raise InputError(f"{talkers} talkers were asked for, but {len(places)} found")
    return places


def sightings(frames: Iterable[Block | HeadFrame]) -> Iterator[Sighting]:
    for number, frame in enumerate(frames):
        talkers = [talker.as_json() for talker in frame.talkers]
        yield from sightings_in(
            {"start": frame.start, "end": frame.end, "talkers": talkers}, number
        )


def located(
    read: Callable[[], Recording], room: Room, least: int | None
) -> tuple[list[Place], list[Place]]:
    """The sources in the recording that `read` starts: the sure ones, and the doubtful ones.

    The sure ones are at `least` so many, or else `InputError` is raised.
    """
    from stochloc.designs import SOFTWARE, make_design
    from stochloc.designs.base import Run

    from .locate import locate_blocks

    design, first = make_design(SOFTWARE, room), Roster(room)

    def heard(asked: int | None) -> list[Sighting]:
        run, working = Run(talkers=asked, whole=True), None if asked else first.add
        blocks = locate_blocks(read().to_locate(), design, run, working=working, speech=False)
        return list(sightings(blocks))

    log.info("locating the talkers")
    seen = heard(None)
    places = roster_places(Roster(room, _walked(seen, room, least) if least else seen), None)
    # People take turns, so asking every block for all of them breeds guesses. It is a last resort.
    if len(places) < (least or 0):
        return roster_places(Roster(room, heard(least)), least), []
    doubted = [each.place for each in first.left_out() if each.seconds >= _LEAST_SECONDS]
    return places, doubted[:_MOST_DOUBTED]


def _walked(seen: list[Sighting], room: Room, count: int) -> list[Sighting]:
    """`seen`, with ids that follow each other nearby made one while there are more than `count`.

    A walker who speaks under another's voice is lost now and then, and comes back as someone new.
    """
    people = sorted(Roster(room, seen).participants(), key=lambda each: each.turns)
    ids: dict[int, int] = {}
    walks: list[Participant] = []
    for each in people:
        near = (n for n, last in enumerate(walks) if _follows(last, each, room))
        if len(people) - len(ids) > count and (n := next(near, None)) is not None:
            ids[each.place.id] = ids.get(walks[n].place.id, walks[n].place.id)
            walks[n] = each
        else:
            walks.append(each)
    return [replace(each, id=ids.get(each.id, each.id)) for each in seen]


def _follows(first: Participant, second: Participant, room: Room) -> bool:
    pause = second.turns[0].start - first.turns[-1].end
    stride = math.dist(first.place.point(room)[:2], second.place.point(room)[:2])
    return _PAUSES[0] < pause < _PAUSES[1] and stride < _STRIDE


def claim(
    given: Sequence[Place], found: Sequence[Place], room: Room
) -> tuple[list[Place], list[Place]]:
    """The places that the user has `given`, and those `found` that they do not stand for.

    Each stands for the nearest source, even from some way off. One that is alone at the middle of
    a walk goes with the walker.
    """
    gaps, aims, claimed = _gaps([*given, *found], room)[: len(given), len(given) :], [], set()
    for place, own in zip(given, gaps, strict=True):
        if own.min(initial=1) < _CLAIMED:
            claimed.add(nearest := int(own.argmin()))
            if place.path is None and own[nearest] < _SAME < np.sort([*gaps[:, nearest], 1])[1]:
                place = replace(place, path=found[nearest].path)
        aims.append(place)
    return aims, distinct(given, [each for n, each in enumerate(found) if n not in claimed], room)


def distinct(given: Sequence[Place], found: Sequence[Place], room: Room) -> list[Place]:
    """Those of `found` that are none of the `given`, and none of each other."""
    gaps, kept = _gaps(places := [*given, *found], room), list(range(len(given)))
    for n in range(len(given), len(places)):
        if np.all(gaps[n, kept] > _SAME):
            kept.append(n)
    return [places[n] for n in kept[len(given) : MAX_PEOPLE]]


def _gaps(places: Sequence[Place], room: Room) -> Floats:
    points = np.array([place.point(room) for place in places])
    return np.asarray(path_gaps(room, points) / room.distances(room.microphones).max())
