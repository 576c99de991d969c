"""A short `make mutate`, so that the long one cannot fail unnoticed."""

from scipy.stats import binom

from stochloc.cli.maintain import _GOAL
from stochloc.sim.case import cases
from stochloc.synth.verify.mutation import plant, survivors

FAULTS = 40
#: The chance that so small a sample fails a bench which just meets the goal.
FALSE_ALARM = 0.02


def test_no_more_faults_get_past_the_chips_bench_than_the_goal_can_explain():
    case = cases()["stream"]()
    mutated, mutants = plant(case.verilog, FAULTS)
    alive = list(survivors(case, mutated, mutants))
    assert len(mutants) - len(alive) >= binom.ppf(FALSE_ALARM, FAULTS, _GOAL), alive
