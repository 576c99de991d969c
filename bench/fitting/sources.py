"""Trains the networks that tell `software` which of its candidates speak in each block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from bench.common import TUNING_SEED, speech_clips
from bench.localization.scenes import Scenes
from stochloc.golden.arrays import Floats
from stochloc.golden.software.candidates import Candidates
from stochloc.golden.software.geometry import Geometry
from stochloc.golden.software.listener import Listener
from stochloc.golden.software.parameters import SAMPLE_RATE, WINDOW, Model
from stochloc.tracking.array import Array

from .gatherings import Gathering, gatherings
from .training import train

#: For each room, the chance that someone walks in it.
_WALKING, _FIRST_SEED = [0.15] * 700 + [1.0] * 130, TUNING_SEED + 20_000
_UNITS, _STEPS, _DECAY = 24, 12_000, 5e-4
#: A candidate is a talker within so many metres, or degrees, if no better one is.
_NEAR, _NEAR_A_DIRECTION = 0.7, 12.0


def fit(source: Scenes) -> str:
    clips = speech_clips(source.speech, SAMPLE_RATE, tuning=True)
    rooms = (gatherings(clips, seed, each) for seed, each in enumerate(_WALKING, _FIRST_SEED))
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
    geometry = Geometry(scene.room, Model())
    listener = Listener(geometry, Model())
    for heard, block in enumerate(np.split(scene.audio, WINDOW), 1):
        listener.hear(block)
        if heard in (1, (2, 3, 5)[number % 3], WINDOW):
            for kind, each in listener.explain().candidates.items():
                targets = _truth(scene, each, geometry, of_walkers=kind == "walkers")
                yield kind, each.features.reshape(len(each.features), -1).T, targets


def _truth(scene: Gathering, found: Candidates, geometry: Geometry, *, of_walkers: bool) -> Floats:
    """A sitter's place stands for a walker only as they pass close by."""
    targets, room = np.zeros(found.gains.shape), scene.room
    array, walks = Array(room, geometry.pairs), np.ptp(scene.positions, axis=0).any(axis=1)
    for block, points in enumerate(found.points[..., :2]):
        for talker in np.flatnonzero(scene.speaking[block] & (walks | (not of_walkers))):
            mouth = scene.positions[block, talker, :2]
            images = [mouth] if array.normal is None else [mouth, array.reflect(mouth)]
            if geometry.directions:
                azimuths = room.azimuths(points)
                offs = [Array.turns(azimuths, room.azimuths(m)) / _NEAR_A_DIRECTION for m in images]
            else:
                offs = [np.linalg.norm(points - m, axis=1) / _NEAR for m in images]
            reach = 0.5 if walks[talker] and not of_walkers else 1
            targets[block, np.flatnonzero(np.min(offs, axis=0) < reach)[:1]] = 1
    return targets.ravel()
