import numpy as np
import pytest

from stochloc.diagnosis.sharing import shared_out
from stochloc.golden.scene import image
from stochloc.separation.spectra import Stft
from tests.talking import BLOCK, COMPACT, RATE, SPREAD

SPOTS = (1.2, 4.9), (4.1, 2.1), (4.0, 5.5)


@pytest.mark.parametrize("room", [SPREAD, COMPACT])
def test_each_place_gets_its_own_sound_even_if_it_is_5_cm_off(room):
    """The first sounds in the block's first half, the second in the rest, and the third never."""
    time, points = np.arange(BLOCK), np.array([room.place(spot) for spot in SPOTS])
    bursts = (
        np.random.default_rng(0).normal(size=BLOCK) * (time % 1250 > 600) * (time % 1250 < 1000)
    )
    halves = time < BLOCK // 2, time >= BLOCK // 2
    block = sum(image(room, points[n], bursts * halves[n], RATE)[:BLOCK] for n in (0, 1))
    sounds, support = shared_out(block, Stft(0.032, RATE), room, np.add(points, (0.05, 0, 0)), 3)
    energies = np.square(sounds) @ np.transpose(halves)
    assert list(energies.argmax(axis=0)) == [0, 1]
    assert np.all(np.sort(energies, axis=0)[1] < 0.01 * energies.max(axis=0))
    assert support[2] < 0.2 < support[:2].min()
