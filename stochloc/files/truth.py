"""A simulated recording, and the true positions that are kept beside it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.errors import InputError
from stochloc.golden.room import Room
from stochloc.golden.suites import Scene

from .output import staged_file

_FORMAT = "stochloc-scene/1"
_SUFFIXES = (".wav", ".flac")


def truth_file(recording: Path) -> Path:
    return recording.with_suffix(".json")


def require_scene_file(path: Path, room: Room) -> None:
    """Refuse, before any work is done, a `path` that cannot take a scene in `room`."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path} must end in .wav or .flac")
    if path.suffix.lower() == ".flac" and _channels(room).max() > 8:
        raise InputError("FLAC holds at most 8 channels; write a .wav file")
    if truth_file(path).exists():
        if read_truth(path) is None:
            raise InputError(f"{truth_file(path)} is not a scene's positions; choose another name")
        for other in map(path.with_suffix, _SUFFIXES):
            if other != path and other.exists() and not path.exists():
                raise InputError(f"{truth_file(path)} belongs to {other}; choose another name")


def _channels(room: Room) -> Ints:
    return np.array(room.channels or range(1, len(room.microphones) + 1))


def write_scene(path: Path, scene: Scene, room: Room, inputs: Iterable[Path]) -> None:
    """Write the audio on the room's `channels`, and the positions as a line of `locate --json`."""
    channels = _channels(room)
    audio = np.zeros((len(scene.audio), channels.max()), np.float32)
    audio[:, channels - 1] = scene.audio
    truth = {
        "format": _FORMAT,
        "file": path.name,
        "start": 0.0,
        "end": len(audio) / scene.rate,
        "talkers": [
            {"id": number, "x": x, "y": y, "z": z}
            for number, (x, y, z) in enumerate(scene.positions.round(6).tolist(), 1)
        ],
    }
    with staged_file(path, inputs) as scratch:
        soundfile.write(os.fsencode(scratch), audio, scene.rate, "PCM_24")
        truth_file(scratch).write_text(json.dumps(truth) + "\n")


def read_truth(recording: Path) -> Floats | None:
    """The positions that `write_scene` left beside `recording`, if it did; shape (talkers, 3)."""
    try:
        truth = json.loads(truth_file(recording).read_bytes())
        points = [[talker[axis] for axis in "xyz"] for talker in truth["talkers"]]
        return np.array(points, float) if truth["format"] == _FORMAT and points else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
