"""The `software` design: the machines' model in floating point, with no hardware."""

from __future__ import annotations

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
from stochloc.golden.settings import parse_settings
from stochloc.golden.software.geometry import geometries
from stochloc.golden.software.judge import fixes
from stochloc.golden.software.listener import Explanation, Listener
from stochloc.golden.software.parameters import HOPS, SAMPLE_RATE, Model, Settings
from stochloc.golden.software.walks import Walks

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


class SoftwareDesign(Design):
    """Its lines are the hardware's, for pictures. Each pick's `fix` lies between them."""

    gauges_echo = False

    def __init__(self, name: str, room: Room, settings: Mapping[str, object]) -> None:
        super().__init__(name, room, settings)
        self._settings = Settings(**parse_settings(Settings, settings, "setting of `software`"))
        self._model, self._candidates = Model(), candidates(room)
        self._geometries = geometries(room, self._model)
        self._geometry = self._geometries[0]
        self._walks = Walks(self._geometry, self._model)

    @property
    def sample_rate(self) -> float:
        return SAMPLE_RATE

    @property
    def block_samples(self) -> int:
        return self._settings.block_samples

    @property
    def candidates(self) -> Floats:
        return self._candidates

    @property
    def pairs(self) -> Sequence[tuple[int, int]]:
        return self._geometry.pairs

    def locate(self, blocks: Iterable[Floats], run: Run) -> Iterator[BlockResult]:
        if run.on in SIMULATORS:
            _refuse("RTL")
        listener, unheard = self.listener(), iter(blocks)
        while new := list(islice(unheard, listener.blocks if run.whole else 1)):
            for samples in new:
                listener.hear(samples)
            told = listener.explain(run.talkers or 0)
            for block, found in list(
                enumerate(fixes(told.candidates, self.block_samples / SAMPLE_RATE))
            )[-len(new) :]:
                arrays = self._arrays(told, block) if run.detail else {}
                yield BlockResult(picks=self._picks(found, run.talkers or 0), arrays=arrays)

    def listener(self) -> Listener:
        return Listener(self._geometries, self._walks, self._model, self.block_samples)

    def write_rtl(self, folder: Path, blocks: Iterable[Floats]) -> None:
        _refuse("RTL")

    def hardware(self, blocks: Sequence[Floats]) -> Hardware:
        _refuse("hardware")

    def _picks(self, found: list[tuple[float, Fix]], least: int) -> tuple[Pick, ...]:
        """Those of one block's candidates that may be talkers, the strongest first."""
        found.sort(key=lambda each: -each[1].chance)
        if found[0][1].chance < _LEAST_CHANCE or max(gain for gain, _ in found) < _LEAST_GAIN:
            return ()
        kept = [
            each for n, each in enumerate(found) if n < least or each[1].chance >= _LEAST_CHANCE
        ]
        kept.sort(key=lambda each: -each[0] * each[1].chance)
        lines = self._lines(np.array([fix.point for _, fix in kept])).tolist()
        pairs = zip(lines, kept, strict=True)
        return tuple(
            Pick(line, max(gain, _LEAST_GAIN) / (gain + _HALF_SCORE), fix=fix)
            for line, (gain, fix) in pairs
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
        own, count = told.spans.own[block] > 0, self.block_samples // HOPS[0]
        supports = told.mixture.step_gains([], np.where(own, own.cumsum() - 1, count), count + 1)
        frames = np.zeros((count, len(self._candidates)))
        np.maximum.at(frames.T, self._lines(self._geometry.points), supports[:count].T)
        sums = frames.sum(axis=1, keepdims=True)
        posteriors = np.where(sums > 0, frames / np.maximum(sums, 1e-12), 1 / len(frames.T))
        return {"fused": frames.sum(axis=0), "posteriors": posteriors}


def _refuse(what: str) -> NoReturn:
    raise InputError(f"the software design has no {what}; choose another, such as --design stream")
