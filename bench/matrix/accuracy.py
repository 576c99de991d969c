"""The matrix's error on one block, beside the paper's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from bench.common import print_table, speech_clips, suite_scenes
from bench.localization.runs import mean_and_interval
from stochloc.api.scoring import scene_errors
from stochloc.designs import make_design
from stochloc.files.example import example_positions
from stochloc.golden.arrays import Floats
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.suites import SUITES, Scene

SCENES = 500
#: `paper` is twenty times as slow, and far enough off for fewer to do.
_PAPER_SCENES = 200
_EXAMPLES = 20
_MACHINES = (("matrix", "model"), ("matrix", "exact"), ("paper", "model"), ("paper", "exact"))


def errors(
    scenes: Sequence[Scene],
    name: str = "matrix",
    on: str = "model",
    settings: Mapping[str, object] | None = None,
) -> Floats:
    """Shape (scenes, 2), in metres."""
    some = scenes[:_PAPER_SCENES] if name == "paper" else scenes
    return scene_errors(make_design(name, PAPER_ROOM, settings), some, on)


def report(speech: Path) -> None:
    print_table(
        "`centres`, and the paper's example with 20 pairs of voices",
        (
            *("Machine", "Mean error (m)", "Both exact", "One adjacent", "Both adjacent"),
            *("Worse", "The paper's example"),
        ),
        _on_centres(speech),
    )
    suites = {name: suite_scenes(name, speech, SCENES) for name in SUITES if name != "centres"}
    print_table(
        "The other suites: mean error (m)",
        ("Machine", *suites),
        (
            (f"`{name}`, {on}", *(mean_and_interval(errors(s, name, on)) for s in suites.values()))
            for name, on in _MACHINES
            if (name, on) != ("paper", "model")
        ),
    )


def _on_centres(speech: Path) -> Iterator[Sequence[object]]:
    clips, positions = speech_clips(speech), example_positions(PAPER_ROOM, "paper")
    examples = [SUITES["centres"].scene(clips, n, positions=positions) for n in range(_EXAMPLES)]
    yield "as published, 12 scenes", "0.12", "33%", "50%", "17%", "0%", ""
    for name, on in _MACHINES:
        found = errors(suite_scenes("centres", speech, SCENES), name, on)
        exact, near = np.sum(found < 0.01, axis=1), np.all(found < 0.29, axis=1)
        shares = [exact == 2, near & (exact == 1), near & (exact == 0), ~near]
        yield (
            f"`{name}`, {on}",
            mean_and_interval(found),
            *(f"{share.mean():.0%}" for share in shares),
            f"{np.all(errors(examples, name, on) < 0.01, axis=1).sum()} of {_EXAMPLES}",
        )
