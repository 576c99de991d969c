"""Fits the tracker to the errors, the counts and the honesty of what it makes of two designs."""

from __future__ import annotations

from dataclasses import fields
from typing import NamedTuple

import numpy as np

from bench.localization.runs import machine
from bench.localization.scenes import Scenes
from bench.localization.visits import Visit, honesty, tracked
from stochloc.designs.base import Design, Run
from stochloc.golden.results import BlockResult
from stochloc.tracking.parameters import Parameters

from . import corpus
from .descent import descend

_COVERED, _SURE_AND_WRONG = (0.62, 0.8), 0.01
_WORST = 2.0


class Heard(NamedTuple):
    """A design's results when it counts, and when it is told how many talkers there are."""

    visit: Visit
    design: Design
    whole: bool
    counting: list[BlockResult]
    told: list[BlockResult]


def fit(source: Scenes) -> Parameters:
    sets = heard_sets(source).values()
    names = [field.name for field in fields(Parameters)]
    return descend(Parameters(), names, lambda p: float(np.mean([cost(p, each) for each in sets])))


def heard_sets(source: Scenes) -> dict[str, list[Heard]]:
    """`stream` as the board gives it, block by block, and `software` on a file."""
    blocks = corpus.single_blocks(source, 120)
    both = corpus.everyday(source, 60) | corpus.alone(source) | corpus.stories(source)
    chip = corpus.loud_fans(source) | corpus.spread(source) | corpus.counting_blocks(source)
    chip |= {name: blocks[name] for name in ("room", "live")}
    return {
        f"{design}: {name}": [hear(visit, design, design == "software") for visit in visits]
        for design, sets in (("stream", both | chip), ("software", both))
        for name, visits in sets.items()
    }


def hear(visit: Visit, name: str, whole: bool) -> Heard:
    design = machine(visit.room, name)
    runs = Run(whole=whole), Run(talkers=visit.talkers + 1, whole=whole)
    counting, told = (list(design.locate(visit.blocks(design), run)) for run in runs)
    return Heard(visit, design, whole, counting, told)


def cost(parameters: Parameters, heard: list[Heard]) -> float:
    """The mean error in metres when told how many talk, plus the shares of mistakes when not."""
    errors, counted = [], []
    for visit, design, whole, counting, results in heard:
        counted.append(tracked(design, counting, None, parameters, whole=whole))
        told = tracked(design, results, visit.talkers, parameters, whole=whole)
        for block in range(len(told) // 2, len(told), 3):
            if told[block]:
                errors += list(visit.errors(block, [visit.point(t) for t in told[block]]))
    figures = honesty([each.visit for each in heard], counted)
    return float(
        np.minimum(errors, _WORST).mean()
        + (1 - figures.counted + figures.wrong + 1 - figures.answered) / 2
        + abs(figures.covered - np.clip(figures.covered, *_COVERED)) / 2
        + 5 * max(figures.sure_and_wrong - _SURE_AND_WRONG, 0)
    )
