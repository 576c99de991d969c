"""Fits the host of `matrix` to its errors and counts, and its scores to those of `stream`."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from bench.common import suite_scenes
from bench.localization.runs import machine
from bench.localization.scenes import Scenes
from bench.localization.visits import Visit, honesty, tracked
from stochloc.designs.base import Run
from stochloc.golden.arrays import Floats
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.pair_host import PairHost
from stochloc.golden.matrix.results import Bank
from stochloc.golden.matrix.rule import VoteRule
from stochloc.golden.results import BlockResult
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.stream.parameters import StreamParameters

from . import corpus
from .descent import descend

_OF_READER = (
    "stray",
    "focus",
    "chance",
    "claim",
    "reach",
    "width",
    "least_width",
    "fine",
    "fine_power",
)
_OF_VOTES = ("energy_share", "wide_step", "clarity_power", "worth")
_EASY = 0.1


class Voted(NamedTuple):
    """Each block's clarity and fusion bank."""

    visit: Visit
    blocks: list[tuple[float, Bank]]


def fit(source: Scenes) -> VoteRule:
    sets = recordings(source)
    theirs = [
        machine(v.room).locate(v.blocks(machine(v.room)), Run(talkers=1)) for v in sets["one"]
    ]
    usual = _usual_odds([result for results in theirs for result in results])

    @cache  # the reader's constants leave the banks as they are
    def votes(*constants: float) -> dict[str, list[Voted]]:
        rule = VoteRule(**dict(zip(_OF_VOTES, constants, strict=True)))
        return {name: [vote(visit, rule) for visit in visits] for name, visits in sets.items()}

    def cast(rule: VoteRule) -> dict[str, list[Voted]]:
        return votes(*(getattr(rule, name) for name in _OF_VOTES))

    def cost(rule: VoteRule) -> float:
        return float(np.mean(costs(scaled(rule, cast(rule), usual), cast(rule))))

    rule = descend(VoteRule(), _OF_READER + _OF_VOTES, cost)
    return scaled(rule, cast(rule), usual)


def recordings(source: Scenes) -> dict[str, list[Visit]]:
    days = corpus.everyday(source, 12)
    sets = {
        name: Visit.of(suite_scenes(name, source.speech, count, tuning=True))
        for name, count in (("anywhere", 600), ("room", 300), ("live", 200))
    }
    return (
        sets
        | {name: days[name] for name in ("pairs", "ring")}
        | {"one": source.within(PAPER_ROOM, (0.5, 0.5), (5.9, 5.9), 6)}
    )


def vote(visit: Visit, rule: VoteRule) -> Voted:
    host, blocks = _host(visit.room, rule), []
    for question in host.questions(visit.blocks(machine(visit.room, "matrix"))):
        votes = run_block(host.machine, question.load(host.machine))
        blocks.append((question.clarity, tally(votes, question.marks)))
    return Voted(visit, blocks)


@lru_cache(maxsize=1)
def _host(room: Room, rule: VoteRule) -> PairHost:
    return PairHost(room, {}, rule)


def scaled(rule: VoteRule, cast: dict[str, list[Voted]], usual: float) -> VoteRule:
    """`rule`, with a lone talker's usual score that of `stream`, so one tracker serves both."""
    ours = _usual_odds([result for each in cast["one"] for result in _read(rule, each, 1)])
    half, least = rule.half_score * ours / usual, StreamParameters.least_score
    return replace(rule, half_score=round(half, 4), least=round(half * least / (1 - least), 4))


def costs(rule: VoteRule, cast: dict[str, list[Voted]]) -> Floats:
    """For single blocks, the log of the error. For recordings, the shares of mistakes."""
    found = []
    for voted in cast.values():
        visits = [each.visit for each in voted]
        if len(voted[0].blocks) == 1:
            lines = ([pick.line for pick in _read(rule, each, 2)[0].picks] for each in voted)
            errors = [v.errors(0, v.room.cells[n]) for v, n in zip(visits, lines, strict=True)]
            found.append(1 + np.log(np.mean(errors) / _EASY + 1) / 2)
        else:
            told = [
                tracked(machine(v.visit.room, "matrix"), _read(rule, v, None), None) for v in voted
            ]
            figures = honesty(visits, told)
            found.append(figures.wrong + (2 - figures.counted - figures.answered) / 2)
    return np.array(found)


def _read(rule: VoteRule, voted: Voted, talkers: int | None) -> list[BlockResult]:
    host = _host(voted.visit.room, rule)
    return [BlockResult(picks=host.read(bank, clarity, talkers)) for clarity, bank in voted.blocks]


def _usual_odds(results: list[BlockResult]) -> float:
    score = float(np.median([pick.score for result in results for pick in result.picks]))
    return score / (1 - score)
