import numpy as np

from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.model import run_block
from stochloc.hdl.matrix.fusion import FusionBank
from stochloc.sim.matrix.cases import SHARED, stress_load
from tests.hdl.driver import drive, stalls

BLOCKS = 3


@stalls
def test_each_blocks_totals_are_the_models_and_leave_nothing_for_the_next(stall):
    dut, rng, sent, due = FusionBank(SHARED), np.random.default_rng(0), [], []
    for load in (stress_load(SHARED, rng) for _ in range(BLOCKS)):
        votes = run_block(SHARED, load)
        marks = load.marks._replace(quiet=np.arange(SHARED.frames) % 2)
        for line, weight, quiet in np.transpose([votes.lines, votes.weights, marks.quiet]):
            sent.append({"line": int(line), "weight": int(weight), "quiet": int(quiet)})
        for line, (total, quiet) in enumerate(zip(*tally(votes, marks), strict=True)):
            last = line == SHARED.lines - 1
            due.append({"line": line, "total": total, "last": last, "quiet": quiet})
    cycles = SHARED.lines + BLOCKS * 2 * (SHARED.frames + SHARED.lines + 1)
    [totals] = drive(dut, [(dut.votes, sent)], [(dut.totals, len(due))], stall=stall, cycles=cycles)
    assert totals == due
    assert any(0 < each["quiet"] < each["total"] for each in due)
