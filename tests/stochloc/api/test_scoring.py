from dataclasses import replace

import numpy as np
import pytest

from stochloc import PAPER_ROOM
from stochloc.api.scoring import bearing_errors
from tests.talking import COMPACT


def around(room, *degrees, metres=2):
    angles = np.radians(degrees)
    return room.centre + metres * np.c_[np.cos(angles), np.sin(angles), 0 * angles]


def test_bearings_are_matched_round_the_circle_at_any_range_and_a_miss_is_a_guess():
    errors = bearing_errors(
        COMPACT, around(COMPACT, 358, 100, 200, metres=1), around(COMPACT, 97, 3)
    )
    assert errors == pytest.approx([5, 3, 90])


def test_a_line_array_is_not_blamed_for_its_mirror():
    line = replace(PAPER_ROOM, microphones=[(3 + n / 20, 3 + n / 20, 1.4) for n in range(3)])
    assert bearing_errors(line, around(line, 75), around(line, 13)) == pytest.approx([2])
