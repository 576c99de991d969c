"""Whether a talker anywhere in the room explains the delays and, if none does, what would.

The clearest sound's times of arrival are found with no geometry. If no place scores nearly as well
as they do, each likely cause is fitted in turn, and counts by how much better it scores.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.front.lines import is_compact
from stochloc.golden.room import Room

from .body import score_on_a_ball
from .faults import FaultKind, Verdict
from .fit import Fit
from .hearing import LAG_RATE
from .search import Arrivals, Region

# All are set by hand, so that planted faults are found and sound arrays raise no alarm.
#: A group of channels is found up to this many seconds late.
_MOST_LATE = 0.03
#: For speed, places are sought on a lattice of at most so many points.
_MOST_POINTS = 1500
#: Talkers are looked for this many metres above and below the grid.
_HEIGHTS = 1.0
#: Within this many metres of a compact array, a place gives the delays of a wider array.
_BESIDE = 0.25
#: Places are sought from so many starts, and before the wiring is blamed from more, and more again.
_STARTS, _WIDER_STARTS = 4, (8, 64)
#: For speed, only so many swaps are scored: those that best fit the times of arrival.
_SWAPS_TRIED = 10
#: A place explains a sound if it has this share of the best score. That confirms the wiring if the
#: score is `_PEAK_TO_CHANCE` times chance.
_EXPLAINS = 0.9
_PEAK_TO_CHANCE = 6.5
#: A score that leads by less than this many times chance shows nothing.
_MARGIN = 1.5
#: A cause with this share of the best one's score is named too.
_ALIKE = 0.96


#: The most of a cause's score that the best place may have, and by how many times chance it must
#: fall short: to be doubted, and to be a fault. The freer a cause, the better echoes mimic it.
_BARS = {
    FaultKind.SWAPPED: ((0.8, _MARGIN), (0.72, 2.6)),
    FaultKind.LATE: ((0.75, 2.6), (0.7, 4.0)),
    FaultKind.SPACING: ((0.89, 2.0), (0.85, 3.0)),
    FaultKind.NO_PLACE: ((0.68, 3.3), (0.68, 4.0)),
}


@dataclass(frozen=True)
class Misfit:
    """A `cause` that gives this `score`.

    `microphones` are the two that are swapped, or the group that is late. For the spacing,
    `wider` says whether the array sounds wider than it is said to be.
    """

    cause: FaultKind
    score: float
    microphones: tuple[int, ...] = ()
    wider: bool = False


@dataclass(frozen=True)
class Judgement:
    """The `misfits` explain the sound about equally well, the best first."""

    verdict: Verdict
    misfits: tuple[Misfit, ...] = ()
    confirmed: bool = False


def reach(room: Room) -> int:
    """The lags of correlation that `judge` needs."""
    return _region(room).delays.reach + round(_MOST_LATE * LAG_RATE)


def judge(room: Room, correlations: Floats) -> Judgement:
    """Blind to polarity, which is judged apart."""
    if len(room.microphones) < 3:
        # One delay shows nothing: a head between the two lengthens it, and a swap only mirrors it.
        return Judgement(Verdict.SOUND, confirmed=True)
    region, table = _region(room), np.abs(correlations)
    heard = Arrivals(table)
    placed, _ = region.climb(table, region.points[_least(region.misses(heard.times))])

    def verdict(cause: FaultKind, score: float) -> Verdict:
        lead = (score - placed) / heard.chance
        passed = sum(placed < share * score and lead > bar for share, bar in _BARS[cause])
        return Verdict(passed)

    def plausible() -> bool:
        return bool(
            placed >= _EXPLAINS * heard.score or heard.score - placed < _MARGIN * heard.chance
        )

    if not plausible():
        placed = max(placed, score_on_a_ball(room, table))
    if not plausible():
        # The clearest arrivals may be echoes, beside which the direct sound is still there.
        middle, near = table.shape[-1] // 2, region.delays.reach
        fit = Fit(region.delays, table[..., middle - near : middle + near + 1])
        likely = region.points[np.argsort(-fit.scores(range(len(table))).sum(axis=1))]
        for starts in np.split(likely, _WIDER_STARTS)[:-1]:
            if len(starts) and not plausible():
                placed = max(placed, region.climb(table, starts)[0])
    if plausible():
        clear = heard.score > _PEAK_TO_CHANCE * heard.chance and placed >= _EXPLAINS * heard.score
        return Judgement(Verdict.SOUND, confirmed=clear)
    fitted = [
        *_swapped(region, table, heard, fit),
        *_late(region, table, heard),
        _spacing(region, table, heard),
    ]
    fitted = [each for each in fitted if each.score >= _EXPLAINS * heard.score]
    fitted = [each for each in fitted if verdict(each.cause, each.score) is not Verdict.SOUND]
    fitted = sorted(fitted, key=lambda each: -each.score) or [
        Misfit(FaultKind.NO_PLACE, heard.score)
    ]
    best = fitted[0]
    alike = tuple(each for each in fitted if each.score >= _ALIKE * best.score)
    return Judgement(verdict(best.cause, best.score), alike)


@lru_cache(maxsize=8)
def _region(room: Room) -> Region:
    x, y, z = room.size
    low, high = max(room.height - _HEIGHTS, 0), min(room.height + _HEIGHTS, z)
    step = max(0.25, math.sqrt(3 * x * y / _MOST_POINTS))
    return Region(
        room, (0, 0, low), (x, y, high), (step, step, (high - low) / 3), _BESIDE * is_compact(room)
    )


def _least(values: Floats) -> Ints:
    return np.argpartition(values, min(_STARTS, len(values)) - 1)[:_STARTS]


def _swapped(region: Region, table: Floats, heard: Arrivals, fit: Fit) -> Iterator[Misfit]:
    def wiring(pair: tuple[int, int]) -> Ints:
        order = np.arange(len(table))
        order[list(pair)] = pair[::-1]
        return order

    pairs = list(combinations(range(len(table)), 2))
    pairs.sort(key=lambda pair: region.misses(heard.times[wiring(pair)]).min())
    rough = {pair: fit.scores(wiring(pair)).sum(axis=1) for pair in pairs[:_SWAPS_TRIED]}
    for pair in dict.fromkeys([pairs[0], *sorted(rough, key=lambda pair: -rough[pair].max())[:2]]):
        order = wiring(pair)
        starts = [*_least(-rough[pair]), *_least(region.misses(heard.times[order]))]
        score, _ = region.climb(table[np.ix_(order, order)], region.points[starts])
        yield Misfit(FaultKind.SWAPPED, score, pair)


def _late(region: Region, table: Floats, heard: Arrivals) -> Iterator[Misfit]:
    """The microphones from some number on, against those before. One alone would pass for echo."""
    count = len(table)
    if count < 4:
        return
    groups = np.arange(count) >= np.arange(2, count - 1)[:, None]
    levers = groups - groups.mean(axis=1, keepdims=True)
    sizes = np.vecdot(levers, levers)
    amounts = (heard.times - region.times) @ levers.T / sizes
    misses = region.misses(heard.times)[:, None] - amounts**2 * sizes
    split = misses.min(axis=0).argmin()
    starts = _least(misses[:, split])
    score, (*_, lags) = region.climb(
        table,
        region.points[starts],
        lambda times, amount: times + amount * groups[split],
        amounts[starts, split],
        leeway=4,
    )
    late = np.flatnonzero(groups[split] == (lags > 0)).tolist()
    yield Misfit(FaultKind.LATE, score, tuple(late))


def _spacing(region: Region, table: Floats, heard: Arrivals) -> Misfit:
    sizes = np.vecdot(region.times, region.times) + 1e-9
    scales = np.clip(region.times @ heard.times / sizes, 0.5, 2)
    starts = _least(np.linalg.norm(region.times * scales[:, None] - heard.times, axis=1))
    score, (*_, scale) = region.climb(
        table, region.points[starts], np.multiply, scales[starts], 0.1
    )
    return Misfit(FaultKind.SPACING, score, wider=bool(scale > 1))
