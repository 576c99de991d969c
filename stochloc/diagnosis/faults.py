"""What can be wrong with a recording's wiring or its sound, and how that is said."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence
from typing import Self, TypeAlias

from stochloc.golden.room import Room


class FaultKind(enum.StrEnum):
    """The values are those of `kind` in the JSON."""

    DEAD = enum.auto()
    HISSING = enum.auto()
    CRACKLING = enum.auto()
    LOUD = enum.auto()
    GARBLED = enum.auto()
    DUPLICATED = enum.auto()
    INVERTED = enum.auto()
    SWAPPED = enum.auto()
    LATE = enum.auto()
    SLIPPED = enum.auto()
    SPACING = enum.auto()
    NO_PLACE = enum.auto()
    TOO_FEW = enum.auto()
    LEFT_OUT = enum.auto()
    LOSSY = enum.auto()
    CLIPPED = enum.auto()
    DROPPED = enum.auto()


class Verdict(enum.IntEnum):
    SOUND = 0
    DOUBTFUL = 1
    FAULT = 2


#: The faults of single microphones, which are counted from 0.
Troubles: TypeAlias = dict[int, FaultKind]

_OF_ONE = {
    FaultKind.DEAD: "is dead",
    FaultKind.HISSING: "hisses",
    FaultKind.CRACKLING: "crackles",
    FaultKind.LOUD: "is far louder than the others",
    FaultKind.GARBLED: (
        "sends noise: its bits are late, its data line is loose, or it is overloaded"
    ),
    FaultKind.INVERTED: "is inverted",
}


class Fault(str):
    """A sentence that says what is wrong, with its `kind` and the `channels` that it names.

    Channels are the recording's, from 1. Any "{}" in the `sentence` stands for them.
    """

    kind: FaultKind
    channels: tuple[int, ...]

    def __new__(cls, kind: FaultKind, sentence: str, channels: Iterable[int] = ()) -> Self:
        channels = tuple(channels)
        fault = super().__new__(cls, sentence.format(named(channels)) if channels else sentence)
        fault.kind, fault.channels = kind, channels
        return fault

    def __getnewargs__(self) -> tuple[FaultKind, str]:  # type: ignore[override]
        return self.kind, str(self)

    @classmethod
    def of_one(cls, kind: FaultKind, channel: int, *, called: str = "channel") -> Self:
        return cls(kind, f"{called} {channel} {_OF_ONE[kind]}", [channel])

    def as_json(self) -> dict[str, object]:
        return {"kind": self.kind, "channels": self.channels}


def channels_of(room: Room, microphones: Iterable[int]) -> tuple[int, ...]:
    """The recording's channels, from 1, of `microphones` that are counted from 0."""
    return tuple(room.channels[mic] if room.channels else mic + 1 for mic in microphones)


def faults_of(room: Room, troubles: Troubles) -> list[Fault]:
    return [Fault.of_one(troubles[mic], *channels_of(room, [mic])) for mic in sorted(troubles)]


def named(channels: Sequence[int]) -> str:
    *most, last = map(str, channels)
    return f"channels {', '.join(most)} and {last}" if most else f"channel {last}"
