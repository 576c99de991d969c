import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import ShortTimeFFT

from stochloc.separation.spectra import Stft


def test_matches_scipys_short_time_fft():
    signals = np.random.default_rng(0).standard_normal((2, 4096))
    reference = ShortTimeFFT.from_window("hann", 16_000, 1024, 768, phase_shift=None)
    expected = reference.stft(signals).transpose(1, 0, 2)
    np.testing.assert_allclose(Stft(0.064, 16_000)(signals), expected, atol=1e-4)


@given(st.integers(1, 5000), st.sampled_from([4000, 8152, 16_000, 44_100]))
def test_the_inverse_gives_back_every_sample(samples, rate):
    signals, stft = np.random.default_rng(samples).standard_normal((2, samples)), Stft(0.064, rate)
    np.testing.assert_allclose(stft.inverse(stft(signals), samples), signals, atol=1e-5)
