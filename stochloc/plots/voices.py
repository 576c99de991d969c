"""Draws the spectrograms of a mixture and its voices, and the masks that part them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from stochloc.files.audio import regroup
from stochloc.golden.arrays import Floats
from stochloc.separation.spectra import Stft, power, shares

from . import require_picture

_SECONDS = 10
_TOP_HZ = 8000
_RANGE_DB = 70


class VoicePlot:
    """Draws the start of a recording beside the voices."""

    def __init__(self, path: Path, rate: float) -> None:
        require_picture(path)
        self._path, self._rate, self._samples = path, rate, round(_SECONDS * rate)

    def save(
        self, heard: Iterable[Floats], voices: Iterable[Floats], places: Sequence[str]
    ) -> None:
        """What was `heard`, and the `voices`, come in chunks with a column for each.

        A voice's mask is its share of the power of all of them, which suits every method.
        """
        stft = Stft(0.032, self._rate)
        shown = stft.frequencies <= _TOP_HZ
        mixture, separated = (next(regroup(each, self._samples)).T for each in (heard, voices))
        signals = np.vstack([mixture[0], separated])
        powers = power(stft(signals))[shown]
        levels = 10 * np.log10(powers / (powers.max() or 1) + 1e-20)
        masks = shares(powers[:, 1:])
        extent = (0, signals.shape[1] / self._rate, 0, stft.frequencies[shown][-1] / 1000)

        figure = Figure(figsize=(12, 2.6 * (1 + len(places))), layout="constrained")
        grid = figure.subplots(1 + len(places), 2, sharex=True, sharey=True)
        style = {"origin": "lower", "aspect": "auto", "extent": extent}
        titles = ["Microphone 1", *(f"Talker {k}, {place}" for k, place in enumerate(places, 1))]
        for row, (left, right) in enumerate(grid):
            level = left.imshow(levels[:, row], cmap="magma", vmin=-_RANGE_DB, vmax=0, **style)
            left.set(title=titles[row], ylabel="Frequency (kHz)")
            if row:
                mask = right.imshow(masks[:, row - 1], cmap="viridis", vmin=0, vmax=1, **style)
                right.set(title=f"Mask of talker {row}")
        grid[0, 1].remove()
        for axes in grid[-1]:
            axes.set(xlabel="Time (s)")
        figure.colorbar(level, ax=grid[:, 0], label="Level (dB)", aspect=40)
        figure.colorbar(mask, ax=grid[1:, 1], label="Share of the power", aspect=27)
        figure.savefig(self._path, dpi=110)
