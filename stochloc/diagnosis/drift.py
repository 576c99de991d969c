"""Follows a second sound card, whose clock runs apart from the first's.

While a talker stays put, a pair's cross-spectrum stays as it is, echoes and all. A drifting clock
turns it, by an angle that grows with the frequency (Chinaev et al.'s double cross-correlation).
"""

from __future__ import annotations

from collections import deque
from functools import cache

import numpy as np
from scipy import fft

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.front.lines import is_compact
from stochloc.golden.room import Room

from .gathering import Gatherer

#: Blocks are compared with up to so many before, since a talker's turns come seconds apart. An
#: epoch lasts until it has heard a source, and once a rate is found, the epochs double in length.
_LAGS, _FIRST_EPOCH, _LONGEST_EPOCH = 12, 3, 32
_TOP_HERTZ, _BINS_SUMMED = 3800, 32
#: The rates that are tried, as shares. Two rates are one if they are this near.
_RATES, _ALIKE = np.linspace(-250e-6, 250e-6, 501), 4e-6
#: An epoch has heard a still source if its peak is so many times chance.
_CLEAR = 5.0


class Drift:
    """`rate` is the share by which the clock of the microphones from number `split` on is fast.

    A talker who leans can mimic a drift for a moment, so two epochs in a row must agree. If they
    agree that there is none, the watch ends. The cards are taken to have started together.
    """

    def __init__(self, room: Room, sample_rate: float) -> None:
        self.rate, self.split = 0.0, 0
        self._sample_rate, self._gatherer = sample_rate, Gatherer(sample_rate)
        self._watching = len(room.microphones) >= 4 and not is_compact(room)
        self._recent: deque[Complexes] = deque(maxlen=_LAGS)
        self._epoch: deque[Complexes] = deque(maxlen=_LONGEST_EPOCH)
        self._length, self._samples, self._weight = _FIRST_EPOCH, 0, 0
        self._verdict: tuple[float, int] | None = None
        self._before: Floats | None = None

    def mend(self, block: Floats) -> Floats:
        """The next `block`, shape (samples, microphones), with the early card held back."""
        if self._watching and (sound := self._gatherer.add(block)) is not None:
            self._watch(sound)
        before, self._before, start = self._before, block, self._samples
        self._samples += len(block)
        if not self.rate or before is None:
            return block
        from scipy.ndimage import map_coordinates  # slow to import, and seldom needed

        times, mended = np.arange(len(block)), block.copy(order="F")
        wanted = len(before) + times - np.minimum(abs(self.rate) * (start + times), len(before))
        for mic in range(self.split) if self.rate > 0 else range(self.split, block.shape[1]):
            both = np.concatenate([before[:, mic], block[:, mic]])
            mended[:, mic] = map_coordinates(both, [wanted], mode="mirror")
        return mended

    def _watch(self, block: Floats) -> None:
        bins = int(_TOP_HERTZ * len(block) / self._sample_rate) // _BINS_SUMMED * _BINS_SUMMED
        spectra = fft.rfft(np.diff(block.T, prepend=0).astype(np.float32))[:, :bins]
        phases = spectra / (np.abs(spectra) + 1e-30)
        now = (phases[1:] * phases[:-1].conj()).reshape(len(phases) - 1, -1, _BINS_SUMMED)
        if self._recent:
            self._epoch.append(turns := np.zeros((len(now), _LAGS, now.shape[1]), np.complex64))
            for lag, before in enumerate(self._recent):
                turns[:, lag] = np.vecdot(before, now)
        self._recent.appendleft(now)
        if len(self._epoch) >= self._length and self._judge(np.sum(self._epoch, axis=0)):
            self._epoch.clear()
            self._length = min(self._length * (2 if self.rate else 1), _LONGEST_EPOCH)

    def _judge(self, turns: Complexes) -> bool:
        """Whether it can. `turns`, shape (microphones − 1, lags, bands), is for each microphone
        and the one before.
        """
        fits = (turns.reshape(len(turns), -1) @ _steering(turns.shape[2])).real
        products = np.count_nonzero([each[0] for each in self._epoch]) * _BINS_SUMMED
        if fits.max(axis=1).min() <= _CLEAR * np.sqrt(products / 2):
            return False
        rates = _RATES[fits.argmax(axis=1)]
        apart, last = np.flatnonzero(np.abs(rates) > _ALIKE), self._verdict
        if len(apart) > 1:
            self._verdict = None
            return True
        rate, split = self._verdict = (rates[apart[0]], apart[0] + 1) if len(apart) else (0.0, 0)
        if last and last[1] == split and abs(last[0] - rate) <= _ALIKE:
            self._weight = self._weight * (split == self.split) + len(self._epoch)
            self.rate += float(rate - self.rate) * len(self._epoch) / self._weight
            self.split, self._watching = int(split), bool(split)
        return True


@cache
def _steering(bands: int) -> Complexes:
    """Turns each lag and band back as far as each of `_RATES` would have turned it."""
    bins = (np.arange(bands) + 0.5) * _BINS_SUMMED
    cycles = np.outer(np.outer(np.arange(1, _LAGS + 1), bins), _RATES).astype(np.float32)
    return np.asarray(np.exp(2j * np.pi * cycles))
