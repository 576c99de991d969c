"""Works out the wiring from one talker at a known spot, which shows what nothing blind can."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from stochloc.files.audio import Recording, regroup, usual_columns
from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.errors import InputError
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import Room

from . import misfit
from .faults import Fault
from .fit import Fit
from .hearing import Hearing
from .levels import Loudness
from .monitor import Monitor, Repair
from .search import Arrivals, Region
from .slips import slipped

MAX_CHANNELS = 32

# All are set by hand, so that planted faults are found and sound arrays are confirmed.
#: The band that every design hears, and half a minute of speech.
_RATE, _ENOUGH_BLOCKS = 8000, 48
#: How far from the stated spot the mouth may be, in metres; further if no height is stated.
_LEEWAY, _HEIGHTS = 0.25, 0.45
#: It is sought on a lattice with this step, and then from so many of its best points.
_STEP, _STARTS = 0.1, 6
#: The share of the score that the times of arrival have with no geometry which the wiring as given
#: must reach, and which any other explanation must.
_ACCEPTED = 0.7
_EXPLAINED = 0.85
#: A wiring must beat its rivals by this share of one pair's score.
_MARGIN = 0.1
#: What it costs a wiring, as a share of its score, to move every microphone: an echo can fit too.
_COST = 0.25


@dataclass(frozen=True, kw_only=True)
class WiringReport:
    """What a recording of one talker says about the wiring.

    `channels` gives each microphone's channel, from 1, or is None if no order explains the sound.
    `reordered` is true if the room file needs that list. `unsure` gives microphones, from 1, that
    cannot be told apart from this spot; `better_spot` is an (x, y) from which they can. `mirrored`
    is true if the channels as given fit the array's mirror image.
    """

    channels: tuple[int, ...] | None
    reordered: bool = False
    mirrored: bool = False
    faults: tuple[Fault, ...] = ()
    unsure: tuple[tuple[int, int], ...] = ()
    better_spot: tuple[float, float] | None = None

    @property
    def confirmed(self) -> bool:
        """Whether the room file is right in every way."""
        return self.channels is not None and not (self.reordered or self.faults or self.unsure)


def check_recording(recording: Recording, at: ArrayLike, room: Room) -> WiringReport:
    """`recording` holds every channel, spare ones included."""
    spot, count = room.place(at), len(room.microphones)
    blocks = _voiced_blocks(recording)
    total = blocks[0].shape[1]
    given = np.array(usual_columns(recording.name, total, room))
    offered = np.arange(total) if total <= MAX_CHANNELS else np.sort(given)
    hearing = Hearing(room, _RATE, len(offered))
    for block in blocks:
        hearing.add(block[:, offered])

    leeway = np.array([_LEEWAY, _LEEWAY, _LEEWAY if np.size(at) == 3 else _HEIGHTS])
    region = Region(room, spot - leeway, spot + leeway, _STEP)
    table = np.abs(hearing.correlations(range(len(offered)), region.delays.reach))
    fit, stated = Fit(region.delays, table), np.searchsorted(offered, given)
    starts = [stated, *_by_arrival(room, spot, table)]
    wirings = [stated, *(_climb(fit, start, len(offered)) for start in starts)]
    scores = np.array([_score(region, table, each) for each in wirings])
    chosen = np.argmax(scores * (1 - _COST * np.mean(wirings != stated, axis=1)))
    wiring, score = wirings[chosen], scores[chosen]

    as_given = np.abs(hearing.correlations(stated, misfit.reach(room)))
    if slip := slipped(_wired(room, given), as_given, spot, leeway / 2, recording.rate):
        middle, reach = as_given.shape[-1] // 2, region.delays.reach
        mended = slip.undone(as_given)[..., middle - reach : middle + reach + 1]
        if _score(region, mended, np.arange(count)) > max(
            score, _EXPLAINED * Arrivals(as_given).score
        ):
            return WiringReport(channels=None, faults=(slip.fault,))

    free = Arrivals(np.abs(hearing.correlations(wiring, misfit.reach(room)))).score
    fits, mirrored = score > (_EXPLAINED if chosen else _ACCEPTED) * free, False
    if chosen or not fits:
        images = (Region(room, each - leeway, each + leeway, _STEP) for each in _images(room, spot))
        best = max(_score(image, table, stated) for image in images)
        mirrored = bool(best > max(0.95 * score, _EXPLAINED * free))
    if not fits:
        faults = _inspect(room, given, blocks).faults
        return WiringReport(channels=None, mirrored=mirrored, faults=faults)
    unsure = _unsure(fit, wiring, _MARGIN * fit.total(wiring) / math.comb(count, 2))
    repair = _inspect(room, offered[wiring], blocks)
    all_heard = len(repair.kept) == count and not repair.doubtful
    usable = room.channels is not None or total == count
    return WiringReport(
        channels=tuple((offered[wiring] + 1).tolist()) if all_heard else None,
        reordered=bool(chosen) or not usable,
        mirrored=mirrored,
        faults=repair.faults,
        unsure=tuple((a + 1, b + 1) for a, b in unsure),
        better_spot=best_spot(room, unsure) if unsure else None,
    )


def best_spot(room: Room, pairs: Sequence[tuple[int, int]] = ()) -> tuple[float, float]:
    """The (x, y), clear of walls and microphones, that best tells apart `pairs`, or all pairs."""
    cells = room.cells[:: max(len(room.cells) // 2000, 1)]
    distances, apart = room.distances(cells), room.distances(room.microphones)
    first, second = np.transpose(pairs) if pairs else np.triu_indices(len(apart), 1)
    contrast = np.abs(distances[:, first] - distances[:, second])
    contrast /= np.minimum(apart[first, second], 1)
    from_walls = np.minimum(cells, np.subtract(room.size, cells))[:, :2].min(axis=1)
    clear = np.minimum(np.minimum(from_walls, distances.min(axis=1)), 0.8)
    x, y, _ = cells[np.argmax(contrast.min(axis=1) * clear**2)].round(2).tolist()
    return x, y


def _voiced_blocks(recording: Recording) -> list[Floats]:
    size, blocks = round(BLOCK_SECONDS * _RATE), []
    for block in regroup(recording.resampled(_RATE), size):
        if len(block) == size and Loudness(block, _RATE).voiced:
            blocks.append(block)
        if len(blocks) == _ENOUGH_BLOCKS:
            break
    if not blocks:
        raise InputError(f"{recording.name} holds no speech; record a few seconds of one talker")
    return blocks


def _score(region: Region, table: Floats, wiring: Ints) -> float:
    """Of the best place in `region`, if microphone m is channel wiring[m]."""
    wired = table[np.ix_(wiring, wiring)]
    rough = Fit(region.delays, wired).scores(range(len(wiring))).sum(axis=1)
    return region.climb(wired, region.points[np.argsort(-rough)[:_STARTS]])[0]


def _images(room: Room, spot: Floats) -> Iterator[Floats]:
    """`spot` in each upright mirror that a slip could put the array in.

    Those are along the walls, through the array or the room, and the array's own lines of symmetry.
    """
    plan = (room.microphones - room.centre)[:, :2] @ (1, 1j)
    centre, middle = complex(*room.centre[:2]), complex(*room.size[:2]) / 2
    mirrors = [(through, turn) for through in (centre, middle) for turn in (1, -1)]
    outer = plan[np.abs(plan).argmax()]
    for turn in np.exp(1j * np.angle(plan * outer)):
        if np.abs(turn * plan.conj()[:, None] - plan).min(axis=1).max() < 0.1 * abs(outer):
            mirrors.append((centre, turn))
    for through, turn in mirrors:
        image = through + turn * (complex(*spot[:2]) - through).conjugate()
        yield np.array([image.real, image.imag, spot[2]])


def _by_arrival(room: Room, spot: Floats, correlations: Floats) -> Iterator[Ints]:
    """Wirings that match the clearest channels to the microphones in the order of arrival."""
    clarity, count = correlations.max(axis=-1).sum(axis=1), len(room.microphones)
    clearest = np.argsort(-clarity)[:count]
    rank = np.argsort(np.argsort(room.distances(spot)))
    for reference in clearest[:4]:
        arrivals = correlations[clearest, reference].argmax(axis=-1)
        arrivals[clearest == reference] = correlations.shape[-1] // 2
        yield clearest[np.argsort(arrivals)][rank]


def _climb(fit: Fit, wiring: Ints, channels: int) -> Ints:
    """Give one microphone another channel, or exchange two, for as long as that helps."""
    while True:
        moves = [wiring.copy()]
        for mic, channel in np.ndindex(len(wiring), channels):
            moves.append(np.where(wiring == channel, wiring[mic], wiring))
            moves[-1][mic] = channel
        best = max(moves, key=fit.total)
        if best is moves[0]:
            return best
        wiring = best


def _unsure(fit: Fit, wiring: Ints, margin: float) -> list[tuple[int, int]]:
    """The pairs of microphones whose exchange makes little difference to the fit."""
    total, pairs = fit.total(wiring), []
    for a, b in combinations(range(len(wiring)), 2):
        swapped = wiring.copy()
        swapped[[a, b]] = wiring[[b, a]]
        if total - fit.total(swapped) < margin:
            pairs.append((a, b))
    return pairs


def _wired(room: Room, channels: Ints) -> Room:
    return dataclasses.replace(room, channels=tuple((channels + 1).tolist()))


def _inspect(room: Room, channels: Ints, blocks: list[Floats]) -> Repair:
    """What the blind checks make of these channels, from 0, by the last block."""
    monitor = Monitor(_wired(room, channels), _RATE)
    return [monitor.inspect(block[:, channels]) for block in blocks][-1]
