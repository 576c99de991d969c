"""Fits the front end and the stream chip to the errors of their picks."""

from __future__ import annotations

from copy import copy
from dataclasses import fields, replace

import numpy as np

from bench.localization.runs import machine
from bench.localization.scenes import Scenes
from bench.localization.visits import Visit, last_errors, tracked
from stochloc.designs.base import Run
from stochloc.designs.stream import StreamDesign
from stochloc.golden.front.rule import Rule

from . import corpus
from .descent import descend

# Added to each set's error, so that one whose picks are nearly all right does not rule the fit.
_EASY = 0.1
_WORST = 2.0


def fit(source: Scenes) -> Rule:
    sets = corpus.single_blocks(source) | corpus.everyday(source, 90) | corpus.spread(source)

    def cost(rule: Rule) -> float:
        errors = [np.mean([_error(visit, rule) for visit in each]) for each in sets.values()]
        return float(np.exp(np.log(np.add(errors, _EASY)).mean()))

    return descend(Rule(), [each.name for each in fields(Rule) if each.name != "faint"], cost)


def _error(visit: Visit, rule: Rule) -> float:
    """The mean over the blocks' picks and, in a long recording, the tracker's last word."""
    design = copy(machine(visit.room))
    assert isinstance(design, StreamDesign)
    design.machine = replace(design.machine, rule=rule)
    results = list(design.locate(visit.blocks(design), Run(talkers=visit.talkers)))
    picked = np.mean(
        [visit.errors(0, design.candidates[[p.line for p in each.picks]]) for each in results]
    )
    if len(results) == 1:
        return float(picked)
    last = last_errors(visit, tracked(design, results, visit.talkers))
    return float(picked + np.minimum(last, _WORST).mean()) / 2
