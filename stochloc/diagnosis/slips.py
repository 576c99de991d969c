"""Finds a channel that is a sample or two out of step, from one talker at a known spot.

A sample at 8 kHz is 4 cm of path. A wide pair hardly minds, but it turns a close pair's bearing by
ten degrees or more. So the close pairs' delays are compared with those that the spot implies.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.front.pairs import CLOSE
from stochloc.golden.room import Room

from .faults import Fault, FaultKind, channels_of
from .hearing import LAG_RATE
from .pairs import gaps

# All are set by hand, so that planted slips are found and a taped array raises no alarm.
_SLIPS = (-2, -1, 1, 2)
#: Standard deviations, in metres, of a microphone's place and of a pair's measured path.
_MICROPHONE, _PATH = 0.004, 0.003
#: In chi-square: how much better than no slip a slip must fit, and how near a rival is named too.
_MARGIN, _RIVAL = 7.0, 3.0
#: The most chi-square that a slip may leave, for each pair.
_MOST_RESIDUAL = 4.0
#: A pair has a delay only if its peak is this many times the usual size of its correlation.
_PEAK_TO_CHANCE = 5.0


@dataclass(frozen=True)
class Slip:
    """`microphone` is so many `lags` late. The `fault` also names what would sound the same."""

    microphone: int
    lags: int
    fault: Fault

    def undone(self, table: Floats) -> Floats:
        """`table`, from `Hearing.correlations`, with the microphone back in step."""
        mended, mic = table.copy(), self.microphone
        mended[mic] = np.roll(mended[mic], -self.lags, axis=-1)
        mended[:, mic] = np.roll(mended[:, mic], self.lags, axis=-1)
        return mended


def slipped(
    room: Room, correlations: Floats, spot: Floats, sigma: Floats, rate: float
) -> Slip | None:
    """The slip, by samples at `rate`, that explains the delays, if they need one.

    `correlations` is from `Hearing`, made positive. `sigma` is the standard deviation of the
    mouth's place about `spot`, on each axis.
    """
    first, second = np.nonzero(np.triu(gaps(room) <= CLOSE))
    curves = correlations[first, second]
    if not len(curves) or np.any(
        curves.max(axis=1) <= _PEAK_TO_CHANCE * np.sqrt(np.mean(curves**2, axis=1))
    ):
        return None
    count, sample = len(room.microphones), room.sound_speed / rate
    pairs = np.eye(count)[first] - np.eye(count)[second]
    distances = np.maximum(room.distances(spot), 1e-3)
    paths = _peaks(curves) * room.sound_speed / LAG_RATE
    misses = paths - pairs @ distances
    slopes = pairs @ ((spot - room.microphones) / distances[:, None]) * sigma
    covariance = (
        slopes @ slopes.T + _MICROPHONE**2 * pairs @ pairs.T + _PATH**2 * np.eye(len(pairs))
    )
    precision = np.linalg.inv(covariance)

    def misfit(mic: int, slip: int) -> float:
        left = misses - pairs[:, mic] * slip * sample
        return float(left @ precision @ left)

    fits = {(mic, slip): misfit(mic, slip) for mic in range(count) for slip in _SLIPS}
    best = min(fits.values())
    if best > min(misfit(0, 0) - _MARGIN, _MOST_RESIDUAL * len(pairs)):
        return None
    microphone, samples = min(fits, key=fits.__getitem__)
    size = abs(samples)
    amount = "a sample" if size == 1 else f"{size} samples"
    alike = [key for key, fit in fits.items() if fit < best + _RIVAL and abs(key[1]) == size]
    channels = channels_of(room, (mic for mic, _ in alike))
    causes = " or ".join(
        f"channel {channel} is {amount} {'late' if slip > 0 else 'early'}"
        for channel, (_, slip) in zip(channels, alike, strict=True)
    )
    sentence = f"{causes}, unless a microphone is {100 * size * sample:.0f} cm out of place"
    fault = Fault(FaultKind.SLIPPED, sentence, channels)
    return Slip(microphone, round(samples * LAG_RATE / rate), fault)


def _peaks(curves: Floats) -> Floats:
    """The lag of each curve's peak, by the parabola through its three highest points."""
    places = curves[:, 1:-1].argmax(axis=1) + 1
    before, top, after = np.take_along_axis(curves, places[:, None] + [-1, 0, 1], axis=1).T
    offsets = (after - before) / np.maximum(2 * (2 * top - before - after), 1e-12)
    return np.asarray(places + offsets.clip(-0.5, 0.5) - curves.shape[1] // 2)
