"""Small matrices, and blocks that reach their corners."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from stochloc.golden.arrays import Ints
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.results import Load, Marks
from stochloc.golden.matrix.sharing import Sharing
from stochloc.golden.matrix.timing import block_cycles
from stochloc.hdl.generate import matrix_verilog

from ..case import Case
from .bench import Job, MatrixBench

#: Every setting of the chip is given, so that a new default leaves the reference traces alone.
SMALL = MatrixParameters(
    lines=8,
    columns=5,
    frames=7,
    arithmetic="stochastic",
    evidence_bits=4,
    log_octaves=3,
    op_block="comparator",
    cycles=16,
    early_end=True,
    first_check=4,
    clear_count=3,
    weighted_votes=True,
    ties="fair",
    source="lfsr",
    sources=0,
    seed=0,
    lanes=0,
    row_lanes=2,
)
#: Shared, folded and marked, as `matrix` is. The last batches of its lines and rows are short.
SHARED = replace(
    SMALL,
    lines=7,
    columns=6,
    sharing=Sharing(((0, 1, 2, 0, 1, 2, 1), (0, 0, 1, 1, 2, 3, 3))),
    worth_bits=2,
    sources=2,
    lanes=2,
)


def stress_load(machine: MatrixParameters, rng: np.random.Generator) -> Load:
    """One block whose frames starve, saturate, tie or have a winner, and often agree."""
    top, columns = (1 << machine.evidence_bits) - 1, machine.factor_columns
    rows = machine.sharing.rows.T if machine.sharing else np.arange(machine.lines)[:, None]
    favourite, loyalty = rng.integers(machine.lines), rng.choice([0, 0.5, 1])
    frames: list[Ints] = []
    for _ in range(machine.frames):
        spoilt = rng.random((machine.rows, columns)) < rng.choice([0.5, 1, 2, columns]) / columns
        levels = np.where(spoilt, rng.integers(top + 1, size=spoilt.shape), top)
        if rng.random() < loyalty:
            levels[rng.random(machine.rows) < 0.8, rng.integers(columns)] //= 2
            levels[rows[favourite]] = top
        elif rng.random() < 0.3:
            tied = rows[rng.integers(machine.lines, size=2)]
            levels[tied] = top if rng.random() < 0.5 else levels[tied[0]]
        elif rng.random() < 0.15:
            levels[:, rng.integers(columns) if rng.random() < 0.5 else slice(None)] = 0
        frames.append(levels)
    marks = Marks.even(machine.frames)
    if machine.worth_bits:
        worths = rng.integers(2 * machine.full_worth, size=machine.frames)
        marks = Marks(
            worths.clip(max=machine.full_worth), rng.random(machine.frames) < rng.random() * 2
        )
    return Load(np.array(frames, np.min_scalar_type(top)), marks)


def _draw(machine: MatrixParameters, rng: np.random.Generator) -> Job:
    return Job(stress_load(machine, rng), reset=True)


def stress_case(machine: MatrixParameters, blocks: int = 40) -> Case:
    """Blocks at full speed and with stalls, and every third one cut short by a reset."""
    rng = np.random.default_rng(0)
    jobs = [
        Job(
            stress_load(machine, rng),
            stall=0.3 * (number % 2),
            seed=number,
            reset=number == 0,
            abandon=int(rng.integers(1, block_cycles(machine))) if number % 3 == 1 else None,
        )
        for number in range(blocks)
    ]
    return Case(matrix_verilog(machine), MatrixBench, machine, jobs, partial(_draw, machine))


CASES = {
    "matrix": partial(stress_case, SMALL),
    "matrix-shared": partial(stress_case, SHARED, 20),
    "matrix-log": partial(stress_case, replace(SHARED, arithmetic="log"), 20),
}
