"""The wrappers that `rtl` and `synth` can put round the stream chip."""

from __future__ import annotations

from dataclasses import asdict

from stochloc.designs.base import Design
from stochloc.designs.board import PROBE_IS_BARE
from stochloc.designs.stream import StreamDesign
from stochloc.golden.errors import InputError, require_known
from stochloc.tracking.parameters import fitted
from stochloc.tracking.track import CLEAR_SNR

WRAPPERS = ("axi-lite", "i2s", "pdm")


def talker_rule() -> dict[str, float]:
    """The tracker's constants, from which the C driver's rule is made."""
    return asdict(fitted()) | {"clear_snr": CLEAR_SNR}


def require_wrapper(design: Design | None, wrapper: str | None, clock_hz: float | None) -> None:
    """Refuse a wrapper or a clock that does not go with the rest. A bare matrix has no `design`."""
    if clock_hz is not None and wrapper in (None, "axi-lite"):
        raise InputError(
            "only a wrapper for microphones takes a clock; the setting clock_hz sizes the core"
        )
    if wrapper is not None:
        require_known(wrapper, WRAPPERS, "wrapper")
        if not isinstance(design, StreamDesign):
            raise InputError(f"the {wrapper} wrapper is for the stream chip, and not for a matrix")
        if design.machine.probe:
            raise InputError(PROBE_IS_BARE)
