"""What is reported about a talker."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Mirror:
    """The other place that would sound the same to the array."""

    x: float | None
    y: float | None
    azimuth: float


@dataclass(frozen=True, kw_only=True)
class Talker:
    """One talker in one block. `azimuth` is in degrees from +x, seen from the array's centre.

    About two times in three, the talker is within `sigma` metres and `azimuth_sigma` degrees.
    `x`, `y` and `sigma` are None where the array gives only the direction. `elevation`, in degrees
    above the array's centre, is None where the array cannot tell it. `existence` is the chance
    that this id is a person, and no echo or accident. `speech` is the chance that it is a voice;
    None where its sound has not been judged.
    """

    id: int
    x: float | None
    y: float | None
    z: float
    score: float
    sigma: float | None
    azimuth: float
    azimuth_sigma: float
    existence: float | None = None
    speech: float | None = None
    elevation: float | None = None
    mirror: Mirror | None = None

    def as_json(self) -> dict[str, Any]:
        def rounded(record: Talker | Mirror) -> dict[str, Any]:
            return {
                key: round(value, 3) if isinstance(value, float) else value
                for key, value in vars(record).items()
                if key not in ("speech", "elevation", "mirror") or value is not None
            }

        return rounded(self) | ({"mirror": rounded(self.mirror)} if self.mirror else {})

    def describe(self) -> str:
        """One line for a terminal."""
        if self.sigma is None:
            other = f", or its mirror {self.mirror.azimuth:.0f}°" if self.mirror else ""
            up = "" if self.elevation is None else f", elevation {self.elevation:.0f}°"
            where = f"{self.azimuth:.0f}° ± {self.azimuth_sigma:.0f}°{other}{up}, range unknown"
        else:
            mirror = self.mirror
            other = f", or its mirror ({mirror.x:.2f}, {mirror.y:.2f})" if mirror else ""
            where = f"({self.x:.2f}, {self.y:.2f}) ± {self.sigma:.2f} m{other}"
        return f"talker {self.id} at {where}"
