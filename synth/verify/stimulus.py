"""Chooses what a reference trace holds, so that a replay shows every comparison's boundary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stochloc.eda.progress import log
from stochloc.hdl.verilog import Verilog
from stochloc.sim.build import build
from stochloc.sim.case import Case
from stochloc.sim.regression import record, replay_case
from stochloc.sim.session import simulate
from stochloc.sim.traces import Trace

from .boundaries import Boundaries, together, unseen
from .mutation import Mutant, passes

_DRAWS = 1000


def reference_trace(case: Case, boundaries: Boundaries) -> Trace:
    """A recording of the case's jobs, then of a drawn job for each boundary that they miss.

    The draws are seeded, so the same RTL gives the same trace.
    """
    trace = record(case)
    missed = unseen(boundaries, replay_case(case.verilog, trace))
    more = _jobs_that_show(case, boundaries.mutated, missed)
    return record(replace(case, jobs=[*case.jobs, *more])) if more else trace


def _jobs_that_show(case: Case, mutated: Verilog, missed: Sequence[Mutant]) -> list[object]:
    """Each draw is tried on all the faults at once, so one that shows none costs a single run."""
    rng = np.random.default_rng(0)
    kept: list[object] = []
    program = build(mutated, "verilator", count_reads=True)
    with simulate(program, case.bench, case.setup) as session:
        for number in range(_DRAWS):
            if not missed or case.draw is None:
                break
            trial = replace(case, jobs=[case.draw(rng)])
            if not passes(trial, session, together(missed)):
                left = [mutant for mutant in missed if passes(trial, session, mutant.number)]
                kept += trial.jobs if left != missed else []
                missed = left
                log.info("draw %d leaves %d boundaries unseen", number, len(missed))
    return kept
