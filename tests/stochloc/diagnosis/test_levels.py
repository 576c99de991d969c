import numpy as np
import pytest

from stochloc.diagnosis.levels import Loudness, clipped_share
from tests.talking import BLOCK, RATE

NOISE = np.random.default_rng(0).normal(0, 0.1, (BLOCK, 3))
SWELL = np.linspace(0.01, 1, BLOCK)


def test_a_channel_is_lively_or_steady():
    levels = Loudness(NOISE * np.column_stack([SWELL, SWELL, SWELL**0]), RATE)
    assert (list(levels.lively), list(levels.steady)) == ([1, 1, 0], [0, 0, 1])
    assert (levels.voiced, levels.even) == (True, False)


def test_a_copy_is_found_at_any_gain_or_sign():
    assert Loudness(NOISE[:, [0, 1, 0, 2]] * [1, 1, -0.3, 1], RATE).copies() == [(0, 2)]


def test_clipping_is_measured_and_a_loud_tone_is_not_clipped():
    slow = np.sin(np.arange(BLOCK) / 20)[:, None]
    assert clipped_share(slow) == 0
    assert clipped_share(np.clip(2 * slow, -1, 1)) == pytest.approx(2 / 3, abs=0.01)
