import numpy as np
import pytest

from stochloc.golden.software import judge
from stochloc.golden.software.candidates import Candidates

BLOCKS = 8


def judged(monkeypatch, places, chances, path=(9,) * BLOCKS, walking=(0,) * BLOCKS):
    """The fixes of one sitter, beside a walker who by default is nobody."""

    def candidate(xs, its):
        points = np.column_stack([xs, np.ones((BLOCKS, 2))])[:, None]
        gains = np.ones((BLOCKS, 1))
        return Candidates(points, points[:, :, None], gains, np.c_[its], 0 * gains)

    monkeypatch.setattr(judge, "_chances", lambda _, found: found.features)
    found = {"sitters": candidate(places, chances), "walkers": candidate(path, list(walking))}
    return [block[0][1] for block in judge.fixes(found, 0.625)]


def test_a_talker_exists_through_a_pause(monkeypatch):
    fixes = judged(monkeypatch, [1] * BLOCKS, [0.1, 0.1, 0.9, 0.9, 0.1, 0.1, 0.1, 0.1])
    assert [each.existence for each in fixes] == pytest.approx([0.9] * BLOCKS, abs=0.01)
    assert fixes[0].chance == pytest.approx(0.1, abs=0.01)


def test_a_sound_in_one_block_is_doubted_but_given_to_the_tracker(monkeypatch):
    fixes = judged(monkeypatch, [1] * BLOCKS, [0.01, 0.01, 0.99, *[0.01] * 5])
    assert fixes[2].existence < 0.11
    assert fixes[2].chance > 0.9


def test_a_place_that_a_pause_strays_to_does_not_borrow_the_talkers_existence(monkeypatch):
    fixes = judged(monkeypatch, [1.5, 1.5, *[1] * 6], [0.15, 0.15, *[0.95] * 6])
    assert fixes[0].existence == pytest.approx(0.15, abs=0.01)


def test_neighbours_who_pass_for_one_source_both_exist(monkeypatch):
    fixes = judged(monkeypatch, [1.5] * 4 + [1] * 4, [0.95] * BLOCKS)
    assert min(each.existence for each in fixes) > 0.9


@pytest.mark.parametrize(("stride", "walks"), [(0.5, True), (0.9, False)])
def test_a_path_that_hurries_between_two_seats_is_no_walk(monkeypatch, stride, walks):
    """Either is faintly heard in two blocks on the way. A walk hides the sitters that it passes."""
    path = stride * np.array([0, 0, 0, 1, 2, 3, 3, 3])
    fixes = judged(monkeypatch, [0] * BLOCKS, [0.9] * BLOCKS, path, [0.7] * BLOCKS)
    assert (fixes[0].chance == 0) == walks
