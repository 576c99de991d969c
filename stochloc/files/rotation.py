"""Undoes the rotation that a Raspberry Pi gives to the channels of a ReSpeaker.

Its sound port carries them as a run of stereo pairs, and a recording may start at any pair. The
spare channels, which belong after the microphones, then turn up among them.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import numpy as np

from stochloc.eda.progress import log
from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.room import Room

#: Microphones within this many metres hear the band below nearly in step.
_WIDEST = 0.25
_BAND_HZ = (100, 400)
_IN_STEP, _UNRELATED, _CLEARLY = 0.7, 0.5, 0.3
#: A channel is silent under this share of the loudest one's power.
_SILENT = 1e-5
_LISTEN_SECONDS = 0.25
_MOST_CHANNELS = 16


def unrotated(chunks: Iterator[Floats], name: str, rate: float, room: Room) -> Iterator[Floats]:
    """`chunks` (samples, every channel), turned back from the moment that a rotation shows."""
    held: list[Floats] = []
    for chunk in chunks:
        if not _may_rotate(room, chunk.shape[1]):
            yield from chain([chunk], chunks)
            return
        held.append(chunk)
        if sum(map(len, held)) < _LISTEN_SECONDS * rate:
            continue
        turn = _rotation(np.concatenate(held), rate, len(room.microphones))
        if turn:
            log.warning(
                "%s: the channels have rotated, so that the microphones start at channel %d;"
                " that is undone",
                *(name, turn + 1),
            )
        if turn is not None:
            yield from (np.roll(c, -turn, axis=1) if turn else c for c in chain(held, chunks))
            return
        yield from held
        held = []
    yield from held


def _may_rotate(room: Room, channels: int) -> bool:
    count = len(room.microphones)
    return (
        count + 2 <= channels <= _MOST_CHANNELS
        and channels % 2 == 0
        and sorted(room.channels or ()) == list(range(1, count + 1))
        and room.distances(room.microphones).max() <= _WIDEST
    )


def _rotation(audio: Floats, rate: float, count: int) -> int | None:
    """The column at which the `count` microphones start, if `audio` leaves only one choice."""
    audio = np.nan_to_num(audio).clip(-1e30, 1e30)
    channels, powers = audio.shape[1], np.median(np.diff(audio, axis=0) ** 2, axis=0)
    live = powers > _SILENT * powers.max()
    runs: dict[int, Ints] = {
        turn: (turn + np.arange(count)) % channels for turn in range(0, channels, 2)
    }
    hertz = np.fft.rfftfreq(len(audio), 1 / rate)
    low = np.fft.rfft(audio, axis=0)[slice(*np.searchsorted(hertz, _BAND_HZ))]
    phases = low / (np.abs(low) + 1e-300)
    agreement = np.abs((phases.T @ phases.conj()).real) / len(low)
    fits = {turn: np.median(agreement[np.ix_(run, run)], axis=1) for turn, run in runs.items()}
    whole = [turn for turn, run in runs.items() if live[run].all()]
    if len(whole) == 1 and live.sum() == count:
        # Two dead microphones look the same, but for a loopback that is unlike its neighbours.
        fit = fits[whole[0]]
        return None if fit.min() < fit.max() - _CLEARLY else whole[0]
    # The spare channels carry what the device plays, which reaches the microphones only later.
    *_, second, best = sorted(runs, key=lambda turn: fits[turn].min())
    return best if fits[best].min() > _IN_STEP and fits[second].min() < _UNRELATED else None
