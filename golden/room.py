"""Room geometry: the walls, the microphones and the grid of candidate positions."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations, count, islice
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .errors import InputError, require_range

Point: TypeAlias = tuple[float, float, float]

MAX_MICROPHONES = 16
MAX_CHANNELS = 1024
MAX_PLAYBACK = 4
MAX_CELLS = 65_536
MAX_SIDE = 100.0
#: Metres in each unit that a file may use.
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}


def _point(value: ArrayLike, what: str) -> Point:
    if np.shape(value) != (3,):
        raise InputError(f"{what} must be (x, y, z), not of shape {np.shape(value)}")
    x, y, z = np.asarray(value, float).tolist()
    return x, y, z


@dataclass(frozen=True, kw_only=True)
class Room:
    """A shoebox room. Lengths are in metres; the origin is a floor corner and z is up.

    `channels` gives each microphone's channel in a recording, from 1, and `playback` those that
    hold what the device itself plays. `machine` holds the room file's `[machine.*]` tables:
    parameter settings by family of designs.
    """

    size: Point
    microphones: tuple[Point, ...]
    cell: float = 0.2
    height: float = 1.4
    rt60: float | None = None
    sound_speed: float = 343.0
    channels: tuple[int, ...] | None = None
    playback: tuple[int, ...] = ()
    machine: Mapping[str, Mapping[str, object]] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        # Lists and arrays become tuples, so that rooms compare and hash.
        normal = partial(object.__setattr__, self)
        normal("size", _point(self.size, "size"))
        normal("microphones", tuple(_point(each, "each microphone") for each in self.microphones))
        normal("playback", tuple(map(operator.index, self.playback)))
        if self.playback and self.channels is None:
            others = (channel for channel in count(1) if channel not in self.playback)
            normal("channels", tuple(islice(others, len(self.microphones))))
        if self.channels is not None:
            normal("channels", tuple(map(operator.index, self.channels)))
        for side in self.size:
            require_range("each side of the room, in metres,", side, 0.1, MAX_SIDE)
        require_range("the grid's cell, in metres,", self.cell, 0.01, min(self.size[:2]))
        require_range("the grid's height, in metres,", self.height, 0, self.size[2])
        require_range("sound_speed, in metres a second,", self.sound_speed, 200, 1600)
        if self.rt60 is not None:
            require_range("rt60, in seconds,", self.rt60, 0, 10)
        if (cells := self.shape[0] * self.shape[1]) > MAX_CELLS:
            raise InputError(f"the grid has {cells:,} cells, over {MAX_CELLS:,}; use a larger cell")
        self._check_microphones()
        self._check_playback()

    def _check_microphones(self) -> None:
        count = len(self.microphones)
        require_range("the number of microphones", count, 2, MAX_MICROPHONES)
        for number, position in enumerate(self.microphones, 1):
            self.require_inside(position, f"microphone {number}")
        for (a, first), (b, second) in combinations(enumerate(self.microphones, 1), 2):
            if np.allclose(first, second, rtol=0, atol=1e-4):
                raise InputError(f"microphones {a} and {b} are at the same position")
        if self.channels is not None:
            if len(self.channels) != count:
                raise InputError(f"{count} microphones but {len(self.channels)} channels")
            if min(self.channels) < 1 or len(set(self.channels)) != count:
                raise InputError("channels count from 1, and each microphone needs its own")
            require_range("each channel", max(self.channels), 1, MAX_CHANNELS)

    def _check_playback(self) -> None:
        require_range("the number of playback channels", len(self.playback), 0, MAX_PLAYBACK)
        for channel in self.playback:
            require_range("each playback channel", channel, 1, MAX_CHANNELS)
            if channel in (self.channels or ()):
                raise InputError(f"channel {channel} cannot be both a microphone and playback")

    def require_inside(self, position: ArrayLike, what: str) -> None:
        """Refuse a `position` (x, y, z) outside the walls; `what` names it in the message."""
        point = np.asarray(position, float)
        if not np.all((point >= 0) & (point <= self.size)):
            where = ", ".join(f"{value:g}" for value in point)
            size = " x ".join(f"{side:g}" for side in self.size)
            raise InputError(f"{what} at ({where}) is outside the {size} m room")

    def place(self, position: ArrayLike, what: str = "the talker") -> Floats:
        """A position inside the room, shape (3,), from (x, y, z) or (x, y) at the grid's height."""
        point = np.asarray(position, float)
        if point.shape not in ((2,), (3,)):
            raise InputError(f"{what} needs a position x,y or x,y,z")
        point = np.append(point, self.height)[:3]
        self.require_inside(point, what)
        return point

    @property
    def shape(self) -> tuple[int, int]:
        """The number of whole cells along x and along y."""
        along_x, along_y = (int(side / self.cell + 1e-6) for side in self.size[:2])
        return along_x, along_y

    @cached_property
    def cells(self) -> Floats:
        """The cell centres, shape (cells, 3). Cell (i, j) is row `i * shape[1] + j`."""
        x, y = (np.indices(self.shape).reshape(2, -1) + 0.5) * self.cell
        return np.stack([x, y, np.full_like(x, self.height)], axis=1)

    @cached_property
    def centre(self) -> Floats:
        """The centre of the array, shape (3,)."""
        return np.asarray(np.mean(self.microphones, axis=0))

    def distances(self, points: ArrayLike) -> Floats:
        """From each of `points` (..., 3) to each microphone: shape (..., microphones)."""
        offsets = np.asarray(points, float)[..., None, :] - self.microphones
        return np.asarray(np.linalg.norm(offsets, axis=-1))

    def azimuths(self, points: ArrayLike) -> Floats:
        """Degrees from +x of `points` (..., 2), seen from the array's centre."""
        offsets = np.asarray(points) - self.centre[:2]
        return np.asarray(np.degrees(np.arctan2(offsets[..., 1], offsets[..., 0])) % 360)


#: Frisch et al., Fig. 2: a pair 20 cm wide in the middle of each of two adjacent walls.
PAPER_ROOM = Room(
    size=(6.4, 6.4, 3.0),
    microphones=((3.1, 0.02, 1.4), (3.3, 0.02, 1.4), (0.02, 3.1, 1.4), (0.02, 3.3, 1.4)),
)
