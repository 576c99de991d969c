"""What each channel's level shows, block by block: how it rises and falls, a copy, or clipping."""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.jit import vectorised

# All are set by hand, so that planted faults are found and sound arrays raise no alarm.
#: A block has so many windows, each about a vowel long, at a rate that holds the first formant.
_WINDOWS, VOWEL_RATE = 15, 2000
#: A window's energy at about -75 dBFS. Below it, rounding can empty a channel or make two alike.
_FAINTEST = 3e-5
#: Ratios of a channel's loud windows to its quiet ones, in speech and in steady noise.
_VOICED, _STEADY = 3.0, 2.2
#: A channel with this share of another's energy, -20 dB, may be dead.
FAINT = 1e-2
#: A channel has cut out while it is this far, 30 dB, under both its own level and another's.
_CUT = 1e-3
#: A glance at a block takes in this many of its samples.
_GLANCE = 256


class Loudness:
    """A block's energy in the band of the vowels, where speech stands highest above hiss and hum.

    `loud` and `quiet` are each channel's energy in loud and quiet windows; a click moves neither.
    `louder` is one rank above `loud`, which allows for a sound that reaches a microphone late.
    Windows in which a channel has cut out are not its quiet ones, or the cut would pass for speech.
    """

    def __init__(self, block: Floats, rate: float) -> None:
        band = slopes(block, rate, VOWEL_RATE)
        self._band = band[:, : band.shape[1] // _WINDOWS * _WINDOWS]
        windows = self._band.reshape(len(band), _WINDOWS, -1)
        energies = np.vecdot(windows, windows)
        ranked = np.sort(energies)
        self.loud: Floats = ranked[:, -3]
        self.louder: Floats = ranked[:, -2]
        cut = np.sum(energies < _CUT * np.minimum(self.loud[:, None], energies.max(axis=0)), axis=1)
        # A cut has two edges, and the windows that they fall in are partly empty.
        self.quiet: Floats = ranked[range(len(band)), np.where(cut, cut + 2, 1)]
        self.audible = bool(self.loud.max() > _FAINTEST)
        self.lively: Bools = self.audible & (self.loud > _VOICED * self.quiet)
        self.voiced = bool(self.lively.any())
        self.steady: Bools = self.louder < _STEADY * self.quiet

    @property
    def even(self) -> bool:
        """Whether all channels rise and fall, at much the same level, as they do in most blocks."""
        return bool(self.lively.all() and self.louder.min() > FAINT * self.loud.max())

    def copies(self) -> list[tuple[int, int]]:
        """The pairs that carry one signal, at whatever gain: closer than two microphones come."""
        products = self._band @ self._band.T
        powers = products.diagonal()
        first, second = np.nonzero(products**2 > (1 - 1e-6) * powers[:, None] * powers)
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return [(a, b) for a, b in pairs if a < b and self.audible]


def slopes(block: Floats, rate: float, new_rate: float) -> Floats:
    """The steps of `block` at about `new_rate`, shape (channels, samples)."""
    step = max(round(rate / new_rate), 1)
    summed = sum(block.T[:, at : len(block) // step * step : step] for at in range(step))
    return np.ascontiguousarray(np.diff(summed), float)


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
