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
from stochloc.golden.scene import Mixture

from .audio import regroup
from .decoding import CHUNK_SAMPLES
from .output import staged_file

_FORMAT = "stochloc-scene/1"
_SUFFIXES = (".wav", ".flac")
_MOST_WAV_BYTES = (1 << 32) - (1 << 12)


def truth_file(recording: Path) -> Path:
    return recording.with_suffix(".json")


def require_scene_file(path: Path, room: Room) -> None:
    """Refuse, before any work is done, a `path` that cannot take a scene in `room`."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path} must end in .wav or .flac")
    if path.suffix.lower() == ".flac" and _width(room) > 8:
        raise InputError("FLAC holds at most 8 channels; write a .wav file")
    if truth_file(path).exists():
        if read_truth(path) is None:
            raise InputError(f"{truth_file(path)} is not a scene's positions; choose another name")
        for other in map(path.with_suffix, _SUFFIXES):
            if other != path and other.exists() and not path.exists():
                raise InputError(f"{truth_file(path)} belongs to {other}; choose another name")


def _width(room: Room) -> int:
    return int(max(*_channels(room), *room.playback))


def _channels(room: Room) -> Ints:
    return np.array(room.channels or range(1, len(room.microphones) + 1))


def write_scene(path: Path, scene: Mixture, room: Room, inputs: Iterable[Path]) -> None:
    """Write the audio on the room's `channels`, and the positions as a line of `locate --json`."""
    channels = _channels(room)
    width, kind = _width(room), path.suffix[1:].upper()
    if kind == "WAV" and 3 * width * scene.length > _MOST_WAV_BYTES:
        kind = "RF64"
    truth = {
        "format": _FORMAT,
        "file": path.name,
        "start": 0.0,
        "end": scene.length / scene.rate,
        "talkers": [
            {"id": number, "x": x, "y": y, "z": z}
            for number, (x, y, z) in enumerate(scene.positions.round(6).tolist(), 1)
        ],
    }
    with staged_file(path, inputs) as scratch:
        name = os.fsencode(scratch)
        with soundfile.SoundFile(name, "w", scene.rate, width, "PCM_24", format=kind) as file:
            for piece in regroup(scene.pieces(), CHUNK_SAMPLES):
                audio = np.zeros((len(piece), width), np.float32)
                audio[:, channels - 1] = piece
                file.write(audio)
        truth_file(scratch).write_text(json.dumps(truth) + "\n")


def read_truth(recording: Path) -> Floats | None:
    """The positions that `write_scene` left beside `recording`, if it did; shape (talkers, 3)."""
    try:
        truth = json.loads(truth_file(recording).read_bytes())
        points = [[talker[axis] for axis in "xyz"] for talker in truth["talkers"]]
        return np.array(points, float) if truth["format"] == _FORMAT and points else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
