import numpy as np
import pytest

from stochloc.diagnosis.faults import Verdict
from stochloc.diagnosis.pairs import inverted, strangers
from stochloc.golden.room import PAPER_ROOM

#: Each pair of neighbours is in step, and unrelated to the other.
AGREEMENT = np.kron(np.eye(2), np.full((2, 2), 0.9)) * (1 - np.eye(4))


@pytest.mark.parametrize(
    ("order", "expected"),
    [([0, 1, 2, 3], (Verdict.SOUND, [])), ([0, 2, 1, 3], (Verdict.FAULT, [(0, 2), (1, 3)]))],
)
def test_distant_channels_that_sound_like_neighbours_are_strangers(order, expected):
    assert strangers(PAPER_ROOM, AGREEMENT[np.ix_(order, order)]) == expected


@pytest.mark.parametrize("signs", [(1, 1, 1, 1), (1, -1, 1, 1), (-1, -1, -1, 1)])
def test_the_smaller_camp_is_inverted(signs):
    products = np.outer(signs, signs)
    correlations = (products * (1 - np.eye(4)))[..., None] * [-0.2, 0.8, -0.2]
    camp = inverted(PAPER_ROOM, AGREEMENT * products, correlations, lasting=False)
    assert list(camp) == [signs.count(sign) == 1 for sign in signs]
