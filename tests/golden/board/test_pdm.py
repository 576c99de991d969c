import numpy as np
import pytest

from stochloc.golden.board.parameters import BoardParameters
from stochloc.golden.board.pdm import decimate
from stochloc.sim.board.inmp441 import words_for
from stochloc.sim.board.t5838 import bits_for


def tone(hertz):
    return np.sin(2 * np.pi * hertz * np.arange(4000) / 16_304)[:, None]


def level(samples):
    return 20 * np.log10(samples[20:-20].std())


def test_a_low_tone_is_twice_as_loud_as_on_i2s():
    words = BoardParameters(microphones=1, fingerprint=0).samples(words_for(tone(200), 94))
    assert level(decimate(bits_for(tone(200), 94, clocks=32))) == pytest.approx(
        level(2 * words), abs=0.2
    )


def test_what_would_fold_onto_3_khz_is_20_db_down():
    wanted, folded = (level(decimate(bits_for(tone(f), 94, clocks=32))) for f in (3000, 5152))
    assert wanted - folded > 19


def test_the_filter_adds_less_noise_than_the_microphone_has():
    microphone = 20 * np.log10(2**17 / np.sqrt(2)) + 31 - 120
    assert level(decimate(bits_for(np.zeros((2000, 1)), None))) < microphone + 1


def test_a_constant_line_gives_full_scale():
    assert decimate(np.tile([0, 1], (256, 1))).tolist() == [[-32768, 32767]]
