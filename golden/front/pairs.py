"""Which microphones to compare."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..room import Room
from .lines import candidates
from .parameters import Pair

#: Beyond this, in metres, a pair's delay changes too much across a cell to be one number.
CLOSE = 0.45
#: A narrower pair cannot tell two talkers apart, so it is used only where no pair is wide.
NARROW = 0.08


def choose_pairs(
    room: Room, most_close: int, most_wide: int | None, most: int
) -> tuple[tuple[Pair, ...], tuple[Pair, ...]]:
    """The close pairs and the wide pairs that say most about where a talker is.

    Without `most_wide`, wide pairs bring the number of all pairs up to `most`.
    """
    apart = room.distances(room.microphones)
    every = list(combinations(range(len(apart)), 2))
    wide = [pair for pair in every if apart[pair] > CLOSE]
    close = [pair for pair in every if (NARROW if wide else 0) <= apart[pair] <= CLOSE]
    close = most_telling(room, close, most_close)
    most_wide = max(most - len(close), 0) if most_wide is None else most_wide
    return tuple(close), tuple(most_telling(room, wide, most_wide))


def most_telling(room: Room, pairs: Sequence[Pair], limit: int) -> list[Pair]:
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
