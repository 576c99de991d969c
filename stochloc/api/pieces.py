"""Runs a method of separation over a recording of any length, piece by piece."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from stochloc.eda.progress import log
from stochloc.files.audio import Recording
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import require_range
from stochloc.golden.results import MAX_PEOPLE
from stochloc.golden.room import Room
from stochloc.separation import Method
from stochloc.separation.geometry import require_distinct, subarray
from stochloc.tracking.roster import Participant
from stochloc.tracking.settling import Place
from stochloc.tracking.turns import joined, talker_name

from .failings import Failings

# All are set by hand.
# Pieces overlap by more than a room's echo, which WPE cannot predict at a piece's start.
_OVERLAP_SECONDS = 0.75
_LOWEST_RATE = 4000
# Many channels or a high rate shorten the pieces, to keep the memory down, but only to this
# many seconds.
_PIECE_SAMPLES = 60 * 8 * 16_000
_SHORTENED = 15.0
_PATH_SECONDS = 0.1
# A sound this brief is a click, and no turn.
_CLICK_SECONDS = 0.15
# A dropout is separated with this much sound from either side, and fades in and out.
_CONTEXT_SECONDS = 2.0
_SPLICE_SECONDS = 0.02


class Separator:
    """Separates a `cancelled` recording, in pieces that overlap and fade into each other.

    Each piece is tied to the same `places`, so the talkers keep their order.
    """

    def __init__(
        self, recording: Recording, room: Room, places: Sequence[Place], method: Method
    ) -> None:
        require_range("the number of talkers", len(places), 1, MAX_PEOPLE)
        self._rate = rate = recording.rate
        require_range(f"to separate it, the rate of {recording.name}", rate, _LOWEST_RATE, 768e3)
        usual = np.array([place.point(room) for place in places])
        still = [place.path is None for place in places]
        if all(still):
            require_distinct(room, usual)
        self._recording, self._room, self._places, self._method = recording, room, places, method
        self._spans: list[list[tuple[float, float]]] = [[] for _ in places]
        self._faults = Failings(recording, room, usual[still])

    def voices(self) -> Iterator[Floats]:
        """In chunks of shape (samples, talkers), as long in all as the recording."""
        overlap = round(_OVERLAP_SECONDS * self._rate)
        fade_in = np.sin(np.linspace(0, np.pi / 2, overlap, dtype=np.float32)) ** 2
        held = np.zeros((len(self._places), 0), np.float32)
        affordable = max(_PIECE_SAMPLES / len(self._room.microphones), _SHORTENED * self._rate)
        step = round(min(self._method.piece_seconds * self._rate, affordable))
        for start, piece in _pieces(self._recording.chunks, step, overlap):
            log.info("separating from %d s", start / self._rate)
            voices = self._piece(piece, start)
            if held.size:
                voices[:, :overlap] = held + fade_in * (voices[:, :overlap] - held)
            held = voices[:, -overlap:].copy()
            yield voices[:, :-overlap].T
        yield held.T

    def report(self) -> None:
        """Name the microphones that failed, or refuse a recording of which they left nothing."""
        self._faults.report()

    def participants(self) -> list[Participant]:
        """The talkers, with their turns in the `voices` so far."""
        turns = (
            [turn for turn in joined(sorted(spans)) if turn.end - turn.start > _CLICK_SECONDS]
            for spans in self._spans
        )
        return [
            Participant(name=talker_name(number), place=place, turns=tuple(own))
            for number, (place, own) in enumerate(zip(self._places, turns, strict=True), 1)
        ]

    def _positions(self, start: int, samples: int) -> Floats:
        """Through that many `samples` from `start`, shape (moments, talkers, 3)."""
        moments = 2 + round(samples / self._rate / _PATH_SECONDS)
        seconds = np.linspace(start, start + samples, moments) / self._rate
        return np.stack([place.points(self._room, seconds) for place in self._places], axis=1)

    def _piece(self, piece: Floats, start: int) -> Floats:
        """The voices (talkers, samples) in `piece`, from the microphones that work."""
        length = piece.shape[1]
        voices = np.zeros((len(self._places), length), np.float32)
        heard = piece[: len(self._room.microphones)]
        if not np.ptp(heard, axis=1).any():
            return voices
        lasting, brief = self._faults.find(heard)
        if not (live := self._faults.usable(heard, start, lasting)):
            return voices
        sound = np.ones(length, bool)
        for first, stop, _ in brief:
            sound[first:stop] = False
        if sound.any():
            voices[:] = self._separate(piece, start, sound, live)
            voices *= sound
        context, splice = (round(each * self._rate) for each in (_CONTEXT_SECONDS, _SPLICE_SECONDS))
        for first, stop, troubles in brief:
            if left := self._faults.usable(heard[:, first:stop], start + first, lasting | troubles):
                span = slice(max(first - context, 0), min(stop + context, length))
                samples = np.arange(span.start, span.stop)
                trusted = sound[span] | ((first <= samples) & (samples < stop))
                patch = self._separate(piece[:, span], start + span.start, trusted, left)
                corners = first - splice, first, stop, stop + splice
                share = np.interp(samples, corners, [0, 1, 1, 0])
                voices[:, span] += share * (patch - voices[:, span])
        return voices

    def _separate(
        self, audio: Floats, start: int, trusted: NDArray[np.bool_], live: list[int]
    ) -> Floats:
        """From the `trusted` samples of the `live` microphones, with no DC and at unit peak."""
        audio, echo = audio[live], audio[-1] if self._recording.playback else None
        trusted = trusted & audio.any(axis=0)  # digital silence has no DC
        weights = trusted / np.float32(trusted.sum() or 1)
        audio -= (audio @ weights)[:, None]
        audio *= trusted
        peak = max(audio.max(), -audio.min()) or 1.0
        audio /= peak
        array, positions = subarray(self._room, live), self._positions(start, audio.shape[1])
        voices, spans = self._method(
            audio, self._rate, array, positions, None if echo is None else echo / peak
        )
        offset = start / self._rate
        for known, found in zip(self._spans, spans, strict=True):
            known += [(offset + first, offset + last) for first, last in found]
        return np.asarray(peak * voices)


def _pieces(chunks: Iterator[Floats], step: int, overlap: int) -> Iterator[tuple[int, Floats]]:
    """Each piece (microphones, samples) with its first sample. It shares `overlap` with the next.

    The last two share what is left evenly, if the last would be under half as long.
    """
    start, pending = 0, [next(chunks).T.astype(np.float32)]
    while True:
        held = sum(part.shape[1] for part in pending)
        while held < 1.5 * step + overlap and (chunk := next(chunks, None)) is not None:
            pending.append(chunk.T.astype(np.float32, order="C"))
            held += len(chunk)
        audio = np.concatenate(pending, axis=1)
        if held <= step + overlap:
            pending.clear()
            yield start, audio
            return
        if held < 1.5 * step + overlap:
            step = (held - overlap + 1) // 2
        pending = [audio[:, step:]]
        yield start, audio[:, : step + overlap]
        start += step
