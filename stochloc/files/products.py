"""The microphone arrays that can be named. docs/rooms.md gives the source of each one's figures."""

from __future__ import annotations

import math
from dataclasses import dataclass

from stochloc.golden.errors import require_known
from stochloc.golden.room import Point, Room

#: The room that stands in where none is given. A level array lies on a table in its middle.
STAND_IN_SIZE = (6.0, 6.0, 3.0)


@dataclass(frozen=True)
class Product:
    """`microphones` are in millimetres from the array's centre, in the order of their channels."""

    microphones: tuple[Point, ...]
    first_channel: int = 1
    playback: tuple[int, ...] = ()

    @property
    def stand_in_origin(self) -> Point:
        """A line has its back to the wall, since it cannot tell behind from in front."""
        line = not any(y for _, y, _ in self.microphones)
        return (3.0, 0.02, 1.2) if line else (3.0, 3.0, 0.8)


@dataclass(frozen=True, kw_only=True)
class ProductRoom(Room):
    """A room with a named array, whose recordings may have lost their other channels.

    Unless `measured`, the room only stands in, so that places mean nothing and directions do.
    """

    measured: bool = True


def is_measured(room: Room) -> bool:
    return not isinstance(room, ProductRoom) or room.measured


def _ring(count: int, radius: float, first: float, *, clockwise: bool = False) -> tuple[Point, ...]:
    """The `first` microphone lies at that azimuth, in degrees."""
    step = (-1 if clockwise else 1) * math.tau / count
    angles = (math.radians(first) + number * step for number in range(count))
    return tuple((radius * math.cos(angle), radius * math.sin(angle), 0) for angle in angles)


def _line(*xs: float) -> tuple[Point, ...]:
    return tuple((x, 0, 0) for x in xs)


_CENTRE = ((0, 0, 0),)
_ROWS = (-63, -21, 21, 63)
PRODUCTS = {
    "ami": Product(_ring(8, 100, 0)),
    "azure-kinect": Product(_CENTRE + _ring(6, 40, 0, clockwise=True)),
    "kinect": Product(_line(113, -36, -76, -113)),
    "playstation-eye": Product(_line(30, -10, 10, -30)),
    "respeaker-2": Product(_line(-29, 29)),
    "respeaker-4": Product(_ring(4, 40.5, 180, clockwise=True)),
    "respeaker-6": Product(_ring(6, 46.3, 120), playback=(7, 8)),
    "respeaker-linear": Product(_line(-75, -25, 25, 75), playback=(7, 8)),
    "respeaker-usb": Product(_ring(4, 32, 45), first_channel=2, playback=(6,)),
    "respeaker-xvf3800": Product(_ring(4, 33 * math.sqrt(2), -45), first_channel=3),
    "uma-8": Product(_CENTRE + _ring(6, 43, 90, clockwise=True)),
    "uma-16": Product(
        tuple((x, y, 0) for y in _ROWS for x in (-21, -63))
        + tuple((x, y, 0) for y in reversed(_ROWS) for x in (63, 21))
    ),
}


def product(name: str) -> Product:
    key = "-".join(name.lower().replace("_", " ").split())
    require_known(key, PRODUCTS, "array")
    return PRODUCTS[key]
