"""The one object that sizes the matrix's model, RTL and reports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from ..errors import InputError, require_known, require_range
from ..results import BLOCK_SECONDS, BLOCK_SECONDS_RANGE
from ..room import MAX_CELLS
from ..settings import check_ranges, setting
from ..sources import SOURCES
from .op_blocks import op_logic
from .sharing import Sharing

MAX_COLUMNS = 4096
MAX_OP_BLOCKS = 1 << 23
ARITHMETICS = ("stochastic", "log")
TIES = ("fair", "lowest")

#: The paper's machine, with none of our improvements. docs/matrix.md lists what it leaves open.
PAPER: Mapping[str, Any] = {"weighted_votes": False, "ties": "lowest"}
#: The settings of the host of `paper` alone, of `matrix` alone, and of either.
PAPER_HOST = ("sample_bits", "sigma", "peak_radius", "threshold")
PAIR_HOST = ("evidence_model",)
HOST: tuple[str, ...] = (
    "block_seconds",
    "sample_rate",
    "frame_samples",
    "delay_steps",
    "sharpness",
)
HOST += PAPER_HOST + PAIR_HOST
#: The faults that only the model can have.
FLIPS = ("stream_flips", "level_flips")


class Batch(NamedTuple):
    """Neighbouring `rows` of one `factor`, which are loaded and worked together."""

    factor: int
    rows: range


@dataclass(frozen=True, kw_only=True)
class MatrixParameters:
    """A matrix of `lines` × `columns` OP blocks. docs/matrix.md describes each setting.

    With no `sharing`, it has one factor, in which each line has a row to itself. With
    `worth_bits`, the host also says what each frame's vote is worth, and whether it is quiet.
    """

    RETIRED: ClassVar = ("remove_dc", "pre_emphasis", "floor_gate")

    lines: int = 1024
    columns: int = 90
    sharing: Sharing | None = None
    worth_bits: int = 0

    # The host: from samples to evidences.
    block_seconds: float = setting(BLOCK_SECONDS, *BLOCK_SECONDS_RANGE)
    sample_rate: int = setting(8000, 1000, 48_000)
    frame_samples: int = setting(30, 1, MAX_COLUMNS)
    delay_steps: int = setting(16, 1, 64)
    sharpness: float = setting(3.0, 0.01, 1000)
    evidence_model: str = setting("residual")
    sample_bits: int = setting(8, 2, 24)
    sigma: float = setting(0.1, 0, 10)
    peak_radius: float = setting(0.5, 0, 100)
    threshold: float = setting(0.2, 0, 1)

    # The chip: what it computes.
    frames: int = setting(100, 1, 1 << 20)
    arithmetic: str = setting("stochastic")
    evidence_bits: int = setting(8, 2, 16)
    log_octaves: int = setting(16, 1, 256)
    op_block: str = setting("comparator")
    cycles: int = setting(1024, 1, 1 << 16)
    early_end: bool = setting(False)
    first_check: int = setting(8, 1, 1 << 16)
    clear_count: int = setting(8, 1, 1 << 16)
    weighted_votes: bool = setting(True)
    ties: str = setting("fair")
    source: str = setting("lfsr")
    sources: int = setting(0, 0, MAX_COLUMNS)
    seed: int = setting(0, 0, 1 << 32)

    # The chip: how much of that it does at once.
    lanes: int = setting(0, 0, MAX_CELLS)
    row_lanes: int = setting(10, 1, MAX_CELLS)

    stream_flips: float = setting(0.0, 0, 1)
    level_flips: float = setting(0.0, 0, 1)

    def __post_init__(self) -> None:
        check_ranges(self)
        op_logic(self.op_block)
        require_known(self.source, SOURCES, "random source")
        require_known(self.arithmetic, ARITHMETICS, "arithmetic")
        require_known(self.ties, TIES, "rule for ties")
        require_range("the number of lines", self.lines, 1, MAX_CELLS)
        require_range("the number of columns", self.columns, 1, MAX_COLUMNS)
        if self.lines * self.columns > MAX_OP_BLOCKS:
            raise InputError(
                f"{self.lines:,} lines of {self.columns:,} columns is over the limit of "
                f"{MAX_OP_BLOCKS:,} OP blocks"
            )

    @property
    def chip(self) -> MatrixParameters:
        """The same with no host and no faults: equal chips compare equal."""
        return replace(self, **{name: getattr(MatrixParameters, name) for name in HOST + FLIPS})

    @property
    def idle_settings(self) -> dict[str, str]:
        """The chip's settings that have no effect, each with the cause."""
        of_streams = ("op_block", "source", "sources", "early_end", "first_check", "clear_count")
        causes = (
            (not self.early_end, ("first_check", "clear_count"), "without early_end"),
            (self.is_log, of_streams, "with arithmetic = log"),
            (self.is_log and self.ties == "lowest", ("seed",), "with nothing left to chance"),
            (
                self.is_log and not self.weighted_votes,
                ("cycles",),
                "with logarithms and no weights",
            ),
            (not self.is_log, ("log_octaves",), "with arithmetic = stochastic"),
            (not self.sharing, ("row_lanes",), "where lines share no rows"),
        )
        return {name: cause for holds, names, cause in causes if holds for name in names}

    def require_no_flips(self) -> None:
        for name in FLIPS:
            if getattr(self, name):
                raise InputError(f"{name} is for --on model and for sweep; nothing else flips bits")

    @property
    def is_log(self) -> bool:
        return self.arithmetic == "log"

    # Rows, and how they and the lines are folded.

    @property
    def factor_rows(self) -> tuple[range, ...]:
        """Each factor's rows, among those of a whole frame."""
        return self.sharing.factor_rows if self.sharing else (range(self.lines),)

    @property
    def rows(self) -> int:
        return self.factor_rows[-1].stop

    @property
    def factor_columns(self) -> int:
        """N: the evidences in a row."""
        return self.columns // len(self.factor_rows)

    @property
    def line_lanes(self) -> int:
        """The lines worked at once: all, or else the highest power of 2 within `lanes`."""
        return 1 << self.lanes.bit_length() - 1 if 0 < self.lanes < self.lines else self.lines

    @property
    def line_batches(self) -> list[range]:
        return _cut(range(self.lines), self.line_lanes)

    @property
    def op_lanes(self) -> int:
        """The rows of OP blocks that are built."""
        if not self.sharing:
            return self.line_lanes
        return min(self.row_lanes, max(map(len, self.factor_rows)))

    @property
    def row_batches(self) -> list[Batch]:
        """In the order of loading."""
        cuts = (_cut(rows, self.op_lanes) for rows in self.factor_rows)
        return [Batch(factor, rows) for factor, cut in enumerate(cuts) for rows in cut]

    @property
    def transfer_columns(self) -> int:
        """The columns that are loaded in one cycle."""
        return self.factor_columns if self.sharing else 1

    @property
    def source_count(self) -> int:
        return min(self.sources or self.columns, self.columns)

    # Streams and counts.

    @property
    def full_count(self) -> int:
        """The count of a line whose evidences are all 1."""
        return self.columns * ((1 << self.evidence_bits) - 1) if self.is_log else self.cycles

    @property
    def count_bits(self) -> int:
        """The width of a line counter, which therefore cannot wrap."""
        return self.full_count.bit_length()

    @property
    def stream_bits(self) -> int:
        """The longest stream: of random bits, or of a sum's binary digits."""
        return self.count_bits if self.is_log else self.cycles

    @property
    def checks(self) -> tuple[int, ...]:
        """The lengths after which a frame may end: the longest, and its halvings if `early_end`.

        Each is half the next, so a count is scaled to the full length by a shift.
        """
        checks, early = [self.stream_bits], self.early_end and not self.is_log
        while early and checks[0] % 2 == 0 and checks[0] // 2 >= self.first_check:
            checks.insert(0, checks[0] // 2)
        return tuple(checks)

    @property
    def full_worth(self) -> int:
        return (1 << self.worth_bits) - 1 or 1

    @property
    def full_weight(self) -> int:
        """The weight of a vote for a line whose evidences are all 1, in the worthiest frame."""
        return (self.cycles if self.weighted_votes else 1) * self.full_worth

    @property
    def full_total(self) -> int:
        """The most that a fusion counter can reach in a block."""
        return self.frames * self.full_weight


def _cut(whole: range, size: int) -> list[range]:
    return [whole[first : first + size] for first in range(0, len(whole), size)]
