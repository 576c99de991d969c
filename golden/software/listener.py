"""From blocks of samples to the candidates of a window."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .candidates import Candidates, candidates
from .direct import DirectSound
from .evidence import Columns, Correlator
from .geometry import Geometry
from .mixture import Mixture
from .parameters import BLOCK, COLUMN, WINDOW, Model
from .walls import Walls

COLUMNS = BLOCK // COLUMN
_BACKGROUND_DB = 18


class Explanation(NamedTuple):
    """One window's `candidates`, by the name of the network that judges them.

    `blocks` gives the block of each of the `mixture`'s columns. `audible`, for each block, falls
    from 1 to 0 where it is so much fainter than the others that it holds only background.
    """

    candidates: dict[str, Candidates]
    mixture: Mixture
    blocks: Ints
    audible: Floats


class Listener:
    """Keeps the last `WINDOW` blocks of one recording, as evidence."""

    def __init__(self, geometry: Geometry, model: Model) -> None:
        self._geometry, self._model = geometry, model
        self._microphones = [DirectSound() for _ in geometry.microphones]
        self._correlator, self._walls = Correlator(geometry, model), Walls()
        self._window: deque[Columns] = deque(maxlen=WINDOW)
        self._levels: deque[float] = deque(maxlen=WINDOW)

    def hear(self, block: Floats) -> None:
        """Take the next block, shape (BLOCK, microphones)."""
        direct = [each.run(x) for each, x in zip(self._microphones, block.T, strict=True)]
        powers = np.square(np.diff(block.T, append=block.T[:, -1:])).reshape(-1, COLUMNS, COLUMN)
        self._levels.append(10 * np.log10(np.sort(powers.mean(axis=(0, 2)))[-3] + 1e-30))
        self._window.append(self._correlator.run(np.array(direct)))

    def explain(self, least: int = 0) -> Explanation:
        """With at `least` so many sitters."""
        geometry, (columns, kept) = self._geometry, self._strongest_columns()
        mixture = Mixture(geometry, self._model, columns)
        # A compact array does not know the range, and so not the echoes' paths.
        sources = mixture.sources(None if geometry.directions else self._walls.shifts, least)
        if not geometry.directions and self._walls.survey(mixture, sources):
            sources = mixture.sources(self._walls.shifts, least)
        sources.sort(key=lambda each: -each.gain)
        # A block's first column lies mostly in the block before.
        blocks, inner = (kept - 1).clip(0) // COLUMNS, kept % COLUMNS > 0
        by_block = (blocks == np.arange(len(self._window))[:, None]).astype(np.float32)
        # The second loudest block is the measure, so that one bang hides nobody.
        below = min(sorted(self._levels)[-2:]) - np.array(self._levels)
        audible = 0.5 + 0.5 * np.tanh((_BACKGROUND_DB - below) / 4)
        found = candidates(geometry, mixture, sources, by_block, inner)
        return Explanation(found, mixture, blocks, audible)

    def _strongest_columns(self) -> tuple[Columns, Ints]:
        """Less their share of what the faintest quarter holds, which is a steady source's."""
        powers = np.concatenate([each.powers for each in self._window])
        every = np.concatenate([each.evidences for each in self._window], axis=2)
        order, scales = np.argsort(powers, kind="stable"), powers + self._model.damping
        kept, faint = np.sort(order[-self._model.columns :]), order[: len(order) // 4]
        steady = every.take(faint, axis=2) @ (scales[faint] / len(faint))
        evidences = every.take(kept, axis=2) - steady[..., None] / scales[kept]
        return Columns(evidences, powers[kept]), kept
