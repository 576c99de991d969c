"""What each channel's level shows, block by block: a dead input, a copy, or clipping."""

from __future__ import annotations

from statistics import median

import numpy as np

from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.jit import vectorised
from stochloc.golden.room import Room

from .faults import NEIGHBOURS, gaps
from .sounds import is_tonal

_WINDOWS = 15
_LEVEL_RATE = 2000
#: A window's energy at about -75 dBFS. Below it, rounding can empty a channel or make two alike.
_FAINTEST = 3e-5
#: Ratios of energy: of a channel's loud windows to its quiet ones, and to the other channels.
_VOICED = 3.0
_STEADY = 2.2
_LIVELY = 30
_LIVELY_NEAR = 8
_SILENT = 1e-5
_FAINT = 1e-2
_NEAREST_TALKER = 0.3
#: A glance at a block takes in this many of its samples.
_GLANCE = 256


class Loudness:
    """A block's energy in the band of the vowels, where speech stands highest above hiss and hum.

    `loud` and `quiet` are each channel's energy in loud and quiet windows; a click moves neither.
    `louder` is one rank above `loud`, which allows for a sound that reaches a microphone late.
    """

    def __init__(self, block: Floats, rate: float) -> None:
        step, channels = max(round(rate / _LEVEL_RATE), 1), block.shape[1]
        length = (len(block) // step - 1) // _WINDOWS * _WINDOWS + 1
        summed = sum(block.T[:, at : length * step : step] for at in range(step))
        self._block, self._band = block, np.ascontiguousarray(np.diff(summed))
        windows = self._band.reshape(channels, _WINDOWS, -1)
        energies = np.sort(np.vecdot(windows, windows))
        self.quiet: Floats = energies[:, 1]
        self.loud: Floats = energies[:, -3]
        self.louder: Floats = energies[:, -2]
        self.audible = bool(self.loud.max() > _FAINTEST)
        self.lively: Bools = self.audible & (self.loud > _VOICED * self.quiet)
        self.voiced = bool(self.lively.any())
        self.steady: Bools = self.louder < _STEADY * self.quiet

    @property
    def even(self) -> bool:
        """Whether all channels rise and fall, at much the same level, as they do in most blocks."""
        return bool(self.lively.all() and self.louder.min() > _FAINT * self.loud.max())

    def dead(self, room: Room) -> Bools:
        """The microphones that miss what others hear, by more than distance and gain explain."""
        apart, loud, louder = gaps(room), self.loud, self.louder
        if not self.audible:
            return np.zeros(len(loud), bool)
        silent = louder < _SILENT * median(loud[loud > 0].tolist())
        if not self.voiced:
            return np.asarray(silent)
        near = apart <= 2 * NEIGHBOURS
        witnesses = np.where(near.any(axis=1, keepdims=True), near, np.isfinite(apart))
        faint = louder[:, None] < _FAINT * loud / (1 + apart / _NEAREST_TALKER) ** 2
        # A loose input hisses or hums, and does not rise and fall with the speech.
        lively = loud > np.where(near, _LIVELY_NEAR, _LIVELY) * self.quiet
        accusers = witnesses & (faint | self.steady[:, None] & lively)
        alone = self.steady & (self.steady.sum() == 1)
        below_background = alone & (_LIVELY * louder < median(self.quiet.tolist()))
        accused = below_background | (2 * accusers.sum(1) > witnesses.sum(1))
        return np.asarray(silent | self._unless_tonal(accused))

    def deaf(self) -> Bools:
        """The microphones that hear nothing of clear speech, if that leaves too few to locate with.

        A pair that has come loose together looks the same as one that is far from a faint talker.
        """
        clear = self.voiced and self.loud.max() > _LIVELY * self.quiet.min()
        return self._unless_tonal(self.steady & clear & (np.sum(~self.steady) < 3))

    def copies(self) -> list[tuple[int, int]]:
        """The pairs that carry one signal, at whatever gain: closer than two microphones come."""
        products = self._band @ self._band.T
        powers = products.diagonal()
        first, second = np.nonzero(products**2 > (1 - 1e-6) * powers[:, None] * powers)
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return [(a, b) for a, b in pairs if a < b and self.audible]

    def _unless_tonal(self, accused: Bools) -> Bools:
        """Echoes can cancel a tone at one microphone, or hold it level, so a tone accuses none."""
        if not accused.any():
            return accused
        return accused & (not is_tonal(self._block[:, ~accused]))


@vectorised
def balance(block: Floats) -> Floats | None:
    """Each channel's share of the power, from a glance. None if some may be silent or copies."""
    step = len(block) // _GLANCE + 1
    slopes = np.ascontiguousarray(block.T[:, 2::step] - block.T[:, :-2:step])
    powers = (slopes * slopes).sum(axis=1)
    for first in range(len(slopes)):
        for second in range(first):
            product = (slopes[first] * slopes[second]).sum()
            if product**2 >= 0.9999 * powers[first] * powers[second]:
                return None
    shares: Floats = powers / powers.sum()
    return shares


def clipped_share(samples: Floats) -> float:
    """The share of `samples` (samples, channels), as recorded, that lie flat on their peak."""
    few = np.abs(samples[:: len(samples) // _GLANCE + 1])
    limit = 0.999 * few.max()
    if np.count_nonzero(few >= limit) < 3 or limit < 0.01:
        return 0.0
    # A tone also returns to its peak, but does not stay there. A stuck input never leaves it.
    flat = (samples[1:-1] == samples[2:]) & (samples[1:-1] == samples[:-2])
    peak = (np.abs(samples[1:-1]) >= limit) & (np.ptp(samples, axis=0) > limit)
    return float(peak.mean()) if 0 < np.mean(flat & peak) > 0.1 * peak.mean() else 0.0
