"""A recording with its truth, and how what is said of it is judged."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import soxr

from stochloc.designs.base import Design
from stochloc.golden.arrays import Floats
from stochloc.golden.front.lines import DIRECTION_RANGE, is_compact
from stochloc.golden.results import BlockResult
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.suites import SAMPLE_RATE, Scene, position_errors
from stochloc.tracking import History, Talker, Tracker
from stochloc.tracking.array import Array
from stochloc.tracking.parameters import Parameters

#: The talkers of each block.
Told: TypeAlias = Sequence[Sequence[Talker]]

#: A talker is wrong beyond this many metres or, where only its direction is given, degrees.
WRONG_METRES, WRONG_DEGREES = 1.0, 15.0
_LASTING_BLOCKS = 3


@dataclass(frozen=True, eq=False)
class Visit:
    """`room` is what the user's file says. `audio` has shape (samples, microphones).

    `positions` has shape (talkers, 3), or (blocks, talkers, 3) where they change. `people`
    says how many there are in all, if they take turns.
    """

    room: Room
    audio: Floats
    positions: Floats
    people: int | None = None
    rate: int = SAMPLE_RATE

    @classmethod
    def of(cls, scenes: Iterable[Scene], room: Room = PAPER_ROOM) -> list[Visit]:
        return [cls(room, scene.audio, scene.positions) for scene in scenes]

    @property
    def talkers(self) -> int:
        return int(self.positions.shape[-2])

    def truth(self, block: int) -> Floats:
        return self.positions if self.positions.ndim == 2 else self.positions[block]

    def blocks(self, design: Design) -> list[Floats]:
        size, audio = design.block_samples, self.audio
        if design.sample_rate != self.rate:
            audio = soxr.resample(audio, self.rate, design.sample_rate)
        return [audio[at : at + size] for at in range(0, len(audio) - size + 1, size)]

    def errors(self, block: int, found: Sequence[Sequence[float]] | Floats) -> Floats:
        """Each true talker's distance from its match. On a compact array, both are put 2 m out."""
        truth, points = self.truth(block), np.reshape([each[:2] for each in found], (-1, 2))
        if is_compact(self.room):
            truth, points = (_on_ring(self.room.azimuths(each[:, :2])) for each in (truth, points))
        return position_errors(truth, points)

    def point(self, talker: Talker) -> Sequence[float]:
        """Where `talker` is said to be; if that is only a direction, 2 m out."""
        if talker.x is not None and talker.y is not None:
            return talker.x, talker.y
        return list(self.room.centre[:2] + _on_ring(np.array([talker.azimuth]))[0])

    def claim(self, block: int, talker: Talker) -> tuple[float, float]:
        """How far the nearest true talker is, and `sigma`, both as shares of what is wrong."""
        truth = self.truth(block)[:, :2]
        if talker.sigma is None:
            turn = Array.turns(self.room.azimuths(truth), talker.azimuth).min()
            return float(turn) / WRONG_DEGREES, talker.azimuth_sigma / WRONG_DEGREES
        off = min(math.dist(self.point(talker), each) for each in truth.tolist())
        return off / WRONG_METRES, talker.sigma / WRONG_METRES


def tracked(
    design: Design,
    results: Iterable[BlockResult],
    talkers: int | None,
    parameters: Parameters | None = None,
    *,
    whole: bool = False,
) -> Told:
    """As for a pipe or, with `whole`, a file."""
    history = History(design, parameters) if whole else None
    tracker = Tracker(design, talkers, history, parameters)
    told = [tracker.update(result) for result in results]
    return list(history.revised(talkers)) if history else told


def last_errors(visit: Visit, told: Told) -> Floats:
    """Those of the last block that names anyone."""
    block = max((number for number, talkers in enumerate(told) if talkers), default=0)
    return visit.errors(block, [visit.point(talker) for talker in told[block]])


class Honesty(NamedTuple):
    """Shares: of the talkers named, those within `sigma`, wrong, and also sure; of the blocks,
    those that name anyone; and of the recordings, those with a lasting id for each talker.
    """

    covered: float
    wrong: float
    sure_and_wrong: float
    answered: float
    counted: float


def honesty(visits: Sequence[Visit], tolds: Sequence[Told]) -> Honesty:
    claims, counted = [], []
    for visit, told in zip(visits, tolds, strict=True):
        claims += [visit.claim(n, talker) for n, talkers in enumerate(told) for talker in talkers]
        blocks = Counter(talker.id for talkers in told for talker in talkers)
        lasting = sum(count >= min(_LASTING_BLOCKS, len(told)) for count in blocks.values())
        counted.append(lasting == (visit.people or visit.talkers))
    errors, sigmas = np.reshape(claims or [(0, 0)], (-1, 2)).T
    return Honesty(
        covered=float(np.mean(errors <= sigmas)),
        wrong=float(np.mean(errors > 1)),
        sure_and_wrong=float(np.mean((errors > 1) & (errors > 3 * sigmas))),
        answered=float(np.mean([bool(talkers) for told in tolds for talkers in told])),
        counted=float(np.mean(counted)),
    )


def _on_ring(azimuths: Floats) -> Floats:
    angles = np.radians(azimuths)
    return np.asarray(DIRECTION_RANGE * np.column_stack([np.cos(angles), np.sin(angles)]))
