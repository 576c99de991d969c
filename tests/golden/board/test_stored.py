from dataclasses import replace

import pytest

from stochloc.designs.board import on_board
from stochloc.golden.board.stored import format_1_scales, format_2
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream.geometry import parameters_for


@pytest.mark.parametrize(
    ("plan", "half_score"),
    [
        ([(3.1, 0.02), (3.3, 0.02), (0.02, 3.1), (0.02, 3.3)], 104_895),
        ([(3.1, 0.02), (3.3, 0.02), (0.02, 1.1), (0.02, 4.3)], 81_978.75),
        ([(1, 0.02), (5, 0.02), (0.02, 1.1), (0.02, 4.3)], 763),
    ],
    ids=["two close pairs", "one", "none"],
)
def test_scores_are_scaled_as_on_the_chip_that_sent_them(plan, half_score):
    room = replace(PAPER_ROOM, microphones=[(x, y, 1.4) for x, y in plan])
    assert format_1_scales(room, parameters_for(room, {}), {}) == (5000, half_score)


@pytest.mark.parametrize(
    ("plan", "settings", "fingerprint", "half_score"),
    [
        ([(3.1, 0.02), (3.3, 0.02), (0.02, 1.1), (0.02, 4.3)], {}, 0x17F96151, 361.189),
        ([(1, 0.02), (5, 0.02), (0.02, 1.1), (0.02, 4.3)], {}, 0xE46F9978, 347.019),
        ([(3, 3), (3.06, 3), (3, 3.06), (3.06, 3.06)], {"sample_rate": 16000}, 0x9D927A75, 387.979),
    ],
)
def test_a_chip_of_format_2_is_known_by_its_fingerprint(plan, settings, fingerprint, half_score):
    room = replace(PAPER_ROOM, microphones=[(x, y, 1.4) for x, y in plan])
    design, board = on_board("stream-stochastic", room, settings)
    assert format_2(room, design.machine) == (fingerprint, pytest.approx(half_score, abs=1e-3))
    assert board.fingerprint != fingerprint
