"""Runs blocks on the matrix's RTL, and traces some of their frames."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from stochloc.eda.errors import CheckFailed
from stochloc.eda.progress import log
from stochloc.golden.errors import InputError, require_range
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.results import DEFAULT_WATCH, Load, Votes, Watch
from stochloc.golden.matrix.timing import block_cycles, frame_cycles
from stochloc.hdl.generate import matrix_verilog
from stochloc.hdl.matrix.watched import place_of

from ..build import build
from ..session import simulate, warn_of_long_run
from .bench import Job, MatrixBench, Mismatch

#: Seconds a cycle, fixed and for each OP block that is built: rough, and only to warn.
_CYCLE_SECONDS = {"verilator": (2e-5, 1e-9), "icarus": (3e-4, 1.5e-6)}
_TRACED_FRAMES = 3


@contextmanager
def running(
    machine: MatrixParameters,
    simulator: str,
    *,
    count: int | None = None,
    keep: Path | None = None,
    waves: Path | None = None,
    watch: Watch = DEFAULT_WATCH,
) -> Iterator[Callable[[Load, Votes], int]]:
    """A function that checks a block against the model's votes, and gives its clock cycles.

    It will be called about `count` times.
    """
    verilog, tracer = matrix_verilog(machine), waves and _Tracer(machine, simulator, waves, watch)
    warn_if_long(machine, simulator, count or 1)
    blocks = 0

    def check(load: Load, votes: Votes) -> int:
        nonlocal blocks
        log.info("simulating block %d of %s", blocks + 1, count or "the recording")
        try:
            cycles: int = session.ask(Job(load))
        except CheckFailed as failure:
            if tracer:
                tracer.failed(blocks, load, votes, failure)
            raise CheckFailed(f"block {blocks}: {failure}") from None
        if tracer:
            tracer.passed(blocks, load, votes)
        blocks += 1
        return cycles

    with simulate(build(verilog, simulator), MatrixBench, machine, keep=keep) as session:
        yield check
    if tracer and watch.frames and watch.frames.start >= blocks * machine.frames:
        raise InputError(f"there are only {blocks * machine.frames} frames to trace")


class _Tracer:
    """Runs a block again, as far as the frames to be traced, so that the rest cost no time."""

    def __init__(self, machine: MatrixParameters, simulator: str, file: Path, watch: Watch) -> None:
        self._machine, self._simulator, self._file, self._watch = machine, simulator, file, watch
        self._shows_votes = False
        if watch.line is not None:
            require_range("the line to trace", watch.line, 0, machine.lines - 1)
        if (
            watch.frames
            and len({each // machine.frames for each in (watch.frames[0], watch.frames[-1])}) > 1
        ):
            raise InputError(f"the frames to trace must lie in one block of {machine.frames}")

    def passed(self, block: int, load: Load, votes: Votes) -> None:
        voted, chosen = np.flatnonzero(votes.weights), self._watch.frames
        if chosen and chosen.start // self._machine.frames == block:
            self._trace(block, load, votes, chosen.start % self._machine.frames, len(chosen))
        elif not chosen and not self._shows_votes and (len(voted) or block == 0):
            self._shows_votes = bool(len(voted))
            self._trace(block, load, votes, int(voted[0]) if len(voted) else 0, _TRACED_FRAMES)

    def failed(self, block: int, load: Load, votes: Votes, failure: CheckFailed) -> None:
        """Unless frames were chosen, the trace is of the one that failed."""
        if isinstance(failure, Mismatch) and not self._watch.frames:
            self._trace(block, load, votes, failure.frame, 1)
        else:
            self.passed(block, load, votes)

    def _trace(self, block: int, load: Load, votes: Votes, first: int, count: int) -> None:
        machine, frames = self._machine, range(self._machine.frames)[first : first + count]
        line = int(votes.lines[first]) if self._watch.line is None else self._watch.line
        starts = np.cumsum([0, *(frame_cycles(machine, each) for each in votes.cycles.tolist())])
        job = Job(load, abandon=int(starts[frames.stop]) if frames.stop < machine.frames else None)
        program = build(matrix_verilog(machine, watched=True), self._simulator, waves=self._file)
        start = machine.lines + 1 + int(starts[first])  # the bank clears itself first
        with (
            tempfile.TemporaryDirectory(prefix="stochloc-") as logs,
            simulate(
                program, MatrixBench, machine, keep=Path(logs), waves=self._file, from_cycle=start
            ) as session,
            suppress(CheckFailed),  # the first run reports it
        ):
            session.ask(job, pins={"watched": place_of(machine, line)})
        shown = [block * machine.frames + frames[end] for end in (0, -1)]
        log.warning("%s shows line %d in frames %d-%d", self._file, line, *shown)


def warn_if_long(machine: MatrixParameters, simulator: str, blocks: int) -> None:
    fixed, each = _CYCLE_SECONDS[simulator]
    built = machine.op_lanes * machine.factor_columns
    warn_of_long_run(blocks * block_cycles(machine) * (fixed + each * built), simulator)
