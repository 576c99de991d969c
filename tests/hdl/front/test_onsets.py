import numpy as np

from stochloc.golden.front import onsets as model
from stochloc.golden.front.arithmetic import level
from stochloc.golden.front.parameters import TICK
from stochloc.hdl.front.onsets import Onsets
from tests.hdl.driver import SHAPES, decoded, drive, in_turn, shapes, sound, stalls


def check(machine, white, stall):
    dut, bands = Onsets(machine), model.Onsets(machine).run(white)
    sends, takes = [(dut.white, in_turn(white))], [(dut.bands, bands.samples.size)]
    cycles = white.shape[1] // machine.frame_samples * dut.cycles(machine)
    [words] = drive(dut, sends, takes, stall=stall, cycles=cycles)
    levels = level(np.maximum(bands.envelopes, 1), False).repeat(TICK, axis=2)
    assert decoded(word["sample"] for word in words) == in_turn(bands.samples, 2, 0, 1)
    assert [word["level"] for word in words] == in_turn(levels, 2, 0, 1)


@shapes
@stalls
def test_bands_and_levels_are_the_models(machine, stall):
    check(machine, sound(machine, "talkers"), stall)


def test_nothing_overflows_at_full_scale():
    rails = np.array([[-(2**15)] * 60, [-(2**15), 2**15 - 1] * 30], np.float32)
    check(SHAPES["least"], np.hstack([rails, 0 * rails, rails[::-1]]), 0)
