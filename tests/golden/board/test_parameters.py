import numpy as np
import pytest

from stochloc.golden.board.parameters import BoardParameters, nearest_clock, rate_of
from stochloc.golden.errors import InputError


@pytest.mark.parametrize(
    ("asked", "expected"),
    [(7800, (23, 8152)), (8000, (23, 8152)), (16_000, (12, 15_625)), (48_000, (4, 46_875))],
)
def test_the_nearest_rate_that_the_microphone_allows(asked, expected):
    assert (cycles := nearest_clock(asked), rate_of(cycles)) == expected


def test_a_rate_below_the_microphones_is_refused():
    with pytest.raises(InputError, match="7800"):
        nearest_clock(4000)


def test_samples_gain_a_bit_and_clip():
    words = np.array([-(2**23), -(2**22), -1, 127, 128, 2**22 - 1, 2**22])
    samples = BoardParameters(microphones=4, fingerprint=0).samples(words)
    assert samples.tolist() == [-32768, -32768, -1, 0, 1, 32767, 32767]
