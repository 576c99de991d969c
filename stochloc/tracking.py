"""The host's step after any machine: from cells and scores to talkers with ids."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import Any

from .designs.base import Design
from .golden.arrays import Floats
from .golden.results import BlockResult

_SAME_TALKER = 0.5


@dataclass(frozen=True, kw_only=True)
class Talker:
    """One talker in one block. `azimuth` is in degrees from +x, seen from the array's centre."""

    id: int
    x: float | None
    y: float | None
    z: float
    score: float
    sigma: float | None
    azimuth: float

    def as_json(self) -> dict[str, Any]:
        return {key: value and round(value, 3) for key, value in asdict(self).items()}


class Tracker:
    """Gives a pick the id of the talker last heard near it."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._last: dict[int, Floats] = {}

    def update(self, result: BlockResult) -> tuple[Talker, ...]:
        room, free, talkers = self._design.room, dict(self._last), []
        for pick in result.picks:
            point = self._design.candidates[pick.line]
            near = [key for key, last in free.items() if math.dist(last, point) <= _SAME_TALKER]
            key = near[0] if near else len(self._last) + 1
            free.pop(key, None)
            self._last[key] = point
            x, y, z = point.tolist()
            azimuth = math.degrees(math.atan2(y - room.centre[1], x - room.centre[0])) % 360
            sigma = room.cell / math.sqrt(6)
            talkers.append(
                Talker(id=key, x=x, y=y, z=z, score=pick.score, sigma=sigma, azimuth=azimuth)
            )
        return tuple(talkers)
