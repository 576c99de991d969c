"""Mends samples that no sound could have given, as a damaged float file holds.

Every later step scales by the peak, so one such sample would silence all the rest.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from stochloc.eda.progress import log
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError

#: A wild sample is this many times the peak of the rest: 40 dB.
_WILD = 100.0
#: The most wild samples in a chunk: a disk's sector of floats.
_MOST = 128
#: The rest is taken to peak at least here, so that a sound may start out of digital silence.
_LEAST_PEAK = 1e-3
#: Sums of larger samples overflow single precision.
_LARGEST = 1e32


def tamed(
    chunks: Iterable[Floats], name: str, rate: float, channels: Sequence[int]
) -> Iterator[Floats]:
    """`chunks` (samples, `channels`), with each wild sample drawn from its neighbours instead."""
    usual, start, named = _LEAST_PEAK, 0, set()
    for chunk in chunks:
        peak = max(chunk.max(initial=0), -chunk.min(initial=0))
        if not np.isfinite(peak):
            raise InputError(f"{name} holds samples that are not finite numbers")
        if peak > min(_WILD * usual, _LARGEST):
            sizes, chunk = np.abs(chunk), chunk.copy()
            usual = max(usual, _usual_peak(sizes))
            if usual > _LARGEST:
                raise InputError(f"{name} holds samples of {peak:.0e}, where full scale is 1")
            wild = sizes > _WILD * usual
            for column in np.flatnonzero(wild.any(axis=0)).tolist():
                at, sound = np.flatnonzero(wild[:, column]), np.flatnonzero(~wild[:, column])
                if column not in named:
                    named.add(column)
                    log.warning(
                        "%s at %.1f s: channel %d has a wild sample, of %.3g; such are left out",
                        *(name, (start + at[0]) / rate, channels[column], chunk[at[0], column]),
                    )
                chunk[at, column] = np.interp(at, sound, chunk[sound, column]) if len(sound) else 0
        start += len(chunk)
        yield chunk


def _usual_peak(sizes: Floats) -> float:
    """What many samples reach; or two channels, within full scale, as a click in the room does."""
    rank = min(_MOST + 1, (sizes.size + 1) // 2)
    shared = np.sort(sizes.max(axis=0))[-2:][0]
    return float(max(np.partition(sizes.ravel(), -rank)[-rank], min(shared, 1)))
