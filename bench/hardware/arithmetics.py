"""The stream chip's error with bit streams, beside that with sums of logarithms."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.common import print_table, suite_scenes
from bench.localization.everyday import LAYOUTS
from bench.localization.recordings import told
from bench.localization.runs import mean_and_interval, our_errors
from bench.localization.scenes import Scenes
from bench.localization.visits import last_errors

_DESIGNS = ("stream-stochastic", "stream")
_SUITES = ("anywhere", "room", "live")
_SCENES, _RECORDINGS = 200, 60


def report(speech: Path) -> None:
    header = ["Scenes", *(f"`{name}`" for name in _DESIGNS)]
    print_table("The two arithmetics: mean error (m)", header, _rows(speech))


def _rows(speech: Path) -> Iterator[list[str]]:
    for suite in _SUITES:
        scenes = suite_scenes(suite, speech, _SCENES)
        errors = [our_errors(scenes, design=name) for name in _DESIGNS]
        yield [f"One block, `{suite}`", *map(mean_and_interval, errors)]
    source = Scenes(speech)
    for layout in LAYOUTS:
        visits = source.everyday(layout, _RECORDINGS)
        errors = [
            np.array([last_errors(v, told(v, name, v.talkers)).mean() for v in visits])
            for name in _DESIGNS
        ]
        yield [f"`everyday`, {layout}", *map(mean_and_interval, errors)]
