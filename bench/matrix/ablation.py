"""What each part of `matrix` is worth: the error with that part taken away, or another setting."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from bench.common import print_table, suite_scenes
from bench.localization.runs import mean_and_interval
from stochloc.api.scoring import scene_block
from stochloc.designs.matrix import MatrixDesign
from stochloc.golden.arrays import Floats
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.host import Host
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.paper import PaperHost
from stochloc.golden.matrix.parameters import ARITHMETICS, FLIPS, MatrixParameters
from stochloc.golden.matrix.results import Load, Votes
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.suites import Scene, position_errors

from .accuracy import SCENES, errors

SUITES = ("anywhere", "room", "live")
_FLIP_RATES = (0.001, 0.01, 0.1)
_SETTINGS: Sequence[Mapping[str, object]] = (
    {"ties": "lowest"},
    {"sources": 90},
    {"sources": 4},
    {"sources": 1},
    {"cycles": 8},
    {"cycles": 64},
    {"evidence_model": "coherence"},
    {"frame_samples": 1},
    {"arithmetic": "log"},
)


def report(speech: Path) -> None:
    suites = [suite_scenes(name, speech, SCENES) for name in SUITES]
    print_table("With a part changed: mean error (m)", ("Change", *SUITES), _changes(suites))
    print_table(
        "With flipped bits: mean error on `room` (m)",
        ("Flips", *map(str, _FLIP_RATES)),
        _flips(suites[1]),
    )


def _flips(scenes: Sequence[Scene]) -> Iterator[Sequence[object]]:
    for kind, arithmetic in product(FLIPS, ARITHMETICS):
        found = (
            errors(scenes, settings={"arithmetic": arithmetic, kind: rate}) for rate in _FLIP_RATES
        )
        yield f"`{kind}`, `{arithmetic}`", *(f"{each.mean():.2f}" for each in found)


def _changes(suites: Sequence[Sequence[Scene]]) -> Iterator[Sequence[object]]:
    rng = np.random.default_rng(0)

    def at_random(machine: MatrixParameters, load: Load) -> Votes:
        return run_block(machine, load)._replace(
            lines=rng.integers(machine.lines, size=len(load.levels))
        )

    def alone(factor: int, machine: MatrixParameters, load: Load) -> Votes:
        levels = np.full_like(load.levels, (1 << machine.evidence_bits) - 1)
        levels[:, machine.factor_rows[factor]] = load.levels[:, machine.factor_rows[factor]]
        return run_block(machine, load._replace(levels=levels))

    def unweighted(machine: MatrixParameters, load: Load) -> Votes:
        even = load.marks._replace(worths=np.ones_like(load.marks.worths))
        return run_block(replace(machine, weighted_votes=False), load._replace(marks=even))

    changes: dict[str, Callable[[Sequence[Scene]], Floats]] = {
        "None": partial(_changed, run_block),
        "Votes for random lines": partial(_changed, at_random),
        "One close pair alone": partial(_changed, partial(alone, 0)),
        "The wide pair alone": partial(_changed, partial(alone, -1)),
        "The bank's bare peaks": partial(_changed, run_block, reader=PaperHost(PAPER_ROOM, {})),
        "Every vote weighs 1": partial(_changed, unweighted),
    }
    for settings in _SETTINGS:
        label = ", ".join(f"`{name} = {value}`" for name, value in settings.items())
        changes[label] = partial(errors, settings=settings)
    for label, scored in changes.items():
        yield label, *(mean_and_interval(scored(scenes)) for scenes in suites)


def _changed(
    vote: Callable[[MatrixParameters, Load], Votes],
    scenes: Sequence[Scene],
    reader: Host | None = None,
) -> Floats:
    """The errors with `vote` in place of the chip, and its bank read by another host."""
    design, found = MatrixDesign("matrix", PAPER_ROOM, {}), []
    for scene in scenes:
        [question] = design.host.questions([scene_block(design, scene)], False)
        bank = tally(vote(design.machine, question.load(design.machine)), question.marks)
        picks = (reader or design.host).read(bank, len(scene.positions))
        found.append(position_errors(scene.positions, design.candidates[[p.line for p in picks]]))
    return np.array(found)
