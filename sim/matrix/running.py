"""Runs blocks of levels on the matrix's RTL."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from stochloc.eda.errors import CheckFailed
from stochloc.eda.progress import log
from stochloc.golden.arrays import Ints
from stochloc.golden.errors import InputError
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.results import Frame
from stochloc.hdl.matrix.machine import TOP, Matrix
from stochloc.hdl.verilog import Verilog

from ..build import build
from ..generate import generate
from ..session import simulate, warn_of_long_run
from .bench import Job, MatrixBench, Outcome

#: Seconds a cycle, fixed and for each OP block: rough, and only to warn of a long run.
_CYCLE_SECONDS = {"verilator": (1e-4, 1e-9), "icarus": (3e-4, 1.5e-6)}
#: Amaranth stops at 2^16 bits for one signal, and for all of a module's inputs together.
_WIDEST_BUS = 64_000


def matrix_verilog(machine: MatrixParameters) -> Verilog:
    # A column takes in a level and a bit for each line.
    per_line = max(machine.evidence_bits + 1, machine.count_bits)
    for what, count, bits in (
        ("lines", machine.lines, per_line),
        ("columns", machine.columns, machine.evidence_bits),
    ):
        if count * bits > _WIDEST_BUS:
            raise InputError(
                f"the RTL takes at most {_WIDEST_BUS // bits:,} {what} at these widths, not "
                f"{count:,}; the model has no such limit"
            )
    return generate(Matrix, TOP, machine.chip)


def run_rtl(
    machine: MatrixParameters,
    blocks: Iterable[Sequence[Ints]],
    simulator: str,
    *,
    count: int | None = None,
    keep: Path | None = None,
    waves: Path | None = None,
) -> Iterator[tuple[Sequence[Ints], list[Frame], int]]:
    """Check about `count` blocks against the model; yield each with its frames and cycles."""
    verilog = matrix_verilog(machine)
    warn_if_long(machine, simulator, count or 1)
    program = build(verilog, simulator, waves=waves is not None)
    with simulate(program, MatrixBench, machine, keep=keep, waves=waves) as session:
        for number, levels in enumerate(blocks):
            log.info("simulating block %d of %s", number + 1, count or "the recording")
            try:
                outcome: Outcome = session.ask(Job(levels))
            except CheckFailed as failure:
                raise CheckFailed(f"block {number}: {failure}") from None
            yield levels, outcome.frames, outcome.cycles


def warn_if_long(machine: MatrixParameters, simulator: str, blocks: int) -> None:
    fixed, each = _CYCLE_SECONDS[simulator]
    cycles = machine.frames * (machine.columns + machine.cycles) + machine.lines
    seconds = blocks * cycles * (fixed + each * machine.lines * machine.columns)
    warn_of_long_run(seconds, simulator)
