"""The one object that sizes the matrix's model, RTL and reports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..errors import InputError, require_known, require_range
from ..results import BLOCK_SECONDS
from ..room import MAX_CELLS, Room
from ..settings import check_ranges, parse_settings, setting
from ..sources import SOURCES

MAX_COLUMNS = 4096
MAX_OP_BLOCKS = 1 << 23

#: The paper as written: every improvement off. docs/matrix.md lists what it leaves open.
PAPER: Mapping[str, Any] = {
    "sample_bits": 8,
    "delay_steps": 1,
    "remove_dc": False,
    "pre_emphasis": 0.0,
    "sigma": 0.2,
    "floor_gate": 0.0,
    "cycles": 1024,
    "early_end": False,
    "weighted_votes": False,
    "peak_radius": 0.0,
    "threshold": 0.3,
}
#: The settings that the chip knows nothing of.
HOST = (
    *("sample_rate", "frame_samples", "sample_bits", "delay_steps", "remove_dc"),
    *("pre_emphasis", "sigma", "sharpness", "floor_gate", "peak_radius", "threshold"),
)


@dataclass(frozen=True, kw_only=True)
class MatrixParameters:
    """A matrix of `lines` × `columns` OP blocks. docs/matrix.md describes each setting."""

    lines: int = 1024
    columns: int = 90

    # The host: from samples to evidences.
    sample_rate: int = setting(8000, 1000, 48_000)
    frame_samples: int = setting(30, 1, MAX_COLUMNS)
    sample_bits: int = setting(24, 2, 24)
    delay_steps: int = setting(4, 1, 64)
    remove_dc: bool = setting(True)
    pre_emphasis: float = setting(0.95, 0, 1)
    sigma: float = setting(0.0, 0, 10)
    sharpness: float = setting(5.0, 0.01, 1000)
    floor_gate: float = setting(2.0, 0, 1000)

    # The chip.
    frames: int = setting(50, 1, 1 << 20)
    evidence_bits: int = setting(8, 2, 16)
    cycles: int = setting(32, 1, 1 << 16)
    early_end: bool = setting(True)
    first_check: int = setting(8, 1, 1 << 16)
    clear_count: int = setting(8, 1, 1 << 16)
    weighted_votes: bool = setting(True)
    source: str = setting("lfsr")
    seed: int = setting(0, 0, 1 << 32)

    # The host again: from the fused map to talkers.
    peak_radius: float = setting(0.5, 0, 100)
    threshold: float = setting(0.05, 0, 1)

    def __post_init__(self) -> None:
        check_ranges(self)
        require_known(self.source, SOURCES, "random source")
        require_range("the number of lines", self.lines, 1, MAX_CELLS)
        require_range("the number of columns", self.columns, 1, MAX_COLUMNS)
        if self.lines * self.columns > MAX_OP_BLOCKS:
            raise InputError(
                f"{self.lines:,} lines of {self.columns:,} columns is over the limit of "
                f"{MAX_OP_BLOCKS:,} OP blocks"
            )

    @classmethod
    def for_room(cls, room: Room, settings: Mapping[str, object] | None = None) -> MatrixParameters:
        """A line for each cell, and N(I − 1) columns."""
        given = parse_settings(cls, settings or {})
        samples = given.get("frame_samples", cls.frame_samples)
        require_range("frame_samples", samples, 1, MAX_COLUMNS)
        machine = cls(lines=len(room.cells), columns=samples * (len(room.microphones) - 1), **given)
        if machine.frames * samples > machine.block_samples:
            raise InputError(
                f"{machine.frames} frames of {samples} samples do not fit in a block of "
                f"{machine.block_samples} samples"
            )
        return machine

    @property
    def chip(self) -> MatrixParameters:
        """The same with the host's settings at their defaults: equal chips compare equal."""
        return replace(self, **{name: getattr(MatrixParameters, name) for name in HOST})

    @property
    def block_samples(self) -> int:
        return round(BLOCK_SECONDS * self.sample_rate)

    @property
    def checks(self) -> tuple[int, ...]:
        """The run lengths after which a frame may end: `cycles`, and its halvings if `early_end`.

        Each is half the next, so a count is scaled to the full length by a shift.
        """
        checks = [self.cycles]
        while self.early_end and checks[0] % 2 == 0 and checks[0] // 2 >= self.first_check:
            checks.insert(0, checks[0] // 2)
        return tuple(checks)

    @property
    def full_weight(self) -> int:
        """The weight of a vote for a line that fired on every cycle."""
        return self.cycles if self.weighted_votes else 1

    @property
    def count_bits(self) -> int:
        """The width of a line counter, which therefore cannot wrap."""
        return self.cycles.bit_length()

    @property
    def full_total(self) -> int:
        """The most that a fusion counter can reach in a block."""
        return self.frames * self.full_weight
