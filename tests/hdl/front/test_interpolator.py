import numpy as np

from stochloc.golden.front import interpolator as model
from stochloc.hdl.front.interpolator import Interpolator
from tests.hdl.driver import coded, drive, in_turn, shapes, stalls

FRAMES = 4


@shapes
@stalls
def test_evidence_is_the_models(machine, stall):
    dut, pairs = Interpolator(machine), len(machine.close_pairs)
    # Many lie at the ends of their range, where the filters overshoot.
    drawn = np.random.default_rng(0).integers(-200, 200, (pairs, machine.lags, FRAMES))
    coherences = drawn.clip(-127, 127).astype(np.float32)
    expected = model.Interpolator(machine).run(coherences)
    sends = [(dut.coherences, coded(in_turn(coherences, 2, 0, 1)))]
    takes = [(dut.evidence, expected.size)]
    [words] = drive(dut, sends, takes, stall=stall, cycles=FRAMES * dut.cycles(machine))
    assert words == in_turn(expected, 2, 0, 1)
