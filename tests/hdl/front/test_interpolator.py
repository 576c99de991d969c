import numpy as np
import pytest

from stochloc.golden.front import interpolator as model
from stochloc.golden.front.parameters import BANDS
from stochloc.hdl.front.interpolator import Interpolator
from tests.hdl.driver import coded, drive, in_turn, shapes, stalls

FRAMES = 4


@shapes
@stalls
@pytest.mark.parametrize("held", [1, 3])
def test_evidence_is_the_models_however_many_frames_it_holds(machine, stall, held):
    dut, pairs = Interpolator(machine, held), len(machine.close_pairs)
    # Many lie at the ends of their range, where the filters overshoot.
    drawn = np.random.default_rng(0).integers(-200, 200, (pairs, machine.lags, FRAMES, BANDS))
    coherences = drawn.clip(-127, 127).astype(np.float32)
    expected = model.Interpolator(machine).run(coherences.reshape(pairs, machine.lags, -1))
    sends = [(dut.coherences, coded(in_turn(coherences, 2, 0, 3, 1)))]
    takes = [(dut.evidence, expected.size // BANDS)]
    [words] = drive(dut, sends, takes, stall=stall, cycles=FRAMES * dut.cycles(machine))
    assert np.ravel(words).tolist() == in_turn(
        expected.reshape(pairs, -1, FRAMES, BANDS), 2, 0, 1, 3
    )
