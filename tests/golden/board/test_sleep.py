import numpy as np
import pytest

from stochloc.golden.board.pdm import decimate
from stochloc.golden.board.sleep import Sleeper
from stochloc.sim.board.t5838 import bits_for
from tests.talking import BLOCK, talking


def awake(samples):
    sleeper = Sleeper()
    blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK, samples.shape[1])
    return "".join("z" if sleeper.run(block) is None else "-" for block in blocks)


def heard(audio):
    """For `audio` whose RMS of 1 is 45 dB SPL."""
    return decimate(bits_for(np.pad(audio, ((0, 4), (0, 0))) * 10 ** (-75 / 20) / 2**0.5, None))


@pytest.mark.parametrize(
    ("late", "expected"), [(0, "--zz-----zz"), (2500, "--zzz----zz"), (BLOCK - 1, "--zzz----zz")]
)
def test_speech_at_45_db_costs_one_block_at_most(late, expected):
    speech = talking((2, 2), blocks=3)[late:, :1]
    audio = np.pad(speech / speech.std(), ((4 * BLOCK + late, 4 * BLOCK), (0, 0)))
    assert awake(heard(audio)) == expected


def test_the_microphones_own_noise_never_wakes_it():
    assert awake(heard(np.zeros((12 * BLOCK, 1)))) == "--" + 10 * "z"


def test_a_fan_that_starts_wakes_the_core_only_for_a_while():
    fan = np.pad(np.random.default_rng(0).normal(size=(8 * BLOCK, 1)), ((4 * BLOCK, 0), (0, 0)))
    pattern = awake(heard(fan))
    assert (pattern[:6], pattern[-2:]) == ("--zz--", "zz")


@pytest.mark.parametrize("scale", [0, 300, 30_000])
def test_it_never_sleeps_on_a_constant_line_or_in_noise_too_loud_to_judge(scale):
    samples = np.random.default_rng(0).integers(-scale, scale + 1, (20 * BLOCK, 2))
    assert "z" not in awake(samples)
