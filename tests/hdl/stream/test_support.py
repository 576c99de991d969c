from dataclasses import replace

import numpy as np

from stochloc.golden.front.parameters import BANDS
from stochloc.golden.stream import support as model
from stochloc.hdl.stream.support import Support
from stochloc.hdl.stream.totals import Step
from stochloc.sim.stream.cases import random_table
from tests.hdl.driver import drive, shapes, stalls
from tests.hdl.stream.blocks import random_block


@shapes
@stalls
def test_sums_are_the_models_from_the_least_total_to_the_greatest(machine, stall):
    dut, rng = Support(machine), np.random.default_rng(0)
    table = replace(random_table(machine, rng), discounts=np.zeros(machine.lines, int))
    levels, most = random_block(machine, rng).levels, machine.most_total
    totals = rng.integers(-most // 4, most * 5 // 4, (machine.lines, machine.frames * BANDS))
    totals = totals.clip(0, most)
    support = model.Support(machine, table, totals.astype(np.float32), levels, False)
    steps, expected = [], []
    for others in ([1], []):
        best = support.best(others)
        steps += [(Step.FORGET, 0), *((Step.SAMPLE, n) for n in np.flatnonzero(table.sampled))]
        steps += [(Step.EXPLAIN, line) for line in others]
        steps += [*((Step.SCORE, line) for line in range(machine.lines)), (Step.QUIET, best.line)]
        expected += [*support.scores(others), best.quiet]

    frames = [
        {"bands": bands, "step": step}
        for step, line in steps
        for bands in totals[line].reshape(-1, BANDS).tolist()
    ]
    columns = zip(np.log2(levels.weights), levels.quiet, strict=True)
    worth = [{"shift": int(shift), "quiet": int(quiet)} for shift, quiet in columns]
    sends = [(dut.totals, frames), (dut.worth, np.reshape(4 * worth, (-1, BANDS)).tolist())]
    cycles = len(frames) + sum(dut.line_cycles(machine, step) for step, _ in steps)
    [sums] = drive(dut, sends, [(dut.sums, len(expected))], stall=stall, cycles=cycles)
    assert [word["sum"] for word in sums] == expected
