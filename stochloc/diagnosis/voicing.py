"""Gives each source that `locate` reports its chance of being a voice.

A block's sound is shared out among the sources by its directions, and each share goes to the voice
detector. What is learnt is kept by place, so it holds whatever becomes of the tracker's ids.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room
from stochloc.separation.spectra import Stft
from stochloc.tracking import Talker
from stochloc.tracking.settling import point_of

from .sharing import shared_out
from .speech import SpeechMeter

# All are set by hand.
#: Two places are one if their path differences agree to this share of the array's width.
_SAME = 0.12
#: So many decoys are tried, and kept if they are this share of the width from every place.
_DECOYS, _DECOY_GAP = 3, 0.7
#: For speed, a source that is no sure voice is heard in so many blocks, and then in one of so many.
_FIRST_BLOCKS, _STRIDE = 8, 4
#: For speed, a block is shared among no more places than the latest so many.
_MOST_RIVALS = 8
#: For speed, a move of under this many metres is none.
_CELL = 0.04
_WINDOW_SECONDS = 0.032


class Voicing:
    """For one recording, whose blocks come at `rate`."""

    def __init__(self, room: Room, rate: float) -> None:
        self._room, self._stft = room, Stft(_WINDOW_SECONDS, rate)
        self._width = room.distances(room.microphones).max()
        self._points: Floats = np.zeros((0, 3))
        self._distances: Floats = np.zeros((0, len(room.microphones)))
        self._meters: list[SpeechMeter] = []
        self._known: dict[tuple[int, ...], int | None] = {}
        self._latest: dict[int, None] = {}
        self._heard: Counter[int] = Counter()
        self._blocks = 0

    def hear(self, block: Floats, array: Room, talkers: Sequence[Talker]) -> None:
        """Take in a `block` of the microphones of `array`, in which the `talkers` were found."""
        self._blocks += 1
        present = list(dict.fromkeys(self._place(each) for each in talkers if each.score))
        self._latest = dict.fromkeys([*dict.fromkeys([*present, *self._latest])][:_MOST_RIVALS])
        if wanted := [place for place in present if self._is_open(place)]:
            rivals = list(dict.fromkeys([*wanted, *self._latest]))
            sounds, supports = shared_out(
                block, self._stft, array, self._with_decoys(self._points[rivals]), len(wanted)
            )
            for place, sound, support in zip(wanted, sounds, supports, strict=True):
                # Where another leads, a source's share is mostly what has leaked from that one.
                self._meters[place].hear(sound, self._stft.rate, weight=float(support) ** 2)
            self._heard.update(wanted)

    def judged(self, talkers: Sequence[Talker]) -> tuple[Talker, ...]:
        """`talkers`, each with the `speech` of what has been heard from its place."""
        places = (self._nearest(point_of(each, self._room)) for each in talkers)
        return tuple(
            each if place is None else replace(each, speech=self._meters[place].speech)
            for each, place in zip(talkers, places, strict=True)
        )

    def _with_decoys(self, points: Floats) -> Floats:
        """`points`, and others around the array that take the speech of anyone not yet found."""
        room, offset = self._room, points[0] - self._room.centre
        turned = complex(*offset[:2]) * np.exp(
            2j * np.pi * np.arange(1, _DECOYS + 1) / (_DECOYS + 1)
        )
        for decoy in room.centre + np.column_stack(
            [turned.real, turned.imag, [offset[2]] * _DECOYS]
        ):
            gaps = np.ptp(room.distances(points) - room.distances(decoy), axis=1)
            if gaps.min() > _DECOY_GAP * self._width:
                points = np.vstack([points, decoy])
        return points

    def _is_open(self, place: int) -> bool:
        due = self._heard[place] < _FIRST_BLOCKS or self._blocks % _STRIDE == 0
        return due and not self._meters[place].is_sure_voice

    def _nearest(self, point: Sequence[float]) -> int | None:
        cell = tuple(round(each / _CELL) for each in point)
        if cell not in self._known:
            gaps = np.ptp(self._distances - self._room.distances(point), axis=1)
            near = gaps.min(initial=np.inf) < _SAME * self._width
            self._known[cell] = int(gaps.argmin()) if near else None
        return self._known[cell]

    def _place(self, talker: Talker) -> int:
        """The place that `talker` is at. It moves along, so that a walker keeps what is known."""
        point = point_of(talker, self._room)
        if (place := self._nearest(point)) is None:
            place = len(self._meters)
            self._meters.append(SpeechMeter())
            self._points = np.vstack([self._points, point])
        elif math.dist(point, self._points[place]) < _CELL:
            return place
        self._points[place], self._known = point, {}
        self._distances = self._room.distances(self._points)
        return place
