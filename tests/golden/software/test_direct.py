import numpy as np
import pytest
from scipy import signal

from stochloc.golden.software import direct
from stochloc.golden.software.direct import DirectSound
from stochloc.golden.software.network import trained
from stochloc.golden.software.parameters import SPAN as BLOCK

HISS = np.random.default_rng(0).standard_normal(3 * BLOCK)


def heard(sound, pieces=3):
    microphone = DirectSound()
    return np.concatenate([microphone.run(piece) for piece in np.split(sound, pieces)])


def test_an_onset_is_kept_and_its_tail_and_the_noise_are_not():
    envelope = signal.lfilter([100], [1, -0.999], np.arange(len(HISS)) == 15_000)
    powers = heard(HISS * (1 + envelope)) ** 2
    assert powers[15_100:15_250].mean() > 10 * max(powers[16_000:].mean(), powers[:14_000].mean())


def test_the_level_does_not_matter_and_silence_stays_silent():
    np.testing.assert_allclose(heard(HISS * 1e-6), heard(HISS * 1e31), atol=1e-2)
    assert not heard(0 * HISS).any()


def test_blocks_join_up():
    microphone = DirectSound()
    parts = [microphone.run(piece) for piece in np.split(HISS, [BLOCK, BLOCK + 2500])]
    np.testing.assert_allclose(np.concatenate(parts), heard(HISS), atol=1e-4)


def test_the_folded_transform_has_the_sizes_of_an_fft():
    frames = np.lib.stride_tricks.sliding_window_view(np.diff(HISS[:501]), direct.FRAME)
    window = signal.windows.cosine(direct.FRAME) ** 2
    expected = np.abs(np.fft.rfft(frames[:: direct.HOP] * window))[:, 1 : direct.BINS + 1]
    np.testing.assert_allclose(np.hypot(*direct.spectra(HISS[:501])), expected, atol=1e-4)


def test_the_compiled_network_is_the_one_that_is_trained():
    sizes = np.abs(HISS[: 25 * direct.BINS], dtype=np.float32).reshape(25, -1)
    first, second = np.ones((2, 5, direct.BINS), np.float32)
    expected = trained("gain").logits(direct._features(sizes, first).reshape(direct.FEATURES, -1))
    np.testing.assert_allclose(direct._logits(sizes, second, *trained("gain")), expected, atol=1e-3)


def test_the_fast_logarithm():
    values = np.geomspace(1e-18, 1e18, 1000, dtype=np.float32).reshape(10, -1)
    direct._log(values, logs := np.empty_like(values))
    np.testing.assert_allclose(logs, np.log(values), atol=1e-3)


@pytest.mark.parametrize("silence", [slice(0, 1600), slice(0, 14_000), slice(5000, 14_000)])
def test_steady_noise_is_dropped_as_well_after_digital_silence(silence):
    sound = HISS.copy()
    sound[silence] = 0
    assert heard(sound)[15_000:].std() < 1.2 * heard(HISS)[15_000:].std()
