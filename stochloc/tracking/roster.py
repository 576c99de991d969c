"""From the ids seen block by block to the people in a recording: who, where and when."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.errors import require_range
from stochloc.golden.results import BLOCK_SECONDS, MAX_PEOPLE
from stochloc.golden.room import Room

from .joining import Trail, joined_ids
from .parameters import Parameters, fitted
from .settling import ROW, Place, Rows, Sighting, believable, settle
from .talker import Talker
from .turns import Turn, joined, talker_name

#: A score's odds follow its block's power. This keeps those of a score of 1 finite.
_FULL_SCORE = 1.005
#: Speech itself rises and falls over so many seconds, so a block that lacks less is full. By hand.
_SYLLABLE = 0.125
#: No recording, however long, asks for more `existence` than this.
_SUREST = 0.98
#: Where there is speech for more than so many blocks' time, a person is heard for over one.
_BRIEF, _ONE_BLOCK = 4.1, 1.1
# Ids that come with no existence, as from `heads`, are people if they lead for a second in a row,
# or have this share of the most support.
_LEADS, _FLOOR_SECONDS, _GOOD_SHARE = 0.75, 1.0, 0.1


class Located(Protocol):
    """A block of `locate`."""

    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def talkers(self) -> tuple[Talker, ...]: ...


@dataclass(frozen=True, kw_only=True)
class Participant:
    """A talker over a whole recording. `name` is talker1, talker2, ..., in the order of the ids."""

    name: str
    place: Place
    turns: tuple[Turn, ...]

    @property
    def seconds(self) -> float:
        """How long it speaks."""
        return sum(end - start for start, end in self.turns)


class Roster:
    """Gathers the sightings of one recording, in 80 bytes each: under 1 MB an hour of `locate`."""

    def __init__(
        self, room: Room, sightings: Iterable[Sighting] = (), parameters: Parameters | None = None
    ) -> None:
        self._room, self._model = room, parameters or fitted()
        self._numbers: dict[int, array[float]] = defaultdict(lambda: array("d"))
        self._extend(sightings)

    def add(self, block: Located) -> None:
        self._extend(Sighting.of(talker, block.start, block.end) for talker in block.talkers)

    def participants(self, talkers: int | None = None) -> list[Participant]:
        """The ids that are talkers, or else the `talkers` likeliest ids if there are that many."""
        chosen = sorted(self._split(talkers)[0], key=lambda trail: trail.ids)
        return [self._participant(talker_name(n), each) for n, each in enumerate(chosen, 1)]

    def left_out(self, talkers: int | None = None) -> list[Participant]:
        """The other ids, the likeliest first, each under the name "id N"."""
        return [self._participant(f"id {each.ids[0]}", each) for each in self._split(talkers)[1]]

    def sounds(self, talkers: int | None = None) -> list[Participant]:
        """The sources that are there, but are no voice, unless they are among so many `talkers`."""
        (trails, sure), chosen = self._ranked(), {each.ids for each in self._split(talkers)[0]}
        others = (each for each in trails[:sure] if not (_is_voice(each) or each.ids in chosen))
        return [self._participant(f"id {each.ids[0]}", each) for each in others]

    def people(self, least: int = 0) -> list[tuple[int, ...]]:
        """The ids of each person, however many there are, the likeliest first."""
        trails, sure = self._ranked()
        return [trail.ids for trail in trails[: max(sure, least)]]

    def _extend(self, sightings: Iterable[Sighting]) -> None:
        for sighting in sightings:
            if not sighting.predicted:
                self._numbers[sighting.id].extend(sighting.row(self._room))

    def _participant(self, name: str, trail: Trail) -> Participant:
        rows = believable(trail.rows)
        place = settle(trail.ids[0], rows, self._room)
        return Participant(name=name, place=place, turns=_turns(rows))

    def _split(self, talkers: int | None) -> tuple[list[Trail], list[Trail]]:
        if talkers is not None:
            require_range("the number of talkers", talkers, 1, MAX_PEOPLE)
        trails, sure = self._ranked()
        trails[:sure] = sorted(trails[:sure], key=_is_voice, reverse=True)
        count = talkers or min(sum(map(_is_voice, trails[:sure])), MAX_PEOPLE)
        return trails[:count], trails[count:]

    def _ranked(self) -> tuple[list[Trail], int]:
        """Every trail, with the people first, and how many those are."""
        if not self._numbers:
            return [], 0
        rows = {id: np.array(each).view(ROW) for id, each in self._numbers.items()}
        parts = {id: np.sort(each, order="start") for id, each in rows.items()}
        trails = joined_ids(Trail((id,), each, self._model) for id, each in parts.items())
        trails.sort(key=lambda trail: -_support(trail.rows))
        every = np.concatenate([trail.rows for trail in trails])
        if np.isnan(every["existence"]).any():
            leaders, least = _leaders(every), _GOOD_SHARE * _support(trails[0].rows)
            sure = [_support(t.rows) >= least or _has_the_floor(t.rows, *leaders) for t in trails]
        else:
            blocks = _blocks(every[np.unique(every["start"], return_index=True)[1]])
            odds = max(blocks, 1) ** self._model.confirmation_exponent
            least = _ONE_BLOCK * (blocks > _BRIEF)
            odds *= self._model.extraction_threshold / (1 - self._model.extraction_threshold)
            bars = np.full(len(trails), min(odds / (1 + odds), _SUREST))
            # A longer recording has more echoes and strays, but the first trail is none of those.
            bars[0] = self._model.extraction_threshold
            sure = [
                _blocks(trail.rows) > least and trail.rows["existence"].max() > bar
                for trail, bar in zip(trails, bars, strict=True)
            ]
        return [trails[n] for n in np.argsort(np.logical_not(sure), kind="stable")], sum(sure)


def _is_voice(trail: Trail) -> bool:
    """By its last word on `speech`, which has heard the most, or else by most of them."""
    said = trail.rows["speech"][~np.isnan(trail.rows["speech"])]
    return not len(said) or bool(max(said[-1], np.median(said)) >= 0.5)


def _turns(rows: Rows) -> tuple[Turn, ...]:
    """A turn fills its first and last block only as far as they reach the usual amplitude."""
    amplitudes = np.sqrt(rows["score"] / (_FULL_SCORE - rows["score"].clip(max=1)))
    fills = amplitudes / (np.median(amplitudes) or 1)
    unfilled = (rows["end"] - rows["start"]) * (1 - fills)
    unfilled[unfilled < _SYLLABLE] = 0
    turns = []
    for start, end in joined(rows[["start", "end"]].tolist()):
        first, stop = np.searchsorted(rows["start"], (start, end))
        late, early = np.minimum(unfilled[[first, stop - 1]], 0.4 * (end - start))
        turns.append(Turn(start + float(late), end - float(early)))
    return tuple(turns)


def _blocks(rows: Rows) -> float:
    """Their time, in blocks of the default length."""
    return float(np.sum(rows["end"] - rows["start"]) / BLOCK_SECONDS)


def _support(rows: Rows) -> float:
    chances = np.nan_to_num(rows["existence"], nan=1)
    return float((rows["end"] - rows["start"]) @ (chances * rows["score"] ** 2))


def _leaders(rows: Rows) -> tuple[Floats, Floats]:
    """The start of each block, and its best score."""
    starts, block = np.unique(rows["start"], return_inverse=True)
    best = np.zeros(len(starts))
    np.maximum.at(best, block, rows["score"])
    return starts, best


def _has_the_floor(rows: Rows, starts: Floats, best: Floats) -> bool:
    rows = rows[rows["score"] >= _LEADS * best[np.searchsorted(starts, rows["start"])]]
    usual = np.median(best)
    so_far = np.cumsum([0, *(rows["end"] - rows["start"]) * np.minimum(rows["score"], usual)])
    ends = np.searchsorted(rows["start"], rows["start"] + 2 * _FLOOR_SECONDS)
    return bool(np.any(so_far[ends] - so_far[:-1] > _FLOOR_SECONDS * usual))
