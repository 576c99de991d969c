import numpy as np
from scipy import signal

from stochloc.golden.software.direct import DirectSound
from stochloc.golden.software.parameters import BLOCK

HISS = np.random.default_rng(0).standard_normal(3 * BLOCK)


def heard(sound, pieces=3):
    direct = DirectSound()
    return np.concatenate([direct.run(piece) for piece in np.split(sound, pieces)])


def test_an_onset_is_kept_and_its_tail_and_the_noise_are_not():
    envelope = signal.lfilter([100], [1, -0.999], np.arange(len(HISS)) == 15_000)
    powers = heard(HISS * (1 + envelope)) ** 2
    assert powers[15_100:15_250].mean() > 30 * max(powers[16_000:].mean(), powers[:14_000].mean())


def test_the_level_does_not_matter_and_silence_stays_silent():
    np.testing.assert_allclose(heard(HISS * 1e-6), heard(HISS * 1e3), atol=1e-2)
    assert not heard(0 * HISS).any()


def test_blocks_join_up():
    direct = DirectSound()
    parts = [direct.run(piece) for piece in np.split(HISS, [BLOCK, BLOCK + 2500])]
    np.testing.assert_allclose(np.concatenate(parts), heard(HISS), atol=1e-4)
