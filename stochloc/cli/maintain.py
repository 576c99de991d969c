"""The maintainers' checks behind `make accept`, `replay`, `coverage` and `mutate`."""

from __future__ import annotations

import argparse
import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from stochloc.designs import SIMULATORS
from stochloc.eda.errors import CheckFailed
from stochloc.golden.errors import require_known
from stochloc.sim.case import Case, cases
from stochloc.sim.coverage import toggle_counts
from stochloc.sim.regression import replay, replay_case
from stochloc.sim.traces import Trace, read_trace, write_trace
from stochloc.synth.verify.boundaries import Boundaries, sort_boundaries, unseen
from stochloc.synth.verify.mutation import explain, plant, survivors
from stochloc.synth.verify.stimulus import reference_trace

from . import guarded
from .terminal import show

_REFERENCES = Path("tests/reference")
_ARGUMENTS = _REFERENCES / "harmless.toml"
_GOAL, _REPLAY_GOAL = 0.95, 0.90
_MUTANTS = 1000

#: How many, of how many, of what, and the least share that passes.
_Score = tuple[int, int, str, float]


def _trace_file(name: str) -> Path:
    return _REFERENCES / f"{name}.trace.xz"


def _boundaries(case: Case) -> Boundaries:
    return sort_boundaries(case.verilog, tomllib.loads(_ARGUMENTS.read_text(encoding="utf-8")))


def _accept(name: str, case: Case) -> None:
    boundaries = _boundaries(case)
    trace = reference_trace(case, boundaries)
    write_trace(_trace_file(name), trace)
    drawn = len(trace.takes) - len(case.jobs)
    show(f"{name}: recorded {len(case.jobs)} jobs and {drawn} drawn ones in {_trace_file(name)}")
    _judge(name, [_boundary_score(case, boundaries, trace)])


def _replay(name: str, case: Case) -> None:
    reference = read_trace(_trace_file(name))
    for simulator in SIMULATORS:
        replay(case.verilog, reference, simulator, Path("build/replay", name, simulator))
        show(f"{name}: {reference.cycles:,} cycles match under {simulator}")


def _coverage(name: str, case: Case) -> None:
    counts = toggle_counts(case)
    missed = [point for point, count in counts.items() if not count]
    for signal, count in Counter(
        re.sub(r"(\[\d+\])*:\d->\d$", "", point) for point in missed
    ).items():
        show(f"  {signal}: {count} not seen")
    _judge(name, [(len(counts) - len(missed), len(counts), "rises and falls seen", _GOAL)])


def _mutate(name: str, case: Case) -> None:
    reference = read_trace(_trace_file(name))
    mutated, mutants = plant(case.verilog, _MUTANTS)
    unchanged = list(survivors(replay_case(case.verilog, reference), mutated, mutants))
    # The trace holds all that the bench sees, so what leaves it unchanged passes the bench too.
    changed = [mutant for mutant in mutants if mutant not in unchanged]
    alive = {"the bench": [*unchanged, *survivors(case, mutated, changed)], "replay": unchanged}
    for mutant in mutants:
        if passed := " and ".join(by for by in alive if mutant in alive[by]):
            show(f"  {mutant.module}: {mutant.fault} passes {passed}")
            show(f"    {explain(mutated, mutant)}")
    faults = f"faults in {len({mutant.module for mutant in mutants})} modules"
    scores = [
        (len(mutants) - len(alive[by]), len(mutants), f"{faults} caught by {by}", goal)
        for by, goal in zip(alive, (_GOAL, _REPLAY_GOAL), strict=True)
    ]
    _judge(name, [*scores, _boundary_score(case, _boundaries(case), reference)])


def _boundary_score(case: Case, boundaries: Boundaries, reference: Trace) -> _Score:
    missed, total = unseen(boundaries, replay_case(case.verilog, reference)), len(boundaries.open)
    for mutant, reason in boundaries.argued.items():
        show(f"  {mutant.module}: {mutant.fault}\n    harmless, by argument: {reason}")
    for mutant in missed:
        show(f"  {mutant.module}: {mutant.fault}")
        show(f"    not seen: make the case draw a job that shows it, or say why in {_ARGUMENTS}")
    what = (
        f"boundaries caught by replay alone; {len(boundaries.proven)} more are proven harmless, "
        f"and {len(boundaries.argued)} argued"
    )
    return total - len(missed), total, what, 1


def _judge(name: str, scores: Sequence[_Score]) -> None:
    for good, total, what, _ in scores:
        show(f"{name}: {good:,} of {total:,} ({good / total if total else 1:.1%}) {what}")
    for good, total, what, goal in scores:
        if good < goal * total:
            raise CheckFailed(f"{name} is under the goal of {goal:.0%} of {what.split(';')[0]}")


_ACTIONS = {"accept": _accept, "replay": _replay, "coverage": _coverage, "mutate": _mutate}


def _run() -> None:
    parser = argparse.ArgumentParser(prog="python -m stochloc.cli.maintain", description=__doc__)
    parser.add_argument("action", choices=_ACTIONS)
    parser.add_argument("names", nargs="*", metavar="CASE", help="default: all")
    args, known = parser.parse_args(), cases()
    for name in args.names or known:
        require_known(name, known, "case")
        _ACTIONS[args.action](name, known[name]())


if __name__ == "__main__":
    raise SystemExit(guarded(_run))
