"""Fits the rule of votes to the errors of single blocks' picks, and scales its scores."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import differential_evolution

from bench.common import suite_scenes
from bench.localization.everyday import LAYOUTS, ring
from bench.localization.scenes import Scenes, room_with
from bench.localization.visits import WRONG_METRES, Visit
from stochloc.designs.stream import StreamDesign
from stochloc.golden.arrays import Floats
from stochloc.golden.front.front_end import FrontEnd, Heard, digitised
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.pair_host import PairHost
from stochloc.golden.matrix.parameters import ARITHMETICS
from stochloc.golden.matrix.rule import FITTED, VoteRule
from stochloc.golden.search import search
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.packets import block_result

#: Round numbers of about the right size.
START = {
    "worth": 20,
    "spread_worth": 12,
    "onset_power": 0.7,
    "clarity_power": 1.5,
    "sharpness": 18,
    "dullness": 40,
    "close_width": 1,
    "wide_width": 0.15,
    "spread_width": 0.3,
    "taper": 2,
    "wide_part": 0.15,
    "chance": 0.07,
    "claim": 1.4,
    "slack": 0.04,
    "excess_power": 1.5,
}
_UNSCALED = dict.fromkeys(("close_half", "spread_half", "matrix_half"), 0.03)
#: The tracker expects these median odds, score ÷ (1 − score), of `everyday`'s strongest picks.
_USUAL_ODDS = {"pairs": 1.8, "spread": 0.8}

_POPULATION, _GENERATIONS = 20, 15
#: In natural logarithms: how far the first guesses stray, and the most that any does.
_STRAY, _FURTHEST = 0.2, 1.5
_SUITES = {"anywhere": 2000, "room": 800, "live": 200}
#: It is the only set with no echoes, so it weighs as three of the eight that have them.
_WEIGHTS = {"anywhere": 3}
_SMALL_RING = room_with(ring(4, 0.032, (2.2, 3.0, 0.8)))
#: One talker's blocks are much alike, so only each third of a recording is used.
_BLOCK_STEP = 3
#: Halving the confusion is worth a sixth off the error, unless it is small already.
_CONFUSION_WEIGHT, _LEAST_CONFUSION = 0.25, 0.02


class Trial(NamedTuple):
    """A recording, and what the front end of its `design` heard in some of its blocks."""

    visit: Visit
    design: StreamDesign
    heard: Sequence[Heard]


def fit(source: Scenes) -> VoteRule:
    sets = {name: trials(visits) for name, visits in recordings(source).items()}

    def rule_at(point: Floats) -> VoteRule:
        values = (float(f"{each:.3g}") for each in np.exp(point))
        constants: dict[str, Any] = dict(zip(START, values, strict=True)) | _UNSCALED
        return VoteRule(**constants)

    def cost(point: Floats) -> float:
        losses = [loss(*judged(rule_at(point), each)) for each in sets.values()]
        return float(np.average(losses, weights=[_WEIGHTS.get(name, 1) for name in sets]))

    rng, start = np.random.default_rng(0), np.log([*START.values()])
    found = differential_evolution(
        cost,
        np.add.outer(start, [-_FURTHEST, _FURTHEST]),
        strategy="currenttobest1bin",
        init=start + _STRAY * rng.standard_normal((_POPULATION, len(start))),
        maxiter=_GENERATIONS,
        tol=0,
        polish=False,
        rng=rng,
    )
    # The best guess owes some of its lead to luck, so take the middle of the better half.
    better = found.population[found.population_energies.argsort()[: _POPULATION // 2]]
    rule = scaled(rule_at(better.mean(axis=0)), sets)
    constants = {name: getattr(rule, name) for name in (*START, *_UNSCALED)}
    FITTED.write_text(json.dumps(constants, indent=1) + "\n", encoding="utf-8")
    return rule


def recordings(source: Scenes) -> dict[str, list[Visit]]:
    sets = {
        name: Visit.of(suite_scenes(name, source.speech, count, tuning=True))
        for name, count in _SUITES.items()
    }
    sets["small ring"] = Visit.of(source.suite("room", 100, room=_SMALL_RING), _SMALL_RING)
    return sets | {layout: source.everyday(layout, 60) for layout in LAYOUTS}


def trials(visits: Sequence[Visit]) -> list[Trial]:
    """They take the two arithmetics in turn, since one rule serves both."""
    made, designs = [], {}
    for number, visit in enumerate(visits):
        if (key := (visit.room, ARITHMETICS[number // 2 % 2])) not in designs:
            designs[key] = StreamDesign("stream", key[0], {"arithmetic": key[1]})
        design = designs[key]
        heard = list(map(FrontEnd(design.machine).hear, digitised(visit.blocks(design))))
        made.append(Trial(visit, design, heard[::_BLOCK_STEP]))
    return made


def judged(rule: VoteRule, some: Sequence[Trial]) -> tuple[float, float]:
    """The mean error, told the count; and how often a wrong pick outscores a right one."""
    errors, chips = [], {}
    right: list[float] = []
    wrong: list[float] = []
    for visit, design, blocks in some:
        if design not in chips:
            chips[design] = Chip(replace(design.machine, vote_rule=rule), design.table)
        chip, points = chips[design], design.candidates[design.table.places]
        for heard in blocks:
            best = chip.reader.open(chip.fuse(heard).bank).best
            found = search(best, chip.machine.least_chip_score, visit.talkers + 1, guess=True)
            misses = visit.errors(0, points[[each.line for each in found[: visit.talkers]]])
            errors.append(misses.mean())
            # As many of the strongest picks are right as there are talkers with a pick close by.
            scores = sorted(
                (each.score / chip.machine.stress.usual for each in found), reverse=True
            )
            count = int(np.sum(misses < WRONG_METRES))
            right += scores[:count]
            wrong += scores[count:]
    return float(np.mean(errors)), float(np.greater_equal.outer(wrong, right).mean())


def loss(error: float, confusion: float) -> float:
    return math.log(error) + _CONFUSION_WEIGHT * math.log(confusion + _LEAST_CONFUSION)


def scaled(rule: VoteRule, sets: Mapping[str, Sequence[Trial]]) -> VoteRule:
    """`rule`, with scores that mean the same on every design, so that one tracker serves all."""

    def half(layout: str, scores: Sequence[float], unscaled: float) -> float:
        usual = np.median(scores)
        return float(f"{unscaled * math.sqrt(usual / (1 - usual) / _USUAL_ODDS[layout]):.3g}")

    def on_chip(layout: str) -> list[float]:
        return [score for each in sets[layout] for score in _chip_scores(rule, each)]

    on_matrix = [score for each in sets["pairs"] for score in _matrix_scores(rule, each)]
    return replace(
        rule,
        close_half=half("pairs", on_chip("pairs"), rule.close_half),
        spread_half=half("spread", on_chip("spread"), rule.spread_half),
        matrix_half=half("pairs", on_matrix, rule.matrix_half),
    )


def _chip_scores(rule: VoteRule, trial: Trial) -> list[float]:
    visit, design, _ = trial
    chip = Chip(replace(design.machine, vote_rule=rule), design.table)
    reports = (chip.run(block, 1) for block in digitised(visit.blocks(design)))
    results = (block_result(each, chip.machine.half_score, chip.table.places) for each in reports)
    return [pick.score for result in results for pick in result.picks]


def _matrix_scores(rule: VoteRule, trial: Trial) -> list[float]:
    host, scores = PairHost(trial.visit.room, {}, rule), []
    for question in host.questions(trial.visit.blocks(trial.design)):
        bank = tally(run_block(host.machine, question.load(host.machine)), question.marks)
        scores += [pick.score for pick in host.read(bank, 1)]
    return scores
