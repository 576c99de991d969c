"""Trains the networks that tell `software` which of its candidates speak in each block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from bench.common import TUNING_SEED, speech_clips
from bench.localization.scenes import Scenes
from stochloc.designs.software import SoftwareDesign
from stochloc.golden.arrays import Floats
from stochloc.golden.front.lines import is_compact
from stochloc.golden.software.candidates import Candidates
from stochloc.golden.software.parameters import SAMPLE_RATE
from stochloc.tracking.array import Array

from .gatherings import BLOCKS, Gathering, gatherings, roughened
from .training import train

#: For each room, the chance that someone walks in it.
_WALKING, _FIRST_SEED = [0.15] * 700 + [1.0] * 130, TUNING_SEED + 20_000
_UNITS, _STEPS, _DECAY = 24, 12_000, 5e-4
#: A candidate is a talker within so many metres, or degrees, if no better one is.
_NEAR, _NEAR_A_DIRECTION = 0.7, 12.0


def fit(source: Scenes) -> str:
    clips = speech_clips(source.speech, SAMPLE_RATE, tuning=True)
    seeded = enumerate(_WALKING, _FIRST_SEED)
    rooms = (roughened(gatherings(clips, seed, each), seed) for seed, each in seeded)
    found = defaultdict(list)
    for number, scene in enumerate(chain.from_iterable(rooms)):
        for kind, *example in examples(scene, number):
            found[kind].append(example)
    for kind, its in found.items():
        features, targets = map(np.concatenate, zip(*its, strict=True))
        train(features, targets, _UNITS, _STEPS, _DECAY).save(kind)
    return "wrote sitters.json and walkers.json in golden/software"


def examples(scene: Gathering, number: int) -> Iterator[tuple[str, Floats, Floats]]:
    """Each kind's features and targets: of the whole scene, and of its first few blocks."""
    design = SoftwareDesign("software", scene.room, {})
    listener, array = design.listener(), Array(scene.room, design.pairs)
    for heard, block in enumerate(np.split(scene.audio, BLOCKS), 1):
        listener.hear(block)
        if heard in ((1, 1, 2, 3, 5)[number % 5], BLOCKS):
            for kind, each in listener.explain().candidates.items():
                targets = _truth(scene, each, array, of_walkers=kind == "walkers")
                yield kind, each.features.reshape(len(each.features), -1).T, targets


def _truth(scene: Gathering, found: Candidates, array: Array, *, of_walkers: bool) -> Floats:
    """A walker whom the array cannot see moving, in the blocks so far, counts as a sitter.

    Any other is a sitter's talker only as they pass close by.
    """
    targets = np.zeros(found.gains.shape)
    for talker, speaking in enumerate(scene.speaking[: len(targets)].T):
        blocks = np.flatnonzero(speaking)
        mouths = scene.positions[blocks, talker, :2]
        walks = any(_offs(array, mouths, each).max() > 1 for each in mouths)
        reach = walks if of_walkers else 0.5 if walks else 1
        for block, mouth in zip(blocks, mouths, strict=True):
            near = _offs(array, found.points[block, :, :2], mouth) < reach
            targets[block, np.flatnonzero(near)[:1]] = 1
    return targets.ravel()


def _offs(array: Array, points: Floats, mouth: Floats) -> Floats:
    """How far `points` are from `mouth` or its mirror image, as shares of what is near."""
    room, images = array.room, [mouth] if array.normal is None else [mouth, array.reflect(mouth)]
    if is_compact(room):
        turns = [Array.turns(room.azimuths(points), room.azimuths(each)) for each in images]
        return np.asarray(np.min(turns, axis=0) / _NEAR_A_DIRECTION)
    return np.asarray(np.min([np.linalg.norm(points - m, axis=1) for m in images], axis=0) / _NEAR)
