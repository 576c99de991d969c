import numpy as np
import pytest
from scipy import signal

from stochloc.diagnosis.prosody import RATE, has_syllables, is_laughter

TIME = np.arange(RATE) / RATE
BURSTS = np.sin(2 * np.pi * 5 * TIME).clip(0) ** 2
HISS = np.random.default_rng(0).normal(size=RATE)


def buzz(hertz):
    return signal.sawtooth(2 * np.pi * np.cumsum(hertz + 0 * TIME) / RATE)


GLIDING = buzz(300 - 500 * (TIME % 0.2))


@pytest.mark.parametrize(
    ("sound", "syllables", "laughter"),
    [
        (GLIDING * BURSTS, True, True),
        (buzz(250) * BURSTS, True, False),
        (HISS * BURSTS, True, False),
        (GLIDING, False, False),
        (HISS * np.exp(-(TIME % 0.2) / 0.005), False, False),
        (HISS * np.exp(-TIME / 0.06), False, False),
    ],
    ids=["laugh", "beeps", "breaths", "siren", "clicks", "the echo of a click"],
)
def test_cues(sound, syllables, laughter):
    sound = 0.05 * (sound + 1e-3 * HISS[::-1])
    assert (has_syllables(sound), is_laughter(sound)) == (syllables, laughter)
