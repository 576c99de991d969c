"""The `software` design: the machines' model in floating point, with no hardware."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.errors import InputError
from stochloc.golden.front.lines import candidates
from stochloc.golden.results import BlockResult, Fix, Pick
from stochloc.golden.room import Room
from stochloc.golden.software.geometry import Geometry
from stochloc.golden.software.listener import COLUMNS, Explanation, Listener
from stochloc.golden.software.network import trained
from stochloc.golden.software.parameters import BLOCK, SAMPLE_RATE, WINDOW, Model

from . import SIMULATORS
from .base import Design, Run

if TYPE_CHECKING:
    from stochloc.synth.estimate.hardware import Hardware

#: A block's gain that is shown as a score of 0.5.
_HALF_SCORE = 3.0
#: A source that is less likely than this to be a talker is no pick, unless talkers are asked for.
_LEAST_CHANCE = 0.03
#: A block in which no source gains this much is silent.
_LEAST_GAIN = 0.05
_STRIDE = 0.6


class SoftwareDesign(Design):
    """Its lines are the hardware's, for pictures. Each pick's `fix` lies between them."""

    gauges_echo = False

    def __init__(self, name: str, room: Room, settings: Mapping[str, object]) -> None:
        if settings:
            _refuse("machine parameters")
        super().__init__(name, room, settings)
        self._model, self._candidates = Model(), candidates(room)
        self._geometry = Geometry(room, self._model)

    @property
    def sample_rate(self) -> float:
        return SAMPLE_RATE

    @property
    def block_samples(self) -> int:
        return BLOCK

    @property
    def candidates(self) -> Floats:
        return self._candidates

    @property
    def pairs(self) -> Sequence[tuple[int, int]]:
        return self._geometry.pairs

    def locate(self, blocks: Iterable[Floats], run: Run) -> Iterator[BlockResult]:
        if run.on in SIMULATORS:
            _refuse("RTL")
        listener, unheard = Listener(self._geometry, self._model), iter(blocks)
        while new := list(islice(unheard, WINDOW if run.whole else 1)):
            for samples in new:
                listener.hear(samples)
            told = listener.explain(run.talkers or 0)
            for block, found in list(enumerate(_judged(told)))[-len(new) :]:
                arrays = self._arrays(told, block) if run.detail else {}
                yield BlockResult(picks=self._picks(found, run.talkers or 0), arrays=arrays)

    def write_rtl(self, folder: Path, blocks: Iterable[Floats]) -> None:
        _refuse("RTL")

    def hardware(self, blocks: Sequence[Floats]) -> Hardware:
        _refuse("hardware")

    def _picks(self, found: list[tuple[float, Fix]], least: int) -> tuple[Pick, ...]:
        """Those of one block's candidates that may be talkers, the strongest first."""
        found.sort(key=lambda each: -each[1].chance)
        if found[0][1].chance < _LEAST_CHANCE or max(gain for gain, _ in found) < _LEAST_GAIN:
            return ()
        kept: list[tuple[float, Fix]] = []
        for gain, fix in found:
            wanted = fix.chance >= _LEAST_CHANCE or len(kept) < least
            if wanted and not any(_same(fix, other) for _, other in kept):
                kept.append((gain, fix))
        kept.sort(key=lambda each: -each[0] * each[1].chance)
        lines = self._lines(np.array([fix.point for _, fix in kept])).tolist()
        pairs = zip(lines, kept, strict=True)
        return tuple(
            Pick(line, gain / (gain + _HALF_SCORE), fix=fix) for line, (gain, fix) in pairs
        )

    def _lines(self, points: Floats) -> Ints:
        """The line that is nearest to each of `points`."""
        room = self.room
        if self._candidates is not room.cells:
            return np.asarray(
                ((points - room.centre) @ (self._candidates - room.centre).T).argmax(1)
            )
        x, y = np.minimum(points[:, :2] // room.cell, np.subtract(room.shape, 1)).astype(int).T
        return np.asarray(x * room.shape[1] + y)

    def _arrays(self, told: Explanation, block: int) -> dict[str, NDArray[Any]]:
        """Each line shows the best of the grid's points around it."""
        maps = np.zeros((len(self._candidates), len(told.mixture.weights)), np.float32)
        np.maximum.at(maps, self._lines(self._geometry.points), told.mixture.grid_supports())
        frames = np.zeros((COLUMNS + 1, len(maps)))
        frames[: np.sum(told.blocks == block)] = maps.T[told.blocks == block]
        sums = frames.sum(axis=1, keepdims=True)
        posteriors = np.where(sums > 0, frames / np.maximum(sums, 1e-12), 1 / len(maps))
        return {"fused": frames.sum(axis=0), "posteriors": posteriors}


def _judged(told: Explanation) -> list[list[tuple[float, Fix]]]:
    """Each block's candidates, with their gains."""
    blocks: list[list[tuple[float, Fix]]] = [[] for _ in told.candidates["sitters"].gains]
    for kind, (points, clouds, gains, features) in told.candidates.items():
        chances = trained(kind).chances(features.reshape(len(features), -1)).reshape(gains.shape)
        audible = told.audible[:, None]
        walks, gains = kind == "walkers", gains + _LEAST_GAIN / 2
        existences = chances * audible
        existences = existences if walks else np.broadcast_to(existences.max(axis=0), gains.shape)
        # One who is surely a talker may speak softly.
        chances = np.minimum(chances * np.maximum(audible, existences**4), existences)
        # The network may guess that a talker goes on under another's voice; we say what we hear.
        chances = chances * gains / (gains + 2 * _LEAST_GAIN)
        for at in np.ndindex(gains.shape):
            fix = Fix(points[at], clouds[at], float(existences[at]), float(chances[at]), walks)
            blocks[at[0]].append((float(gains[at]), fix))
    return blocks


def _same(first: Fix, second: Fix) -> bool:
    """Whether they are one talker, found both as a walker and as a sitter."""
    return first.walks != second.walks and math.dist(first.point[:2], second.point[:2]) < _STRIDE


def _refuse(what: str) -> NoReturn:
    raise InputError(f"the software design has no {what}; choose another, such as --design stream")
