"""Fits the tracker: its filters to the errors, its weights to who is real, and `sigma` to both."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from bench.localization.runs import machine
from bench.localization.scenes import Scenes
from bench.localization.visits import Told, Visit, honesty, tracked
from stochloc.designs.base import Run
from stochloc.golden.arrays import Bools
from stochloc.golden.front.lines import DIRECTION_RANGE, is_compact
from stochloc.golden.results import BlockResult
from stochloc.tracking import Tracker
from stochloc.tracking.rule import TrackingRule

from . import corpus
from .descent import descend

_OF_FILTERS = (
    *("path_noise", "spacing_noise", "clearer", "pull", "sway", "step", "sets_off", "stops"),
    *("settling", "walking_at_first", "heed", "wary", "newcomer", "same", "apart", "speaking"),
    *("lingers", "steady", "steady_at_length", "benefit", "hushed", "louder", "nearer"),
)
_OF_SIGMA = (
    "wariness",
    "astray",
    "bias",
    "spreads",
    "radial_noise",
    "pull_doubt",
    "around",
    "bias_by_walls",
)
#: A track within this many metres of a talker, whom no likelier track has, is real.
_NEAR, _NEAR_A_DIRECTION = 0.9, 0.6
#: No set counts for more tracks than this.
_MOST_ROWS = 1500
_COVERED, _SURE_AND_WRONG = (0.65, 0.8), 0.008
_WORST = 2.0


class Heard(NamedTuple):
    """The machine's results when it counts, and when it is told how many talkers there are."""

    visit: Visit
    counting: list[BlockResult]
    told: list[BlockResult]


def fit(source: Scenes) -> TrackingRule:
    blocks = corpus.single_blocks(source)
    visits = (
        corpus.everyday(source)
        | corpus.loud_fans(source)
        | corpus.spread(source)
        | corpus.alone(source)
        | corpus.stories(source)
        | corpus.counting_blocks(source)
    )
    sets = [list(map(_hear, each)) for each in (*visits.values(), blocks["live"])]
    rule = _with_weights(_with_weights(TrackingRule(), sets), sets)
    rule = descend(rule, _OF_FILTERS, lambda rule: _error(rule, sets))
    rule = descend(_with_weights(rule, sets), ["sure"], lambda rule: _error(rule, sets))
    return descend(rule, 2 * _OF_SIGMA, lambda rule: _dishonesty(rule, sets))


def _hear(visit: Visit) -> Heard:
    design = machine(visit.room)
    runs = Run(), Run(talkers=visit.talkers + 1)
    return Heard(visit, *(list(design.locate(visit.blocks(design), run)) for run in runs))


def _counted(rule: TrackingRule, heard: list[Heard]) -> list[Told]:
    return [tracked(machine(each.visit.room), each.counting, None, rule) for each in heard]


def _error(rule: TrackingRule, sets: list[list[Heard]]) -> float:
    """The mean error in metres when told how many talk, plus the shares of mistakes when not."""
    costs = []
    for heard in sets:
        errors = []
        for visit, _, results in heard:
            told = tracked(machine(visit.room), results, visit.talkers, rule)
            for block in range(len(told) // 2, len(told)):
                if told[block]:
                    errors += list(visit.errors(block, [visit.point(t) for t in told[block]]))
        figures = honesty([each.visit for each in heard], _counted(rule, heard))
        costs.append(
            np.minimum(errors, _WORST).mean()
            + (1 - figures.counted) / 2
            + figures.wrong / 2
            + (1 - figures.answered) / 2
        )
    return float(np.mean(costs))


def _dishonesty(rule: TrackingRule, sets: list[list[Heard]]) -> float:
    figures = [honesty([each.visit for each in heard], _counted(rule, heard)) for heard in sets]
    covered, _, wrong, _, _ = np.transpose(figures)
    missed = np.abs(covered - covered.clip(*_COVERED))
    return float(np.mean(missed + 10 * np.maximum(wrong - _SURE_AND_WRONG, 0)))


def _with_weights(rule: TrackingRule, sets: list[list[Heard]]) -> TrackingRule:
    """A logistic regression over every track as it is heard."""
    rows, real, say = [], [], list[float]()
    for heard in sets:
        for visit, results, _ in heard:
            tracker = Tracker(machine(visit.room), None, rule)
            for block, result in enumerate(results):
                tracker.update(result)
                taken = np.zeros(visit.talkers, bool)
                recent = [
                    t for t in tracker.tracks if not (t.silent_blocks and visit.positions.ndim > 2)
                ]
                for track in sorted(recent, key=lambda t: -t.record.support * 0.5**t.silent_blocks):
                    near = _near(visit, block, (track.estimate.x, track.estimate.y)) & ~taken
                    taken |= near
                    if not track.silent_blocks and track.record.quiet < rule.steady:
                        rows.append(track.features)
                        real.append(near.any())
        say += [min(_MOST_ROWS / (len(rows) - len(say)), 1)] * (len(rows) - len(say))
    features, signs = np.array(rows), np.where(real, 1, -1)

    def loss(weights: np.ndarray) -> float:
        return float(weights @ weights / 20 - special.log_expit(signs * (features @ weights)) @ say)

    weights = optimize.minimize(loss, np.array(rule.weights)).x
    return replace(rule, weights=tuple(weights.round(2).tolist()))


def _near(visit: Visit, block: int, place: Sequence[float]) -> Bools:
    """The talkers that a track at `place` may be."""
    truth, room = visit.truth(block), visit.room
    if not is_compact(room):
        return np.asarray(np.linalg.norm(truth[:, :2] - place, axis=1) < _NEAR)
    rays = truth - room.centre
    points = room.centre + DIRECTION_RANGE * rays / np.linalg.norm(rays, axis=1, keepdims=True)
    return np.asarray(np.linalg.norm(points[:, :2] - place, axis=1) < _NEAR_A_DIRECTION)
