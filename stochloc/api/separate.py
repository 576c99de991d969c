"""From a recording and the talkers' places to one voice each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stochloc.eda.progress import log
from stochloc.files.audio import Recording, array_recording
from stochloc.files.room_file import RoomLike, as_room
from stochloc.files.voices import Spool
from stochloc.golden.arrays import Floats
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.separation import DEFAULT_METHOD, Method, make_method
from stochloc.tracking.roster import Roster
from stochloc.tracking.settling import Place
from stochloc.tracking.turns import Turn

from .candidates import roster_places, sightings, typed_places
from .sorting import sort_out

if TYPE_CHECKING:
    from .heads import HeadFrame
    from .locate import Block


@dataclass(frozen=True, kw_only=True)
class Separation:
    """`voices[k]`, shape (samples,), is the talker at `places[k]` as microphone 1 hears it.

    `turns[k]` holds the start and end of each of its turns, in seconds. `gain` is under 1 if all
    the voices were turned down to keep them from clipping.

    `others` is the speech that fits none of them, if there is any, and `other_turns` its times.
    `sounds` are the places of what was heard and is no voice.
    """

    voices: Floats = field(repr=False)
    places: tuple[Place, ...]
    turns: tuple[tuple[Turn, ...], ...] = field(repr=False)
    gain: float
    others: Floats | None = field(repr=False)
    other_turns: tuple[Turn, ...] = field(repr=False)
    sounds: tuple[Place, ...]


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
        places = None
    elif len(given) and hasattr(given[0], "talkers"):
        places = roster_places(Roster(room, sightings(given)), talkers)
    else:
        places, talkers = typed_places(given, room, talkers), len(given)
    result = sort_out(
        read,
        room,
        chosen,
        lambda channels: Spool(BytesIO(), channels),
        places=places,
        talkers=talkers,
    )
    gain, count = result.gain(), len(result.talkers)
    voices = gain * np.concatenate([chunk.T for chunk in result.voices()], axis=1)
    return Separation(
        voices=voices[:count],
        places=tuple(each.place for each in result.talkers),
        turns=tuple(each.turns for each in result.talkers),
        gain=gain,
        others=voices[count] if result.strangers else None,
        other_turns=result.other_turns,
        sounds=tuple(each.place for each in result.sounds),
    )


def choose_method(name: str, room: Room, **options: object) -> Method:
    method = make_method(name, **options)
    if name == "khan" and room.rt60 is None:
        from stochloc.separation.khan import ASSUMED_RT60

        log.warning(
            "khan uses the room's rt60; the room gives none, so %g s is taken", ASSUMED_RT60
        )
    return method
