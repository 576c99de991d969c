import numpy as np
import pytest
from scipy import signal

from stochloc import PAPER_ROOM, locate
from stochloc.diagnosis.sounds import Tones, is_steady, is_tonal
from stochloc.golden.scene import image
from tests.talking import BLOCK, RATE, talking


def test_speech_is_neither_tonal_nor_steady():
    blocks = np.split(talking((2, 5), blocks=6, rt60=0.3), 6)
    assert not any(is_tonal(block) or is_steady(block[:, 0], RATE) for block in blocks)


@pytest.mark.parametrize("samples", [BLOCK // 5, BLOCK, 2 * BLOCK])
@pytest.mark.parametrize("pole", [0, 0.9])
def test_noise_is_steady_in_a_block_of_any_length(samples, pole):
    noise = signal.lfilter([1], [1, -pole], np.random.default_rng(0).normal(size=(20, samples)))
    assert sum(is_steady(each, RATE) for each in noise) >= 15 + 5 * (samples >= BLOCK)


@pytest.mark.parametrize("design", ["software", "stream"])
def test_a_talker_is_heard_5_db_over_the_microphones_hiss(design):
    audio = talking((2, 5), blocks=8, rt60=0.3)
    audio = audio + np.random.default_rng(0).normal(0, 0.56 * audio.std(), audio.shape)
    heard = [block.talkers[0] for block in locate(audio, RATE, design=design) if block.talkers]
    assert sum(np.hypot(each.x - 2, each.y - 5) < 1 for each in heard) >= 6


def test_a_noisy_block_of_a_tone_is_tonal_only_after_a_clear_one():
    rng, tone = np.random.default_rng(0), np.sin(np.arange(BLOCK) * 1.1)[:, None]
    noisy, tones = tone + rng.normal(0, 0.45, tone.shape), Tones()
    assert [tones.hears(block) for block in (noisy, noisy, tone, noisy)] == [0, 0, 1, 1]


def test_a_pulsed_tone_is_never_placed_with_confidence():
    time = np.arange(6 * BLOCK) / RATE
    beeps = np.sin(2 * np.pi * 2700 * time) * (time % 0.8 < 0.4)
    audio = image(PAPER_ROOM, PAPER_ROOM.place((4, 5)), beeps, RATE, 0.3) / 10
    blocks = locate(audio + np.random.default_rng(0).normal(0, 1e-3, audio.shape), RATE)
    sigmas = [talker.sigma for block in blocks for talker in block.talkers]
    assert sigmas and min(sigmas) > 2
    assert not any(block.faults for block in blocks)
