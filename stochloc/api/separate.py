"""From a recording and the talkers' places to one voice each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stochloc.eda.progress import log
from stochloc.files.audio import Recording, array_recording
from stochloc.files.positions import sightings_in
from stochloc.files.room_file import RoomLike, as_room
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.separation import DEFAULT_METHOD, Method, make_method
from stochloc.tracking.roster import Roster
from stochloc.tracking.settling import Place, Sighting
from stochloc.tracking.turns import Turn

from .pieces import Separator

if TYPE_CHECKING:
    from .heads import HeadFrame
    from .locate import Block

_HIGHEST_PEAK = 0.999
_MOST_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class Separation:
    """`voices[k]`, shape (samples,), is the talker at `places[k]` as microphone 1 hears it.

    `turns[k]` holds the start and end of each of its turns, in seconds. `gain` is under 1 if all
    the voices were turned down to keep them from clipping.
    """

    voices: Floats = field(repr=False)
    places: tuple[Place, ...]
    turns: tuple[tuple[Turn, ...], ...] = field(repr=False)
    gain: float


def separate(
    audio: ArrayLike,
    rate: float,
    positions: ArrayLike | Sequence[Place] | Sequence[Block] | Sequence[HeadFrame] | None = None,
    *,
    room: RoomLike = PAPER_ROOM,
    method: str = DEFAULT_METHOD,
    talkers: int | None = None,
    reverberation: float | None = None,
    form: str | None = None,
    covariance: str | None = None,
) -> Separation:
    """Separate the voices in `audio`, shape (samples, channels), as `stochloc separate` does.

    `positions` holds (x, y) or (x, y, z) for each talker, or is the result of `locate` or
    `find_heads`, or an earlier result's `places`. With none, the talkers are located first. The
    rest are the command's options.
    """
    room = as_room(room)
    chosen = choose_method(
        method, room, reverberation=reverberation, form=form, covariance=covariance
    )
    recording = array_recording(audio, rate, room, cancel=False).cancelled()
    chunks = list(recording.chunks)

    def read() -> Recording:
        return replace(recording, chunks=iter(chunks))

    given: Any = positions
    if given is None:
        places = locate_places(read, room, talkers)
    elif len(given) and hasattr(given[0], "talkers"):
        places = roster_places(Roster(room, _sightings(given)), talkers)
    else:
        places = typed_places(given, room, talkers)
    separator = Separator(read(), room, places, chosen)
    voices = np.concatenate([chunk.T for chunk in separator.voices()], axis=1)
    turns = tuple(each.turns for each in separator.participants())
    gain = safe_gain(float(np.abs(voices).max()))
    return Separation(voices=voices * gain, places=tuple(places), turns=turns, gain=gain)


def choose_method(name: str, room: Room, **options: object) -> Method:
    method = make_method(name, **options)
    if name == "khan" and room.rt60 is None:
        from stochloc.separation.khan import ASSUMED_RT60

        log.warning(
            "khan uses the room's rt60; the room gives none, so %g s is taken", ASSUMED_RT60
        )
    return method


def typed_places(
    positions: Sequence[ArrayLike | Place], room: Room, talkers: int | None
) -> list[Place]:
    if talkers not in (None, len(positions)):
        raise InputError(f"{talkers} talkers were asked for, but {len(positions)} positions given")
    return [
        position if isinstance(position, Place) else Place.at(position, room, number)
        for number, position in enumerate(positions, 1)
    ]


def locate_places(read: Callable[[], Recording], room: Room, talkers: int | None) -> list[Place]:
    """Where the talkers are in the recording that `read` starts; with None they are counted."""
    from stochloc.designs import SOFTWARE, make_design
    from stochloc.designs.base import Run

    from .locate import locate_blocks

    def sound() -> Recording:
        return read().to_locate()

    def heard(asked: int | None) -> Roster:
        design, run = make_design(SOFTWARE, room), Run(talkers=asked, whole=True)
        return Roster(room, _sightings(locate_blocks(sound(), design, run)))

    log.info("locating the talkers")
    roster = heard(None)
    if talkers is None and not roster.participants():
        raise InputError(f"no talker was found in {read().name}; say how many there are, or where")
    # People take turns, so asking every block for all of them breeds guesses. It is a last resort.
    if len(roster.participants()) < (talkers or 0):
        roster = heard(talkers)
    return roster_places(roster, talkers)


def roster_places(roster: Roster, talkers: int | None) -> list[Place]:
    """The places of `roster`'s talkers. Ids that get no voice of their own are warned of."""
    places, others = [each.place for each in roster.participants(talkers)], roster.left_out(talkers)
    if len(places) < (talkers or 0):
        raise InputError(f"{talkers} talkers were asked for, but {len(places)} found")
    if others:
        named = [f"{o.name} ({o.seconds:.1f} s {o.place.describe()})" for o in others[:_MOST_NAMED]]
        rest = f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
        log.warning("not taken for a talker: %s%s", ", ".join(named), rest)
    return places


def _sightings(frames: Iterable[Block | HeadFrame]) -> Iterator[Sighting]:
    for number, frame in enumerate(frames):
        talkers = [talker.as_json() for talker in frame.talkers]
        yield from sightings_in(
            {"start": frame.start, "end": frame.end, "talkers": talkers}, number
        )


def safe_gain(peak: float) -> float:
    """The gain, shared by the voices, that keeps the highest `peak` among them from clipping."""
    return _HIGHEST_PEAK / max(peak, _HIGHEST_PEAK)
