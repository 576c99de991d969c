"""The steps in order, a block at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import vectorised
from .arithmetic import nearest, saturated
from .correlator import Correlator
from .interpolator import Interpolator
from .levels import Levels, levels
from .onsets import Onsets
from .parameters import SAMPLE_BITS, FrontParameters
from .whitener import Whitener
from .wide_pairs import Coincidences, contrast

_FAINTEST_PEAK = 2.0**-8


class Heard(NamedTuple):
    """One block. A *band-frame* is one band of one frame; each frame's come in turn.

    `bands` has shape (microphones, bands, samples). The evidences are `close`, of shape
    (pairs, delays, band-frames), and `wide`, of shape (segments, pairs, lags).
    """

    bands: Floats
    close: Floats
    wide: Floats
    levels: Levels


class FrontEnd:
    """From reset: bit-true or, with `exact`, the same steps with no rounding.

    samples ─► Whitener ─► Onsets ─┬► Correlator ───► Interpolator ─► close
                                   ├► Coincidences ─► contrast ─────► wide
                                   └► levels
    """

    def __init__(self, front: FrontParameters, exact: bool = False) -> None:
        self._front, self._exact = front, exact
        self._whitener, self._onsets = Whitener(front, exact), Onsets(front, exact)
        self._correlator, self._interpolator = Correlator(front, exact), Interpolator(front, exact)
        self._coincidences = Coincidences(front)
        self._levels: Levels | None = None

    def hear(self, samples: Floats | Ints) -> Heard:
        """Take a block of 16-bit `samples`, shape (block_samples, microphones)."""
        front, exact = self._front, self._exact
        if samples.shape != (front.block_samples, front.microphones):
            raise ValueError(f"not a block: shape {samples.shape}")  # the loops check no bounds
        bands = self._onsets.run(self._whitener.run(np.ascontiguousarray(samples.T, np.float32)))
        self._levels = levels(front, bands, self._levels, exact)
        return Heard(
            bands=bands.samples,
            close=self._interpolator.run(self._correlator.run(bands.samples)),
            wide=contrast(front, self._coincidences.run(bands.samples), exact),
            levels=self._levels,
        )


def digitised(blocks: Iterable[Floats], exact: bool = False) -> Iterator[Floats]:
    """`blocks` of audio at full scale 1, as 16-bit samples.

    A recording can hold more than 16 bits, so its peak so far is first brought within them.
    """
    peak = 0.0
    for block in blocks:
        audio = np.ascontiguousarray(block.T, float)
        peak = max(peak, audio.max(), -audio.min())
        gain = min(max(peak, _FAINTEST_PEAK), 1) / peak if peak else 1.0
        yield _digitise(audio.ravel(), gain * (1 << SAMPLE_BITS - 1), exact).reshape(audio.shape).T


@vectorised
def _digitise(audio: Floats, gain: float, exact: bool) -> Floats:
    samples = np.empty(len(audio), np.float32)
    for n in range(len(audio)):
        samples[n] = saturated(nearest(audio[n] * gain, exact), SAMPLE_BITS)
    return samples
