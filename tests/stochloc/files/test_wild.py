import numpy as np
import pytest

import stochloc
from tests.mixing import decibels
from tests.talking import RATE, talking

SPOTS = (2.1, 2.1), (4.5, 3.1)


def places(audio, rate=RATE, **options):
    blocks = stochloc.locate(audio, rate, **options)
    return [sorted((talker.x, talker.y) for talker in block.talkers) for block in blocks]


@pytest.mark.parametrize(
    ("level", "at", "value"),
    [
        (1, (4000, 1), 1e6),
        (1, (0, 1), -1e300),
        (1, np.s_[4000:4008], 1e20),
        (1e-4, (4000, 1), 0.9),
        (2**15, (19_999, 1), 1e12),
    ],
)
def test_wild_samples_cost_next_to_nothing_and_are_named(level, at, value, caplog):
    audio = level * talking(*SPOTS, blocks=4)
    clean, voices = places(audio), stochloc.separate(audio, RATE, SPOTS).voices
    assert not caplog.text
    audio[at] = value
    assert all(clean)
    for block, wanted in zip(places(audio), clean, strict=True):
        np.testing.assert_allclose(block, wanted, atol=0.1, strict=True)
    assert decibels(stochloc.separate(audio, RATE, SPOTS).voices, voices).min() > 15
    assert "channel 2 has a wild sample" in caplog.text
    assert "dead" not in caplog.text


def test_loud_sound_out_of_silence_is_not_wild(caplog):
    clap = np.zeros((2 * RATE, 4))
    clap[[5000, 5003, 5020, 5022], range(4)] = 0.9
    places(np.concatenate([clap, 2**15 * talking(*SPOTS)]), trust_wiring=True)
    assert "wild" not in caplog.text


@pytest.mark.parametrize("level", [1e40, 1e200, 1e308])
def test_samples_that_would_overflow_are_refused(level):
    audio = level * talking(*SPOTS)
    for command in stochloc.locate, stochloc.separate:
        with pytest.raises(stochloc.InputError, match="where full scale is 1"):
            command(audio, 16_000)


@pytest.mark.parametrize("design", ["stream", "matrix", "paper"])
@pytest.mark.parametrize("rate", [8000, 44_100])
@pytest.mark.parametrize("offsets", [[0.3] * 4, [0.3, 0.1, -0.2, 0.5]])
def test_dc_alone_is_nobody(design, rate, offsets):
    assert not any(places(np.tile(offsets, (round(2.5 * rate), 1)), rate, design=design))
