"""The picture that `locate --plot` draws."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stochloc.api.locate import Block
from stochloc.designs.base import Design
from stochloc.golden.arrays import Floats
from stochloc.tracking.roster import Participant

from . import require_picture
from .maps import draw_maps
from .tracks import draw_tracks

#: Up to this many seconds, the machine's working says more than a timeline would.
_SHORT = 5.0


class LocatedPlot:
    """Keeps the sum of the fused maps, the strongest block, and five numbers for each sighting."""

    def __init__(self, design: Design, path: Path) -> None:
        require_picture(path)
        self._design, self._path = design, path
        self._fused = np.zeros(len(design.candidates))
        self._best: Block | None = None
        self._sightings = array("d")
        self._withheld: list[tuple[float, float]] = []
        self._end = 0.0

    def add(self, block: Block) -> None:
        self._end, time = block.end, (block.start + block.end) / 2
        for talker in block.talkers:
            x, y = (math.nan if value is None else value for value in (talker.x, talker.y))
            self._sightings.extend((time, talker.id, x, y, talker.azimuth))
        if block.withheld:
            self._withheld.append((block.start, block.end))

    def add_working(self, block: Block) -> None:
        if not block.withheld and block.arrays["fused"].shape == self._fused.shape:
            self._fused += block.arrays["fused"]
            if not self._best or _strength(block) > _strength(self._best):
                self._best = block

    def save(self, people: Sequence[Participant], truth: Floats | None) -> None:
        design, sightings = self._design, np.reshape(self._sightings, (-1, 5))
        if self._end <= _SHORT:
            figure = draw_maps(design, self._fused, self._best, truth)
        else:
            figure = draw_tracks(design, people, sightings, self._withheld, self._end, truth)
        figure.savefig(self._path, dpi=110)


def _strength(block: Block) -> float:
    return sum(talker.score for talker in block.talkers)
