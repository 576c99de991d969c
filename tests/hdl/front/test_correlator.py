import numpy as np

from stochloc.golden.front import correlator as model
from stochloc.golden.front.parameters import BANDS
from stochloc.hdl.front.correlator import Correlator
from tests.hdl.driver import SHAPES, band_words, bands_of, decoded, drive, in_turn, shapes, stalls


def check(machine, samples, stall, share=1.0):
    dut, expected = Correlator(machine), model.Correlator(machine).run(samples)
    frames = samples.shape[2] // machine.frame_samples
    cycles = samples.size + share * frames * dut.cycles(machine)
    sends, takes = [(dut.bands, band_words(samples))], [(dut.coherences, expected.size)]
    [coherences] = drive(dut, sends, takes, stall=stall, cycles=cycles)
    by_frame = expected.reshape(-1, machine.lags, frames, BANDS)
    assert decoded(coherences) == in_turn(by_frame, 2, 0, 3, 1)


@shapes
@stalls
def test_coherences_are_the_models(machine, stall):
    check(machine, bands_of(machine, "talkers").samples, stall)


def test_nothing_overflows_at_full_scale():
    signs = np.array([[[1], [1]], [[1], [-1]]], np.float32)
    check(SHAPES["least"], 31 * signs.repeat(30, axis=2), 0)


def test_zeros_are_not_correlated():
    check(SHAPES["stressed"], np.zeros((4, 2, 40), np.float32), 0, share=0.75)
