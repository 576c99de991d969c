import numpy as np
import pytest

from stochloc.separation.ownership import Ownership
from tests.mixing import RATE, clips

MAN, WOMAN = (np.resize(clip, 4 * RATE) / clip.std() for clip in clips()[:2])


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (WOMAN, [True, True]),
        (0.3 * WOMAN, [True, True]),
        (0.3 * np.roll(MAN, 800), [True, False]),
        (0.3 * MAN + 0.3 * WOMAN, [True, False]),
    ],
    ids=["another", "a soft one", "an echo", "a piece"],
)
def test_who_is_a_source_of_their_own(second, expected):
    ownership = Ownership(2, RATE)
    for half in np.split(np.array([MAN, second]), 2, axis=1):
        ownership.add(half)
    assert ownership.independent(2).tolist() == expected


def test_what_two_talkers_predict_between_them_is_no_source():
    ownership = Ownership(3, RATE)
    man, woman, own = (
        np.kron(turn, voice) for turn, voice in zip(np.eye(3), (MAN, WOMAN, MAN), strict=True)
    )
    ownership.add(np.array([man, woman, 0.35 * (man + woman) + 0.7 * own]))
    assert ownership.independent(2).tolist() == [True, True, False]


@pytest.mark.parametrize("level", [1e-6, 1, 1e6])
def test_a_lone_talker_is_their_own_at_any_level(level):
    ownership = Ownership(1, RATE)
    ownership.add(level * MAN[None])
    assert ownership.independent(1).tolist() == [True]
