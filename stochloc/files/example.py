"""The bundled example: two synthetic voices, which can be placed in any room."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError
from stochloc.golden.room import Room
from stochloc.golden.suites import SAMPLE_RATE, SUITES, Suite

from .audio import Recording, load_speech

DATA = Path(__file__).with_name("speech")

# Where the two stand, as shares of the room's sides, and how much of the sound a wall takes.
_SPOTS = (0.286, 0.722), (0.716, 0.323)
_ABSORPTION = 0.5
_SNR_DB = 30
# Picks a stretch in which both are heard.
_SEED = 8


def voices(rate: int) -> list[Floats]:
    """Five seconds each of a man and a woman, made with Piper's public-domain voices."""
    return load_speech(DATA, rate)


def clips_or_voices(speech: Sequence[Floats] | None, rate: int) -> Sequence[Floats]:
    """A caller's `speech`, or the bundled voices if there is none."""
    if speech is None:
        return voices(rate)
    if not len(speech) or any(np.ndim(clip) != 1 or not len(clip) for clip in speech):
        raise InputError("speech must be a list of mono clips, each of shape (samples,)")
    return speech


def example_positions(room: Room, design: str) -> Floats:
    """Off the cell centres; for `paper`, cells (8, 24) and (24, 8) or the like. Shape (2, 3)."""
    if design == "paper":
        indices = (np.array([[0.25, 0.75], [0.75, 0.25]]) * room.shape).astype(int)
        return np.asarray(room.cells[np.ravel_multi_index(tuple(indices.T), room.shape)])
    return np.array([room.place(np.multiply(spot, room.size[:2])) for spot in _SPOTS])


def example_recording(room: Room, design: str) -> Recording:
    """One block of both voices, with echo and noise. For `paper` it has neither, as published."""
    x, y, z = room.size
    rt60 = (
        24 * np.log(10) * x * y * z / (room.sound_speed * 2 * (x * y + y * z + z * x) * _ABSORPTION)
    )  # Sabine
    suite = SUITES["centres"] if design == "paper" else Suite(snr_db=_SNR_DB, rt60=rt60)
    positions = example_positions(room, design)
    scene = suite.scene(voices(SAMPLE_RATE), _SEED, room=room, positions=positions)
    return Recording("example", scene.rate, iter([scene.audio]))
