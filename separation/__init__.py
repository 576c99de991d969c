"""Position-guided speech separation. Each method is a file, and all take the same call."""

from __future__ import annotations

import dataclasses
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol

from stochloc.golden.errors import InputError, require_known

if TYPE_CHECKING:
    from stochloc.golden.arrays import Floats
    from stochloc.golden.room import Room

    from .activity import Spans

METHODS = ("guided", "messl", "khan")
DEFAULT_METHOD = "guided"
#: Mandel's Θ00 and ΘΩΩ.
FORMS = ("00", "omega")
#: In which iterations Khan's covariance term is used.
COVARIANCE_USES = ("once", "from-second", "always")


class Separated(NamedTuple):
    """Each voice as microphone 1 hears it, shape (talkers, samples), and when it speaks."""

    voices: Floats
    spans: Spans


class Method(Protocol):
    @property
    def piece_seconds(self) -> float:
        """The most that it should be given at once."""

    @property
    def sorts_sources(self) -> bool:
        """Whether a source costs the others nothing while silent, so that any may be tried."""

    def __call__(
        self, audio: Floats, rate: float, room: Room, positions: Floats, echo: Floats | None = None
    ) -> Separated:
        """Separate `audio` (microphones, samples), given the talkers' `positions` (talkers, 3).

        For talkers who move the shape is (moments, talkers, 3), evenly from start to end.
        `echo` is any playback that was cancelled from microphone 1, and whose rest is no speech.
        """


def make_method(name: str, **options: object) -> Method:
    """The method called `name`. An option that is None keeps its default."""
    require_known(name, METHODS, "method")
    kind = getattr(import_module(f"{__name__}.{name}"), name.title())
    given = {key: value for key, value in options.items() if value is not None}
    if foreign := given.keys() - {field.name for field in dataclasses.fields(kind)}:
        raise InputError(f"the method {name} has no option {min(foreign)!r}")
    method: Method = kind(**given)
    return method
