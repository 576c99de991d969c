"""The bundled example: two synthetic voices, which can be placed in any room."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from .files.audio import Recording, load_speech
from .golden.arrays import Floats
from .golden.room import Room
from .golden.suites import SAMPLE_RATE, SUITES

DATA = Path(__file__).with_name("data")


def voices(rate: int) -> list[Floats]:
    """Five seconds each of a man and a woman, made with Piper's public-domain voices."""
    return load_speech(DATA, rate)


def example_positions(room: Room) -> Floats:
    """Cells (8, 24) and (24, 8) of the paper's grid, or the like in another room; shape (2, 3)."""
    indices = (np.array([[0.25, 0.75], [0.75, 0.25]]) * room.shape).astype(int)
    return np.asarray(room.cells[np.ravel_multi_index(tuple(indices.T), room.shape)])


def example_recording(room: Room) -> tuple[Recording, Floats]:
    """One block of both voices with no echo or noise, as in the paper, and where they stand."""
    positions = example_positions(room)
    scene = SUITES["centres"].scene(voices(SAMPLE_RATE), 0, room=room, positions=positions)
    return Recording("example", scene.rate, iter([scene.audio])), positions
