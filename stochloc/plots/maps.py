"""Frame maps and the fused map of a recording, like Fig. 3 of Frisch et al."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stochloc.designs.base import Design
from stochloc.golden.arrays import Floats
from stochloc.locating import Block

from . import require_picture

_FRAMES_SHOWN = 3


class MapPlot:
    """Keeps the sum of the fused maps, and the frames of the block with the strongest one."""

    def __init__(self, design: Design, path: Path) -> None:
        require_picture(path)
        self._design, self._path = design, path
        self._fused = np.zeros(len(design.candidates))
        self._best: Block | None = None

    def add(self, block: Block) -> None:
        if block.arrays["fused"].shape == self._fused.shape:
            self._fused += block.arrays["fused"]
            if not self._best or _strength(block) > _strength(self._best):
                self._best = block

    def save(self, truth: Floats | None) -> None:
        figure = Figure(figsize=(13, 4.2), layout="compressed")
        *frame_axes, fused_axes = figure.subplots(1, _FRAMES_SHOWN + 1, sharex=True, sharey=True)
        if self._best:
            posteriors = self._best.arrays["posteriors"]
            for axes, frame in zip(frame_axes, self._frames(self._best), strict=False):
                title = f"frame {frame} of the block at {self._best.start:g} s"
                self._draw(axes, posteriors[frame], title, truth)
        self._draw(fused_axes, self._fused, "fused over the recording", truth)
        talkers = self._best.talkers if self._best else ()
        found = np.array([(t.x, t.y) for t in talkers if t.x is not None]).reshape(-1, 2)
        fused_axes.plot(*found.T, "s", ms=16, mfc="none", color="tab:green", label="found")
        frame_axes[0].set_ylabel("y (m)")
        figure.legend(*fused_axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
        figure.savefig(self._path, dpi=110)

    def _frames(self, block: Block) -> list[int]:
        """The frame that most favours each of the map's peaks, then one that is undecided."""
        posteriors, cells = block.arrays["posteriors"], self._design.candidates
        places = [np.array([t.x, t.y]) for t in block.talkers if t.x is not None]
        lines = [np.linalg.norm(cells[:, :2] - place, axis=1).argmin() for place in places]
        sharpness = np.ptp(posteriors, axis=1)
        heard = [frame for frame in np.argsort(sharpness) if sharpness[frame] > 0]
        order = [
            *(posteriors[:, line].argmax() for line in lines[:2]),
            *heard,
            *range(len(sharpness)),
        ]
        return list(dict.fromkeys(map(int, order)))

    def _draw(self, axes: Axes, values: Floats, title: str, truth: Floats | None) -> None:
        room, lines = self._design.room, self._design.candidates
        shade: dict[str, Any] = {
            "cmap": "Greys",
            "vmin": 0,
            "vmax": values.max() if np.ptp(values) else 1,
        }
        if lines is room.cells:
            extent = (0, room.shape[0] * room.cell, 0, room.shape[1] * room.cell)
            axes.imshow(values.reshape(room.shape).T, origin="lower", extent=extent, **shade)
        else:
            order = np.argsort(values)
            axes.scatter(lines[order, 0], lines[order, 1], c=values[order], s=12, **shade)
        microphones = np.array(room.microphones)[:, :2]
        axes.plot(*microphones.T, "^", color="tab:blue", clip_on=False, label="microphones")
        if truth is not None:
            axes.plot(*truth[:, :2].T, "o", ms=12, mfc="none", color="tab:red", label="true")
        axes.set(title=title, xlabel="x (m)", aspect="equal")
        axes.set(xlim=(0, room.size[0]), ylim=(0, room.size[1]))


def _strength(block: Block) -> float:
    return sum(talker.score for talker in block.talkers)
