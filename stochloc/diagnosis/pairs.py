"""What pairs of channels show: a copy, strange neighbours, or an inverted microphone.

Microphones are counted from 0 here.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.room import Room

from .faults import Verdict
from .fit import Delays, Fit
from .hearing import Hearing, purity

# All are set by hand, so that planted faults are found and sound arrays raise no alarm.
#: Microphones within this many metres hear the low frequencies nearly in step.
NEIGHBOURS = 0.25
#: Correlations of the low frequencies: of neighbours, of strangers, and a suspect lead.
_IN_STEP, _UNRELATED, _SUSPECT = 0.55, 0.35, 0.15
#: How much deeper than high the correlations of inverted microphones are, over so many pairs.
_SKEW, _ENOUGH_PAIRS = 0.15, 8
#: For speed, a talker between two copies is sought on at most so many points.
_MOST_POINTS = 30_000


@lru_cache(maxsize=8)
def gaps(room: Room) -> Floats:
    """The distance between each two microphones; infinite from one to itself."""
    return np.asarray(room.distances(room.microphones) + np.diag([np.inf] * len(room.microphones)))


def judge_copy(
    room: Room, block: Floats, rate: float, pair: tuple[int, int], copies: list[tuple[int, int]]
) -> Verdict:
    """Whether one of the `copies` is a fault.

    In a simulation with no noise, a talker equally far from both microphones gives the same
    signal by right. The other channels then point at that talker.
    """
    step = max(0.04, math.sqrt(room.size[0] * room.size[1] / _MOST_POINTS))
    x, y = (np.arange(min(step, side) / 2, side, step) for side in room.size[:2])
    points = np.stack(np.meshgrid(x, y, room.height), axis=-1).reshape(-1, 3)
    a, b = (np.array(room.microphones[mic]) for mic in pair)
    normal = (a - b) / math.dist(a, b)
    beside = (points - (a + b) / 2) @ normal
    between = (points - np.outer(beside, normal))[np.abs(beside) < step]
    if not len(between):
        return Verdict.FAULT
    delays = Delays(room, between, (0.6 * step, 0.6 * step, 0.05))
    mics = range(len(room.microphones))
    hearing = Hearing(room, rate, len(mics))
    hearing.add(block)
    fit = Fit(delays, hearing.correlations(mics, delays.reach))
    ceiling = fit.ceiling[delays.first, delays.second] + 1e-9
    explained = np.max(np.min(fit.scores(mics) / ceiling, axis=1))
    noiseless = np.sort(purity(block, rate)[delays.first, delays.second])[-len(copies) - 1] > 0.995
    if explained > 0.9 and noiseless:
        return Verdict.SOUND
    # Stereo copied into four channels leaves no channel to bear witness.
    witnessed = len(np.unique(copies)) < len(mics)
    return Verdict.FAULT if witnessed and explained < 0.6 else Verdict.DOUBTFUL


def strangers(room: Room, agreement: Floats) -> tuple[Verdict, list[tuple[int, int]]]:
    """Distant pairs that sound more like neighbours than their own neighbours do.

    A talker in line with two close pairs, and equally far from them, gives a mild case by right.
    """
    apart = gaps(room)
    nearest, mics = apart.argmin(axis=1), np.arange(len(apart))
    own = np.where(apart[mics, nearest] <= NEIGHBOURS, np.abs(agreement[mics, nearest]), 1)
    alike = np.triu(apart > 4 * NEIGHBOURS, 1) & (agreement > _IN_STEP)
    for verdict, odd in (
        (Verdict.FAULT, np.minimum.outer(own, own) < _UNRELATED),
        (Verdict.DOUBTFUL, np.maximum.outer(own, own) < agreement - _SUSPECT),
    ):
        if pairs := [(a, b) for a, b in np.argwhere(alike & odd).tolist()]:
            return verdict, pairs
    return Verdict.SOUND, []


def inverted(room: Room, agreement: Floats, correlations: Floats, lasting: bool) -> Bools | None:
    """The smaller of two camps, if some microphones are opposed to the rest; None if unclear.

    Between distant microphones the sign is faint, so few pairs must agree clearly or be `lasting`.
    """
    near = gaps(room) <= NEIGHBOURS
    peaks, troughs = correlations.max(axis=-1), -correlations.min(axis=-1)
    skew = (peaks - troughs) / (peaks + troughs + 1e-9)
    accord = np.where(near, 4 * agreement, skew)
    signs = np.where(np.linalg.eigh(accord)[1][:, -1] < 0, -1, 1)
    for _ in signs:
        support = signs * (accord @ signs)
        signs[support.argmin()] *= 1 if support.min() >= 0 else -1
    camp = signs * (1 if signs.sum() > 0 else -1 if signs.sum() else signs[0]) < 0
    across = np.outer(camp, ~camp)
    if not across.any():
        return camp
    opposed = agreement[across & near].min(initial=0) < -_IN_STEP
    bar = _SKEW if lasting else _SKEW * max(math.sqrt(_ENOUGH_PAIRS / across.sum()), 1)
    return camp if opposed or skew[across].mean() < -bar else None
