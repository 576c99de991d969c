"""A design's own picks on simulated scenes, against the truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from stochloc.designs.base import Design, Run
from stochloc.files.audio import array_recording
from stochloc.golden.arrays import Floats
from stochloc.golden.front.lines import is_compact
from stochloc.golden.room import Room
from stochloc.golden.suites import Scene, position_errors

from .locate import split_blocks

#: What a guess would be off by.
MISS_DEGREES = 90.0


def scene_errors(design: Design, scenes: Sequence[Scene], on: str = "model") -> Floats:
    """Each talker's error, shape (scenes, talkers), with the design told how many.

    It is in metres or, on an array that gives only bearings, in degrees.
    """
    errors, room = [], design.room
    score = partial(bearing_errors, room) if is_compact(room) else position_errors
    for scene in scenes:
        run = Run(on=on, talkers=len(scene.positions))
        (result,) = design.locate([scene_block(design, scene)], run)
        found = design.candidates[[pick.line for pick in result.picks]]
        errors.append(score(scene.positions, found))
    return np.array(errors)


def scene_block(design: Design, scene: Scene) -> Floats:
    """The scene at the design's sample rate, shape (block_samples, microphones)."""
    # A scene has a channel for each microphone, whatever channels the room's recordings have.
    room = replace(design.room, channels=None)
    block, _ = next(split_blocks(array_recording(scene.audio, scene.rate, room), design))
    return block


def bearing_errors(room: Room, truth: Floats, found: Floats) -> Floats:
    """`position_errors` in degrees of azimuth. To a line array, a mirror image is as good."""
    turns = [room.azimuths(truth[:, :2])]
    offsets = room.microphones - room.centre
    if np.linalg.matrix_rank(offsets, tol=1e-3) == 1:
        end = room.microphones[int(np.linalg.norm(offsets, axis=1).argmax())][:2]
        turns.append(2 * room.azimuths(end) - turns[0])
    apart = np.subtract.outer(turns, room.azimuths(found[:, :2]))
    degrees = np.abs((apart + 180) % 360 - 180).min(axis=0)
    errors, (rows, columns) = np.full(len(truth), MISS_DEGREES), linear_sum_assignment(degrees)
    errors[rows] = degrees[rows, columns]
    return errors
