"""Fits the host of `matrix` to its errors and counts, and its scores to those of `stream`."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from bench.localization.runs import machine
from bench.localization.scenes import Scenes
from bench.localization.visits import Visit, honesty, tracked
from stochloc.designs.base import Run
from stochloc.designs.matrix import MatrixDesign, run_matrix
from stochloc.golden.arrays import Floats
from stochloc.golden.front.front_end import FrontEnd, digitised
from stochloc.golden.matrix.host import Answer
from stochloc.golden.matrix.pair_host import PairHost
from stochloc.golden.matrix.rule import VoteRule
from stochloc.golden.matrix.votes import Frames, VoteReader
from stochloc.golden.results import BlockResult
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream.parameters import StreamParameters

from . import corpus
from .descent import descend

_OF_VOTES = (
    "clearer",
    "boldness",
    "luck",
    "focus",
    "chance",
    "partly",
    "claim",
    "reach",
    "doubt",
    "least_doubt",
)
_OF_EVIDENCES = ("energy_share", "wide_step")
_EASY = 0.1


class Voted(NamedTuple):
    visit: Visit
    blocks: list[tuple[Frames, Answer]]


def fit(source: Scenes) -> VoteRule:
    sets = recordings(source)
    theirs = [
        machine(v.room).locate(v.blocks(machine(v.room)), Run(talkers=1)) for v in sets["one"]
    ]
    usual = _usual_odds([result for results in theirs for result in results])

    @cache  # the matrix is slow, and only its evidences change what it says
    def votes(*constants: float) -> dict[str, list[Voted]]:
        rule = VoteRule(**dict(zip(_OF_EVIDENCES, constants, strict=True)))
        return {name: [vote(visit, rule) for visit in visits] for name, visits in sets.items()}

    def cast(rule: VoteRule) -> dict[str, list[Voted]]:
        return votes(*(getattr(rule, name) for name in _OF_EVIDENCES))

    def cost(rule: VoteRule) -> float:
        return float(np.mean(costs(scaled(rule, cast(rule), usual), cast(rule))))

    rule = descend(VoteRule(), _OF_VOTES + _OF_EVIDENCES, cost)
    return scaled(rule, cast(rule), usual)


def recordings(source: Scenes) -> dict[str, list[Visit]]:
    blocks, days = corpus.single_blocks(source), corpus.everyday(source, 12)
    sets = {
        name: blocks[name][:count]
        for name, count in (("anywhere", 250), ("room", 80), ("live", 80))
    }
    return (
        sets
        | {name: days[name] for name in ("pairs", "ring")}
        | {"one": source.within(PAPER_ROOM, (0.5, 0.5), (5.9, 5.9), 6)}
    )


def vote(visit: Visit, rule: VoteRule) -> Voted:
    host, blocks = PairHost(visit.room, {}, rule), visit.blocks(machine(visit.room))
    results = run_matrix(host.machine, (each.frames for each in host.questions(blocks)), Run())
    answers = ({name: each.arrays[name] for name in ("votes", "weights")} for each in results)
    heard = map(FrontEnd(host.front).hear, digitised(blocks))
    return Voted(
        visit,
        [
            (Frames.of(host.front, each), answer)
            for each, answer in zip(heard, answers, strict=True)
        ],
    )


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
    design = machine(voted.visit.room, "matrix")
    assert isinstance(design, MatrixDesign)
    reader = VoteReader(design.room, design.pairs, design.machine, rule)
    return [
        BlockResult(picks=reader.read(frames, answer, talkers)) for frames, answer in voted.blocks
    ]


def _usual_odds(results: list[BlockResult]) -> float:
    score = float(np.median([pick.score for result in results for pick in result.picks]))
    return score / (1 - score)
