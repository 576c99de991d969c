"""A researcher's own evidences, through the matrix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stochloc.designs import BACK_ENDS
from stochloc.designs.base import Run
from stochloc.designs.matrix import run_matrix
from stochloc.golden.arrays import Bools, Floats, Ints
from stochloc.golden.errors import InputError, require_known
from stochloc.golden.matrix.host import Question
from stochloc.golden.matrix.parameters import HOST, PAPER, MatrixParameters
from stochloc.golden.matrix.results import Marks
from stochloc.golden.settings import parse_settings, report_idle

if TYPE_CHECKING:
    from stochloc.synth.estimate.hardware import Hardware
    from stochloc.synth.estimate.report import Estimate

_PRESETS: dict[str, Mapping[str, Any]] = {"matrix": {}, "paper": PAPER}
_MAX_EVIDENCES = 1 << 30
#: Frames are worked in pieces of about this many evidences.
_PIECE = 1 << 20
#: Log posteriors this close are a tie, which rounding alone could break either way.
_TIE = 1e-9


@dataclass(frozen=True)
class Inference:
    """`arrays` holds what `--dump` saves; `cycles` counts the clock cycles of an RTL run."""

    arrays: Mapping[str, NDArray[Any]]
    cycles: int | None

    @property
    def line(self) -> int | None:
        """The line with the most votes, or None if no frame voted."""
        fused = self.arrays["fused"]
        return int(fused.argmax()) if fused.any() else None


def infer(
    evidences: ArrayLike,
    *,
    design: str = "matrix",
    on: str = "model",
    settings: Mapping[str, object] | None = None,
    scale: bool = False,
) -> Inference:
    """Run probabilities of shape (frames, lines, columns) as one block.

    `scale` divides each column of each frame by its largest evidence. That leaves the posterior
    as it is, and keeps a long product from starving the counters. They may then exceed 1.
    """
    return make_problem(evidences, design, settings, scale=scale).infer(Run(on=on))


class Problem:
    """One block of `evidences`, and a matrix of their size. `make_problem` checks the evidences."""

    def __init__(
        self, evidences: NDArray[Any], design: str, settings: Mapping[str, object], scale: bool
    ) -> None:
        self.evidences, self.design, self.settings, self.scale = evidences, design, settings, scale
        frames, lines, columns = evidences.shape
        given = parse_settings(MatrixParameters, settings)
        if unused := [name for name in given if name in HOST]:
            raise InputError(
                f"{unused[0]} is a setting for sound, and does nothing to given evidences"
            )
        if given.setdefault("frames", frames) != frames:
            raise InputError(f"frames is set by the evidences, which have {frames}")
        self.machine = MatrixParameters(
            lines=lines, columns=columns, **{**_PRESETS[design], **given}
        )
        report_idle(given, self.machine.idle_settings)

    def varied(self, settings: Mapping[str, object]) -> Problem:
        return Problem(self.evidences, self.design, {**self.settings, **settings}, self.scale)

    def infer(self, run: Run) -> Inference:
        require_known(run.on, BACK_ENDS, "back end")
        [(_, _, result)] = run_matrix(self.machine, [self._question()], run)
        return Inference(result.arrays, result.cycles)

    def agrees(self, votes: Ints) -> Bools:
        """Whether exact inference puts the line of each frame's vote first, alone or in a tie.

        No vote, which is −1, agrees only where every line is impossible.
        """
        posteriors = np.concatenate([piece.sum(axis=2) for piece in self._logs()])
        best, chosen = posteriors.max(axis=1), posteriors[np.arange(len(votes)), votes]
        return np.asarray(np.where(votes < 0, best == -np.inf, chosen >= best - _TIE))

    def write_rtl(self, folder: Path) -> None:
        from stochloc.sim.matrix.delivery import write_delivery

        write_delivery(folder, self.machine, [self._question().load(self.machine)])

    def hardware(self) -> Hardware:
        from stochloc.synth.estimate.matrix import matrix_hardware

        return matrix_hardware(self.machine, [self._question().load(self.machine)])

    def frame_energy_j(self, report: Estimate) -> float:
        """What one inference costs, less leakage, which is paid for time and not for work."""
        dynamic = report.energy_per_block_j - report.energy_by_kind_j["leakage"]
        return dynamic / self.machine.frames

    def _question(self) -> Question:
        return Question(self._logs(), Marks.even(self.machine.frames))

    def _logs(self) -> Iterator[Floats]:
        step = max(_PIECE // self.evidences[0].size, 1)
        for first in range(0, len(self.evidences), step):
            piece = self.evidences[first : first + step]
            tops = piece.max(axis=1, keepdims=True) if self.scale else 1
            with np.errstate(divide="ignore"):
                logs = np.log(np.divide(piece, np.where(tops, tops, 1), dtype=float))
            yield logs


def make_problem(
    evidences: ArrayLike,
    design: str | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    scale: bool = False,
    **for_sound: bool,
) -> Problem:
    """Refuses what the matrix cannot run, and any option of `for_sound` that the user has given."""
    design, array = design or "matrix", np.asarray(evidences)
    for option, given in for_sound.items():
        if given:
            raise InputError(f"{option} is for sound, and does not go with given evidences")
    if design not in _PRESETS:
        raise InputError(f"given evidences run on the design matrix or paper, not {design!r}")
    if array.ndim != 3 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(
            "evidences must be numbers of shape (frames, lines, columns), "
            f"not {array.dtype} of shape {array.shape}"
        )
    if array.size > _MAX_EVIDENCES:
        raise InputError(f"{array.size:,} evidences is over the limit of {_MAX_EVIDENCES:,}")
    problem = Problem(array, design, settings or {}, scale)
    for number, frame in enumerate(array):
        valid = (frame >= 0) & (np.isfinite(frame) if scale else frame <= 1)
        for line, column in np.argwhere(~valid)[:1]:
            hint = "; --scale takes likelihoods" if 1 < frame[line, column] < np.inf else ""
            raise InputError(
                f"evidence {frame[line, column]} at frame {number}, line {line}, column {column} "
                f"is not a probability from 0 to 1{hint}"
            )
    return problem
