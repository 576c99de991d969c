"""Fits the tracker to the errors, the counts and the honesty of what it makes of two designs."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import NamedTuple

import cma
import numpy as np

from bench.localization.recordings import with_walls_off
from bench.localization.runs import machine
from bench.localization.scenes import Scenes
from bench.localization.visits import Visit, honesty, tracked
from stochloc.designs.base import Design, Run
from stochloc.golden.arrays import Floats
from stochloc.golden.results import BlockResult
from stochloc.tracking.parameters import FITTED, Parameters

from . import corpus

_COVERED, _SURE_AND_WRONG = (0.62, 0.8), 0.01
_WORST = 2.0
#: One set in sixteen has a walker, so it weighs so many times.
_WALKERS = 3
_SECONDS, _GENERATIONS, _POPULATION, _FIRST_STEP = 320, 12, 12, 0.2
#: A parameter that the scenes say little about stays near its start.
_SHRINKAGE = 0.002
#: The scenes cannot tell these, since their people never lean and their fans never flutter.
_HELD = "resolution", "steady_share"
_SHARES = (
    *("switch_probability", "evidence_correlation", "forgetting_factor"),
    *("detection_probability", "detection_threshold", "extraction_threshold"),
)


class Heard(NamedTuple):
    """A design's results when it counts, and when it is told how many talkers there are."""

    visit: Visit
    design: Design
    whole: bool
    counting: list[BlockResult]
    told: list[BlockResult]


def fit(source: Scenes) -> str:
    """By CMA-ES, on the logarithms of the parameters, or of the odds of those that are shares."""
    sets = heard_sets(source)
    start = {name: value for name, value in asdict(Parameters()).items() if name not in _HELD}
    weights = [_WALKERS if "walks" in name else 1 for name in sets]
    shares = np.isin(list(start), _SHARES)
    values = np.array(list(start.values()))
    origin = np.log(values / np.where(shares, 1 - values, 1))

    def parameters(steps: Floats) -> Parameters:
        grown = np.exp(origin + steps)
        rounded = (float(f"{each:.3g}") for each in grown / np.where(shares, 1 + grown, 1))
        return Parameters(**dict(zip(start, rounded, strict=True)))

    def loss(steps: Floats) -> float:
        costs = [cost(parameters(steps), each) for each in sets.values()]
        return float(np.average(costs, weights=weights) + _SHRINKAGE * np.sum(np.square(steps)))

    options = {"seed": 1, "popsize": _POPULATION, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(len(start)), _FIRST_STEP, options)
    print(f"from {loss(search.mean):.4f}", flush=True)
    for _ in range(_GENERATIONS):
        search.tell(tried := search.ask(), losses := list(map(loss, tried)))
        print(f"{np.median(losses):.4f}", flush=True)
    FITTED.write_text(json.dumps(asdict(parameters(search.mean)), indent=1) + "\n")
    return f"wrote stochloc/tracking/{FITTED.name}, at {loss(search.mean):.4f}"


def heard_sets(source: Scenes) -> dict[str, list[Heard]]:
    """`stream` as the board gives it, block by block, and `software` on a file."""
    blocks = corpus.single_blocks(source, 120)
    both = corpus.everyday(source) | corpus.alone(source) | corpus.stories(source)
    both |= {name: blocks[name] for name in ("room", "live")}
    chip = corpus.loud_fans(source) | corpus.spread(source) | corpus.counting_blocks(source)
    # Exact walls would teach it a `sigma` of millimetres, which no real room bears out.
    measured = {
        name: [with_walls_off(each) if n % 4 else each for n, each in enumerate(visits)]
        for name, visits in both.items()
    }
    return {
        f"{design}: {name}": [hear(each, design, design == "software") for each in _some(visits)]
        for design, sets in (("stream", both | chip), ("software", measured))
        for name, visits in sets.items()
    }


def _some(visits: list[Visit]) -> list[Visit]:
    """Evenly chosen, to last no more than `_SECONDS` in all."""
    seconds = sum(len(each.audio) / each.rate for each in visits)
    count = min(round(len(visits) * _SECONDS / seconds), len(visits))
    return [visits[n] for n in np.linspace(0, len(visits) - 1, count).astype(int)]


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
        + max(_COVERED[0] - figures.covered, 0)  # too narrow misleads, so it costs more
        + max(figures.covered - _COVERED[1], 0) / 2
        + 5 * max(figures.sure_and_wrong - _SURE_AND_WRONG, 0)
    )
