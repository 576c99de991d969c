"""From a room to a chip: which microphones to compare, and what each line expects of them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import combinations, product
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError, require_range
from ..results import BLOCK_SECONDS
from ..room import Room
from ..settings import parse_settings
from .parameters import PRIOR_BITS, USUAL_PRIOR, WORD_SAMPLES, Pair, StreamParameters

#: An array narrower than this, in metres, gives directions and not positions.
COMPACT = 0.35
#: Beyond this, in metres, a pair's delay changes too much across a cell to be one number.
CLOSE = 0.45
#: A narrower pair cannot tell two talkers apart, so it is used only where no pair is wide.
NARROW = 0.08
DIRECTION_RANGE = 2.0

_AZIMUTHS = np.radians(np.arange(0, 360, 3))
_ELEVATIONS = np.radians([0, 15, 30, 45, 60])
_FRAME_SECONDS = 0.0125
_HEIGHT_DOUBT = 0.05
# A peak is about a lag wide, so a cell's lags can stop this short of its edge, in metres.
_CELL_RIM = 0.02
# Metres from the nearest wall, and the weight of a line there.
_WALL_WEIGHTS = ((0.1, 0.5), (0.55, 1.0))
_BLUR_SECONDS = 30e-6
_ALIKE_POWER = 0.06
_SAMPLED_LINES = 1024
# Every direction fits fairly well when the microphones are this close.
_FOR_DIRECTIONS = {
    "chance": 0.35,
    "noise_fit": 0.55,
    "margin": 0.025,
    "least_score": 0.14,
    "lively_score": 0,
}
# The counts are then all the evidence, so keep more of them; every line collects some by chance.
_FOR_WIDE_PAIRS_ALONE = {
    "whitening": 16,
    "onset": 12,
    "clip": 0.8,
    "trust": 0,
    "claim_shift": 16,
    "count_shift": 3,
    "lively_score": 0,
}


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        """In full, where NumPy would elide: generated Verilog is cached by it."""
        return f"Table({', '.join(repr(getattr(self, f.name).tolist()) for f in fields(self))})"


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


def choose_pairs(
    room: Room, most_close: int, most_wide: int | None
) -> tuple[tuple[Pair, ...], tuple[Pair, ...]]:
    """The close pairs and the wide pairs that say most about where a talker is.

    Two close pairs place a talker, so by default they get few wide pairs to help them.
    """
    apart, count = room.distances(room.microphones), len(room.microphones)
    every = list(combinations(range(count), 2))
    wide = [pair for pair in every if apart[pair] > CLOSE]
    close = [pair for pair in every if (NARROW if wide else 0) <= apart[pair] <= CLOSE]
    close = _most_telling(room, close, most_close)
    if most_wide is None:
        most_wide = max(count - 2, 1) if len(close) >= 2 else StreamParameters.most_wide_pairs
    return tuple(close), tuple(_most_telling(room, wide, most_wide))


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
    uses = np.zeros(len(room.microphones))
    chosen: list[int] = []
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
    for field in fields(StreamParameters):
        if field.name in given and field.metadata["range"][0] is not None:
            require_range(field.name, given[field.name], *field.metadata["range"])
    rate = given.get("sample_rate", StreamParameters.sample_rate)
    size = given.get("frame_samples", WORD_SAMPLES * round(rate * _FRAME_SECONDS / WORD_SAMPLES))
    most_close = given.get("most_close_pairs", StreamParameters.most_close_pairs)
    close, wide = choose_pairs(room, most_close, given.get("most_wide_pairs"))
    reach = np.abs(_delays(room, candidates(room), close, rate)).max(initial=1e-3)
    steps = given.get("delay_steps", 2 ** int(np.clip(math.log2(127 / reach), 2, 6)))
    lows, highs = _lag_ranges(room, wide, rate)
    sized: dict[str, Any] = {
        "lines": max(len(candidates(room)), 2),
        "delay_steps": steps,
        "close_reach": max(round(reach * steps), 1),
        "wide_reach": int(np.abs([lows, highs]).max(initial=WORD_SAMPLES // 2)),
        "wide_span": (1 << int((highs - lows).max(initial=1)).bit_length()) - 1,
        "frame_samples": size,
        "frames": round(BLOCK_SECONDS * rate / size),
    }
    if not close:
        # The fewer the pairs, the more easily their echoes line up into a talker.
        sized |= _FOR_WIDE_PAIRS_ALONE | {
            "least_score": round(0.46 + 0.19 / max(len(wide), 1) ** 0.5, 2)
        }
    elif is_compact(room):
        sized |= _FOR_DIRECTIONS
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
        priors=_priors(room, machine),
    )


def _delays(room: Room, points: Floats, pairs: Sequence[Pair], rate: float) -> Floats:
    """Samples by which each pair's first microphone hears `points` later: (pairs, points)."""
    first, second = np.array(pairs, int).reshape(-1, 2).T
    arrivals = room.distances(points).T * (rate / room.sound_speed)
    return np.asarray(arrivals[first] - arrivals[second])


def _lag_ranges(room: Room, pairs: Sequence[Pair], rate: float) -> tuple[Ints, Ints]:
    """The least and greatest whole lag of a talker anywhere in each cell, each (pairs, lines)."""
    half, points = max(room.cell / 2 - _CELL_RIM, 0), candidates(room)
    corners = product((-half, half), (-half, half), (-_HEIGHT_DOUBT, _HEIGHT_DOUBT))
    delays = [_delays(room, points + corner, pairs, rate) for corner in [(0, 0, 0), *corners]]
    return np.rint(np.min(delays, axis=0)).astype(int), np.rint(np.max(delays, axis=0)).astype(int)


def _priors(room: Room, machine: StreamParameters) -> Ints:
    """Favour the lines that are likely to be near a talker, when the evidence is blurred.

    Those are clear of the walls, where a mouth seldom is, and have many neighbours that sound
    much the same.
    """
    points, base = candidates(room), 1 << PRIOR_BITS
    weights = np.ones(len(points))
    if machine.prior and not is_compact(room):
        clearance = np.minimum(points[:, :2], room.size[:2] - points[:, :2]).min(axis=1)
        weights *= np.interp(clearance, *_WALL_WEIGHTS)
        if machine.close_pairs:
            alike = _alike(_delays(room, points, machine.close_pairs, 1 / _BLUR_SECONDS).T)
            weights *= (alike / np.median(alike)) ** _ALIKE_POWER
    return np.asarray(np.rint(weights * USUAL_PRIOR).clip(base, 2 * base - 1) - base, int)


def _alike(delays: Floats) -> Floats:
    """How many lines lie within a unit or so of each row of `delays` (lines, pairs)."""
    # 1 − |a − b|² / 4, as one product.
    ones, squares = np.ones((len(delays), 1)), (delays**2).sum(axis=1, keepdims=True) / 4
    others = np.hstack([delays / 2, ones, -squares])[:: -(-len(delays) // _SAMPLED_LINES)].T
    batches = np.array_split(np.hstack([delays, 1 - squares, ones]), -(-len(delays) // 16))
    counts = [np.maximum(rows @ others, 0).sum(axis=1) for rows in batches]
    return np.asarray(np.maximum(np.concatenate(counts), 1))
