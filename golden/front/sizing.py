"""Fits a front end to a room, and says what each of its lines expects to hear."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Ints
from ..results import BLOCK_SECONDS
from ..room import Room
from .lines import arrivals, candidates, differences, spans
from .parameters import TICK, FrontParameters, Pair, leaders

_FRAME_SECONDS = 0.0125
_SEGMENT_SECONDS = 0.0625
_MOST_STEPS = 127
#: A sample has 4 to 16 delay steps. Finer ones double the chip, and gain a tenth of a degree.
_STEP_OCTAVES = 2, 4


@dataclass(frozen=True, eq=False)
class Delays:
    """When each line's sound comes, as the chip holds it.

    `times` (microphones, lines) has, for a leader, its whole samples after microphone 0 and, for
    any other microphone, its `steps` after its leader. A wide pair may be `spans` (lines,) off.
    """

    times: Ints
    spans: Ints
    leaders: tuple[int, ...]
    steps: int

    @classmethod
    def of(
        cls, room: Room, close: tuple[Pair, ...], wide: tuple[Pair, ...], rate: float, steps: int
    ) -> Delays:
        heard = arrivals(room, candidates(room), rate)
        firsts = leaders(len(heard), close)
        times = [
            heard[mic] - heard[0] if first == mic else (heard[mic] - heard[first]) * steps
            for mic, first in enumerate(firsts)
        ]
        return cls(np.rint(times).astype(int), spans(room, wide, rate), firsts, steps)

    def close(self, pairs: tuple[Pair, ...]) -> Ints:
        """Each pair's delay in steps, shape (pairs, lines)."""
        steps = [
            self.times[first] * self.steps + self.times[mic] * (mic != first)
            for mic, first in enumerate(self.leaders)
        ]
        return differences(np.array(steps), pairs).astype(int)

    def wide(self, pairs: tuple[Pair, ...]) -> Ints:
        """The same in whole lags."""
        return np.asarray((self.close(pairs) + self.steps // 2) // self.steps)


def sized(
    room: Room, close: tuple[Pair, ...], wide: tuple[Pair, ...], given: Mapping[str, Any]
) -> tuple[dict[str, Any], Delays]:
    """The fields of the smallest front end that serves `room`, but for those that are `given`."""
    rate = given.get("sample_rate", FrontParameters.sample_rate)
    size = given.get("frame_samples", TICK * round(rate * _FRAME_SECONDS / TICK))
    segment_frames = max(round(_SEGMENT_SECONDS * rate / size), 1)
    segments = round(given.get("block_seconds", BLOCK_SECONDS) / _SEGMENT_SECONDS)
    reach = np.abs(differences(arrivals(room, candidates(room), rate), close)).max(initial=1e-3)
    steps = given.get(
        "delay_steps", 2 ** int(np.clip(math.log2(_MOST_STEPS / reach), *_STEP_OCTAVES))
    )
    delays = Delays.of(room, close, wide, rate, steps)
    fields = {
        "microphones": len(room.microphones),
        "close_pairs": close,
        "wide_pairs": wide,
        "frames": segments * segment_frames,
        "segments": segments,
        "frame_samples": size,
        "delay_steps": steps,
    }
    rounded = {"block_seconds": segments * _SEGMENT_SECONDS}
    return at_least(fields | dict(given) | rounded, reaches(delays, close, wide)), delays


def at_least(fields: Mapping[str, Any], needs: Mapping[str, int]) -> dict[str, Any]:
    """`fields`, with each limit in `needs` raised to what is needed."""
    return {**fields, **{name: max(fields.get(name, 0), need) for name, need in needs.items()}}


def reaches(delays: Delays, close: tuple[Pair, ...], wide: tuple[Pair, ...]) -> dict[str, int]:
    """The least `close_reach` and `wide_reach` that cover every line."""
    lags = np.vstack(
        [np.abs(delays.wide(wide)) + delays.spans, np.abs(delays.times[[*{*delays.leaders}]])]
    )
    return {
        "close_reach": int(np.abs(delays.close(close)).max(initial=1)),
        "wide_reach": int(lags.max(initial=1)),
    }
