import numpy as np
import pytest
from scipy import signal

from stochloc.golden.front.front_end import FrontEnd, digitised
from stochloc.golden.front.levels import grades
from tests.golden.front.signals import FRONT, noise, whole


def bursts():
    """Loud in every tenth frame, and heard by each microphone a little later."""
    gains = np.where(np.arange(5000) // 100 % 10 == 5, 2000, 50)
    sound = signal.lfilter([1], [1, -0.8], noise(5000) * gains)
    return whole(np.transpose([np.roll(sound, delay) for delay in (0, 2, 30, 31)]))


def test_bit_true_is_close_to_exact():
    ours, exact = (FrontEnd(FRONT, exact).hear(bursts()) for exact in (False, True))
    with_a_burst = slice(1, None, 2)
    for name, part in (("bands", ...), ("close", ...), ("wide", with_a_burst)):
        both = [getattr(each, name)[part].ravel() for each in (ours, exact)]
        assert np.corrcoef(both)[0, 1] > 0.9, name
    assert np.abs(ours.levels.loudest - exact.levels.loudest).max() < 3


def test_a_burst_has_the_top_grade_and_is_not_quiet():
    levels = FrontEnd(FRONT).hear(bursts()).levels
    graded, quiet = (x.reshape(-1, 10, 2) for x in (grades(FRONT, levels.peaks), levels.quiet))
    assert np.all(graded[:, 5] == 2)
    assert not quiet[:, 5].any()
    assert quiet[1:, 4].mean() > 0.5
    assert not levels.steady
    assert levels.dead == ()


def test_steady_noise_is_quiet_and_a_faint_microphone_is_dead():
    front, gains = FrontEnd(FRONT), [3000, 3000, 3000, 10]
    *_, heard = (front.hear(whole(noise(5000, 4, seed=seed) * gains)) for seed in range(2))
    assert heard.levels.quiet.mean() > 0.9
    assert heard.levels.dead == (3,)


def test_noise_that_opens_in_silence_is_still_quiet():
    gains = np.where(np.arange(5000) < 90, 3, 3000)[:, None]
    assert FrontEnd(FRONT).hear(whole(noise(5000, 4) * gains)).levels.quiet.mean() > 0.9


def test_the_floor_takes_four_blocks_to_follow_a_sound_that_does_not_pause():
    front, sound = FrontEnd(FRONT), np.tile(noise(100, 4), (50, 1))
    floors = [front.hear(whole(gain * sound)).levels.floors for gain in [100] * 2 + [1000] * 7]
    assert np.abs(floors[-1] - floors[2:] - np.c_[[4, 3, 2, 1, 0, 0, 0]]).max() <= 1


def test_a_hum_is_steady():
    front, hum = FrontEnd(FRONT), whole(np.tile(300 * noise(50, 4), (100, 1)))
    assert [front.hear(hum).levels.steady for _ in range(3)][-1]


def test_a_block_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="not a block"):
        FrontEnd(FRONT).hear(whole(noise(4000, 4)))


@pytest.mark.parametrize(
    ("peak", "expected"), [(0.5, 2**14), (1e-6, 2**7), (40, 2**15 - 1), (0, 0)]
)
def test_a_recording_is_brought_within_16_bits(peak, expected):
    [samples] = digitised([np.array([[peak, 0.0]])])
    assert samples.tolist() == [[expected, 0]]
