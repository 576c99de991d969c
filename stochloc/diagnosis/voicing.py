"""Gives each source that `locate` reports its chance of being a voice.

A block's sound is shared out among the sources by its directions, and each share goes to the voice
detector. What is learnt is kept by place, so it holds whatever becomes of the tracker's ids.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room
from stochloc.separation.geometry import coherence_left, direct_covariance
from stochloc.separation.spectra import TINY, Stft, blur, power, shares
from stochloc.tracking import Talker
from stochloc.tracking.settling import point_of

from .speech import Hearsay

#: Two places are one if their path differences agree to this share of the array's width.
_SAME = 0.12
#: So many decoys are tried, and kept if they are this share of the width from every place.
_DECOYS, _DECOY_GAP = 3, 0.7
#: A source that is no voice is heard in full for so many seconds, and then in one block of so many.
_SETTLED_SECONDS, _STRIDE = 5.0, 4
_MOST_RIVALS = 8
_WINDOW_SECONDS = 0.032
_BAND_HZ = (125, 4000)
#: How far off a place may be, in metres.
_DOUBT = 0.05
#: How sharply a point goes to the place that it fits best, and a frame to the one that leads it.
_SHARPNESS, _LEAD = 20, 4
#: A point counts if it has this many times the power of its bin's quietest tenth.
_OVER_QUIET = 3


class Voicing:
    """For one recording, whose blocks come at `rate`."""

    def __init__(self, room: Room, rate: float) -> None:
        self._room, self._stft = room, Stft(_WINDOW_SECONDS, rate)
        self._width = room.distances(room.microphones).max()
        self._points: Floats = np.zeros((0, 3))
        self._distances: Floats = np.zeros((0, len(room.microphones)))
        self._hearsays: list[Hearsay] = []
        self._latest: dict[int, None] = {}
        self._blocks = 0

    def hear(self, block: Floats, array: Room, talkers: Sequence[Talker]) -> None:
        """Take in a `block` of the microphones of `array`, in which the `talkers` were found."""
        self._blocks += 1
        present = list(dict.fromkeys(self._place(each) for each in talkers if each.score))
        self._latest = dict.fromkeys([*dict.fromkeys([*present, *self._latest])][:_MOST_RIVALS])
        if wanted := [place for place in present if self._is_open(self._hearsays[place])]:
            rivals = list(dict.fromkeys([*wanted, *self._latest]))
            sounds = _shared_out(
                block, self._stft, array, self._with_decoys(self._points[rivals]), len(wanted)
            )
            for place, sound in zip(wanted, sounds, strict=True):
                self._hearsays[place].hear(sound, self._stft.rate)

    def judged(self, talkers: Sequence[Talker]) -> tuple[Talker, ...]:
        """`talkers`, each with the `speech` of what has been heard from its place."""
        places = (self._nearest(point_of(each, self._room)) for each in talkers)
        return tuple(
            each if place is None else replace(each, speech=self._hearsays[place].speech)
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

    def _is_open(self, hearsay: Hearsay) -> bool:
        due = hearsay.seconds < _SETTLED_SECONDS or self._blocks % _STRIDE == 0
        return due and not hearsay.is_sure_voice

    def _nearest(self, point: Sequence[float]) -> int | None:
        gaps = np.ptp(self._distances - self._room.distances(point), axis=1)
        return int(gaps.argmin()) if gaps.min(initial=np.inf) < _SAME * self._width else None

    def _place(self, talker: Talker) -> int:
        point = point_of(talker, self._room)
        if (place := self._nearest(point)) is None:
            place = len(self._hearsays)
            self._hearsays.append(Hearsay())
            self._points = np.vstack([self._points, point])
        self._points[place] = point
        self._distances = self._room.distances(self._points)
        return place


def _shared_out(block: Floats, stft: Stft, array: Room, points: Floats, count: int) -> Floats:
    """Microphone 1's sound from each of the first `count` of the `points`."""
    if len(points) == 1:
        return block.T[:1]
    spectra = stft((block - block.mean(axis=0)).T / (np.abs(block).max() or 1))
    band = slice(*np.searchsorted(stft.frequencies, _BAND_HZ))
    hertz, phases = stft.frequencies, spectra / (np.abs(spectra) + TINY)
    kept = coherence_left(array, points, hertz, _DOUBT)
    expected = (
        direct_covariance(array, points, hertz, np.ones((len(points), block.shape[1]))) * kept
    )
    fits = np.sum((expected @ phases[:, None] * phases[:, None].conj()).real, axis=2)
    fits /= kept.sum(axis=(2, 3))[..., None]
    masks = shares(np.exp(_SHARPNESS * (fits - fits.max(axis=1, keepdims=True))))
    # Low sounds fit every place alike, so they go to whichever leads in the rest of their frame.
    powers = power(spectra[band]).mean(axis=1, keepdims=True)
    loud = np.sqrt(powers) * (
        powers > _OVER_QUIET * np.quantile(powers, 0.1, axis=2, keepdims=True)
    )
    clear = masks[band].max(axis=1, keepdims=True) - 1 / len(points)
    leads = blur(
        blur(np.sum(masks[band] * clear * loud, axis=0, keepdims=True), 2, 1 / 3), 2, 1 / 3
    )
    masks = shares(masks * shares(leads) ** _LEAD)[:, :count]
    return stft.inverse(masks**2 * spectra[:, :1], len(block))
