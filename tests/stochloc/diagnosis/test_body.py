import numpy as np
import pytest
from scipy import signal, special

from bench.localization.everyday import ring
from stochloc import Room, locate
from stochloc.files.example import voices
from stochloc.golden.scene import add_noise

RATE, RADIUS = 16_000, 0.085
HEAD = Room(size=(6, 5, 2.8), microphones=ring(4, RADIUS, (2.8, 2.3, 1.2)))


@pytest.mark.parametrize("degrees", [5, 20, 120, 225])
def test_microphones_in_a_hard_ball_are_no_fault(degrees):
    n, cosines = np.arange(26)[:, None], np.cos(np.radians(degrees - np.arange(0, 360, 90)))
    ka = 2 * np.pi * RADIUS / 343 * np.fft.rfftfreq(512, 1 / RATE).clip(10)
    slopes = special.spherical_jn(n, ka, True) - 1j * special.spherical_yn(n, ka, True)
    modes = (2 * n + 1) * 1j ** (n - 1) / ka**2 / slopes  # a plane wave on a rigid sphere
    taps = np.fft.fftshift(np.fft.irfft(special.eval_legendre(n, cosines).T @ modes), axes=1)
    audio = signal.oaconvolve(voices(RATE)[0][:, None], taps.T, axes=0)
    blocks = locate(add_noise(audio / 4, 30, np.random.default_rng(0)), RATE, room=HEAD)
    assert not any(block.faults for block in blocks)
    talker = max(blocks[2].talkers, key=lambda each: each.score)
    assert abs(talker.azimuth - degrees) < 3
    assert talker.azimuth_sigma < 10
