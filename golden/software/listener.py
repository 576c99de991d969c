"""From blocks of samples to the candidates of a window."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .body import Body
from .candidates import Candidates, Levels, sitters, walkers
from .direct import DirectSound
from .evidence import Correlator, Frames
from .geometry import Geometry
from .mixture import Mixture
from .parameters import HOPS, SPAN, STEP, WINDOW, Model
from .spans import Spans
from .walks import Walks
from .walls import Walls

#: A window keeps so many of its frames, those with the most direct sound. More gain nothing.
_KEPT = 192
#: The percentiles of a window's level that are its floor, and its loud speech.
_QUIET_AND_LOUD, _WIDEST_DB = (5, 90), 40
#: Speech comes back to its level after so many hops. A slammed door does not, and hides nobody.
_BURST = 3 * SPAN // 2 // HOPS[0]
#: Frames within so many decibels of the floor may hold only a steady sound, such as a fan's. They
#: surely do if they are the higher share of all, and no more than speech dips to at the lower.
_AT_THE_FLOOR, _STEADY_SHARES, _STEADY_FRAMES = 1.5, (0.12, 0.24), 32


class Explanation(NamedTuple):
    """One window's `candidates`, by the name of the network that judges them."""

    candidates: dict[str, Candidates]
    mixture: Mixture
    spans: Spans


class Listener:
    """Keeps the last `blocks` blocks of one recording, as evidence. Each has `block` samples."""

    def __init__(self, geometries: list[Geometry], walks: Walks, model: Model, block: int) -> None:
        self._body, self._walks, self._model = Body(geometries), walks, model
        self._block, self.blocks = block, WINDOW // block
        self._microphones = [DirectSound() for _ in geometries[0].microphones]
        self._correlator, self._walls = Correlator(geometries[0], model), Walls()
        self._window: deque[Frames] = deque(maxlen=self.blocks)
        self._levels: deque[Floats] = deque(maxlen=self.blocks)

    def hear(self, block: Floats) -> None:
        """Take the next block, shape (samples, microphones)."""
        direct = [each.run(x) for each, x in zip(self._microphones, block.T, strict=True)]
        slopes = np.diff(block.T, append=block.T[:, -1:]).reshape(len(direct), -1, HOPS[0])
        self._levels.append(10 * np.log10(np.vecdot(slopes, slopes).mean(axis=0) + 1e-30))
        self._window.append(self._correlator.frames(np.array(direct)))

    def explain(self, least: int = 0) -> Explanation:
        """With at `least` so many sitters."""
        frames = Frames(*map(np.concatenate, zip(*self._window, strict=True)))
        # The direct sound is late, and a frame on a block's edge belongs to the block before.
        times = frames.times - frames.times[0] - HOPS[0]
        levels = self._levels_at(times)
        kept = np.sort(np.argsort(frames.powers, kind="stable")[-_KEPT:])
        evidences = self._correlator.evidences(frames.sounds[kept])
        self._remove_steady(evidences, frames.powers[kept], frames, levels)
        geometry = self._body.geometry(evidences)
        mixture = Mixture(geometry, self._model, evidences, frames.powers[kept])
        # A compact array does not know the range, and so not the echoes' paths.
        sources = mixture.sources(None if geometry.directions else self._walls.shifts, least)
        first = max(sources, key=lambda each: each.gain)
        if not geometry.directions and self._walls.survey(mixture, first):
            sources = mixture.sources(self._walls.shifts, least)
        sources.sort(key=lambda each: -each.gain)
        spans = Spans(times[kept], self._block, len(self._window))
        walks = self._walks.find(mixture, spans.steps, spans.length // STEP)
        levels = Levels(*(each[kept] for each in levels))
        sitting = sitters(geometry, mixture, sources, walks, spans, levels)
        walking = walkers(geometry, mixture, walks, sitting, spans, levels)
        return Explanation({"sitters": sitting, "walkers": walking}, mixture, spans)

    def _levels_at(self, times: Ints) -> Levels:
        levels = np.concatenate(self._levels)
        at = times.clip(0) // HOPS[0]
        own = np.maximum(levels[at], levels[np.minimum(at + 1, len(levels) - 1)])
        floor, loud = np.percentile(levels, _QUIET_AND_LOUD)
        if len(levels) > 2 * _BURST:
            loud = min(
                loud, np.minimum(np.maximum.accumulate(levels)[:-_BURST], levels[_BURST:]).max()
            )
        return Levels(*np.clip([own - floor, loud - own], -_WIDEST_DB / 2, _WIDEST_DB))

    def _remove_steady(
        self, evidences: Floats, powers: Floats, every: Frames, levels: Levels
    ) -> None:
        """Take what the floor holds from the `evidences` of frames with those `powers`."""
        floor, damping = np.flatnonzero(levels.over < _AT_THE_FLOOR), self._model.damping
        if trust := float(np.interp(len(floor) / len(every.powers), _STEADY_SHARES, (0, 1))):
            some = floor[np.argsort(every.powers[floor])[: len(floor) * 3 // 4]]
            some = some[:: len(some) // _STEADY_FRAMES + 1]
            sums = self._correlator.evidences(every.sounds[some]) @ (every.powers[some] + damping)
            for evidence, steady in zip(evidences, sums * (trust / max(len(some), 8)), strict=True):
                evidence -= steady[:, None] / (powers + damping)
