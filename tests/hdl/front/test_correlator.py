import numpy as np

from stochloc.golden.front import correlator as model
from stochloc.golden.front.parameters import BANDS
from stochloc.hdl.front.correlator import Correlator
from tests.hdl.driver import SHAPES, band_words, bands_of, decoded, drive, in_turn, shapes, stalls


def check(machine, samples, stall, share=1.0, every=1):
    dut, expected = Correlator(machine), model.Correlator(machine).run(samples)
    frames = samples.shape[2] // machine.frame_samples
    cycles = samples.size + share * frames * dut.cycles(machine)
    wanted = np.arange(frames * BANDS) % every == 0
    sends = [(dut.bands, band_words(samples)), (dut.wanted, wanted.astype(int).tolist())]
    due = in_turn(expected[..., wanted], 2, 0, 1)
    [coherences] = drive(dut, sends, [(dut.coherences, len(due))], stall=stall, cycles=cycles)
    assert decoded(coherences) == due


@shapes
@stalls
def test_coherences_are_the_models(machine, stall):
    check(machine, bands_of(machine, "talkers").samples, stall)


def test_a_band_that_is_not_wanted_takes_no_time():
    machine = SHAPES["stressed"]
    check(machine, bands_of(machine, "talkers").samples, 0, share=0.35, every=3)


def test_nothing_overflows_at_full_scale():
    signs = np.array([[[1], [1]], [[1], [-1]]], np.float32)
    check(SHAPES["least"], 31 * signs.repeat(30, axis=2), 0)


def test_zeros_are_not_correlated():
    check(SHAPES["stressed"], np.zeros((4, 2, 40), np.float32), 0, share=0.75)
