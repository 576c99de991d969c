"""From a room to a chip: which microphones to compare, and what each line expects of them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError, require_range
from ..room import Room
from ..settings import parse_settings
from .parameters import PRIOR_BITS, WORD_SAMPLES, Pair, StreamParameters

#: An array narrower than this, in metres, gives directions and not positions.
COMPACT = 0.35
#: Beyond this, in metres, a pair's delay changes too much across a cell to be one number.
CLOSE = 0.45
#: A narrower pair cannot tell two talkers apart, so it is used only where no pair is wide.
NARROW = 0.08
DIRECTION_RANGE = 2.0

_AZIMUTHS = np.radians(np.arange(0, 360, 3))
_ELEVATIONS = np.radians([0, 15, 30, 45, 60])
_MAX_CLOSE_PAIRS = 4
_MAX_WIDE_PAIRS = 15
_HEIGHT_DOUBT = 0.1
_WALL_BAND = 0.4


@dataclass(frozen=True)
class Table:
    """The geometry table: a column for each line, which the chip can reload.

    `delays` (close pairs, lines) counts steps from the most negative delay. A line covers a wide
    pair's lags `lows` to `lows + spans`, both (wide pairs, lines). `priors` has shape (lines,).
    """

    delays: Ints
    lows: Ints
    spans: Ints
    priors: Ints

    def __len__(self) -> int:
        return len(self.priors)


def is_compact(room: Room) -> bool:
    return bool(room.distances(room.microphones).max() < COMPACT)


def candidates(room: Room) -> Floats:
    """What each line stands for, shape (lines, 3): a cell, or a point along a direction."""
    if not is_compact(room):
        return room.cells
    offsets = room.microphones - room.centre
    if np.linalg.matrix_rank(offsets, tol=1e-3) == 1:
        elevations = _ELEVATIONS[:1]
    elif np.ptp(offsets[:, 2]) < 1e-3:
        # A level array cannot tell above from below, so look to the talkers' side.
        elevations = np.copysign(_ELEVATIONS, room.height - room.centre[2])
    else:
        elevations = np.union1d(-_ELEVATIONS, _ELEVATIONS)
    up, around = (angles.ravel() for angles in np.meshgrid(elevations, _AZIMUTHS, indexing="ij"))
    units = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], axis=1)
    return np.asarray(room.centre + DIRECTION_RANGE * units)


def choose_pairs(room: Room) -> tuple[tuple[Pair, ...], tuple[Pair, ...]]:
    """The close pairs and the wide pairs that say most about where a talker is."""
    apart, count = room.distances(room.microphones), len(room.microphones)
    every = list(combinations(range(count), 2))
    wide = [pair for pair in every if apart[pair] > CLOSE]
    close = [pair for pair in every if (NARROW if wide else 0) <= apart[pair] <= CLOSE]
    close = _most_telling(room, close, _MAX_CLOSE_PAIRS)
    # Two close pairs place a talker, and need little help.
    limit = count - 3 if len(close) >= 2 else _MAX_WIDE_PAIRS
    return tuple(close), tuple(_most_telling(room, wide, min(max(limit, 1), _MAX_WIDE_PAIRS)))


def _most_telling(room: Room, pairs: Sequence[Pair], limit: int) -> list[Pair]:
    """Choose greedily by the Fisher information over the lines, favouring unused microphones."""
    if len(pairs) <= limit:
        return list(pairs)
    points = candidates(room)
    points = points[:: len(points) // 200 + 1]
    rays = (points[:, None] - room.microphones) / (room.distances(points)[..., None] + 1e-9)
    first, second = np.transpose(pairs)
    slopes = (rays[:, first] - rays[:, second])[..., :2]
    information = slopes[..., None] * slopes[..., None, :]
    known = np.eye(2) * np.mean(slopes**2) / 10 + np.zeros_like(information[:, :1])
    uses, chosen = np.zeros(len(room.microphones)), []
    for _ in range(limit):
        fresh = information / (1 + uses[first] + uses[second])[:, None, None] ** 2
        worth = np.log(np.linalg.det(known + fresh)).mean(axis=0).round(9)
        worth[chosen] = -np.inf
        chosen.append(best := int(worth.argmax()))
        known += fresh[:, best : best + 1]
        uses[list(pairs[best])] += 1
    return [pairs[index] for index in sorted(chosen)]


def parameters_for(room: Room, settings: Mapping[str, object]) -> StreamParameters:
    """The smallest chip that serves `room`, but for what `settings` fix."""
    given = parse_settings(StreamParameters, settings)
    rate = given.get("sample_rate", StreamParameters.sample_rate)
    require_range("sample_rate", rate, 4000, 48_000)
    close, wide = choose_pairs(room)
    reach = np.abs(_delays(room, candidates(room), close, rate)).max(initial=1e-3)
    steps = given.get("delay_steps", 2 ** int(np.clip(math.log2(127 / reach), 2, 6)))
    lows, highs = _lag_ranges(room, wide, rate)
    sized: dict[str, Any] = {
        "lines": max(len(candidates(room)), 2),
        "delay_steps": steps,
        "close_reach": max(round(reach * steps), 1),
        "wide_reach": int(np.abs([lows, highs]).max(initial=WORD_SAMPLES // 2)),
        "wide_span": (1 << int((highs - lows).max(initial=1)).bit_length()) - 1,
        "frame_samples": WORD_SAMPLES * round(rate / 80 / WORD_SAMPLES),
    }
    return StreamParameters(
        microphones=len(room.microphones), close_pairs=close, wide_pairs=wide, **sized | given
    )


def make_table(room: Room, machine: StreamParameters) -> Table:
    """The table that makes `machine` serve `room`, which need not be the one it was sized for."""
    if len(room.microphones) != machine.microphones:
        raise InputError(
            f"the room has {len(room.microphones)} microphones, and the chip {machine.microphones}"
        )
    points, rate = candidates(room), machine.sample_rate
    delays = np.rint(_delays(room, points, machine.close_pairs, rate) * machine.delay_steps)
    lows, highs = _lag_ranges(room, machine.wide_pairs, rate)
    for name, needed in (
        ("lines", len(points)),
        ("close_reach", np.abs(delays).max(initial=0)),
        ("wide_reach", np.abs([lows, highs]).max(initial=0)),
        ("wide_span", (highs - lows).max(initial=0)),
    ):
        if needed > (held := getattr(machine, name)):
            raise InputError(f"this room needs {name} = {needed:.0f}, but the chip has {held}")
    return Table(
        delays=delays.astype(int) + machine.close_reach,
        lows=lows + machine.wide_reach,
        spans=highs - lows,
        priors=_priors(room, points, machine.wall_prior and not is_compact(room)),
    )


def _delays(room: Room, points: Floats, pairs: Sequence[Pair], rate: float) -> Floats:
    """Samples by which each pair's first microphone hears `points` later: (pairs, points)."""
    first, second = np.array(pairs, int).reshape(-1, 2).T
    arrivals = room.distances(points).T * (rate / room.sound_speed)
    return np.asarray(arrivals[first] - arrivals[second])


def _lag_ranges(room: Room, pairs: Sequence[Pair], rate: float) -> tuple[Ints, Ints]:
    """The least and greatest whole lag of a talker anywhere in each cell, each (pairs, lines)."""
    half, points = room.cell / 2, candidates(room)
    corners = product((-half, half), (-half, half), (-_HEIGHT_DOUBT, _HEIGHT_DOUBT))
    delays = [_delays(room, points + corner, pairs, rate) for corner in [(0, 0, 0), *corners]]
    return np.rint(np.min(delays, axis=0)).astype(int), np.rint(np.max(delays, axis=0)).astype(int)


def _priors(room: Room, points: Floats, walls: bool) -> Ints:
    """A mouth is seldom within `_WALL_BAND` of a wall, but echoes often seem to come from there."""
    most = (1 << PRIOR_BITS) - 1
    clearance = np.minimum(points[:, :2], room.size[:2] - points[:, :2]).min(axis=1)
    graded = np.minimum(clearance / _WALL_BAND * most, most).astype(int)
    return graded if walls else np.full(len(points), most)
