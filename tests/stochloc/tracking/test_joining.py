import numpy as np
import pytest

from stochloc.tracking.joining import Trail, joined_ids
from stochloc.tracking.parameters import fitted
from stochloc.tracking.settling import ROW


def trail(id, first, xs, seconds=0.625):
    rows = np.zeros(len(xs), ROW)
    rows["start"] = first + seconds * np.arange(len(xs))
    rows["end"], rows["point"][:, 0] = rows["start"] + seconds, xs
    return Trail((id,), rows, fitted())


def people(*trails):
    return sorted(each.ids for each in joined_ids(trails))


@pytest.mark.parametrize("seconds", [0.125, 0.625])
def test_a_walk_joins_the_seats_at_its_ends_but_not_one_that_it_passes(seconds):
    def steps(id, start, end, first, last):
        return trail(id, start, np.linspace(first, last, round((end - start) / seconds)), seconds)

    walker = steps(1, 0, 10, 1, 1), steps(2, 10, 15, 1.3, 4.7), steps(3, 15, 25, 5, 5)
    assert people(*walker, steps(4, 30, 40, 3, 3)) == [(1, 2, 3), (4,)]


def test_one_who_has_sat_down_does_not_walk_on_unheard():
    walk = trail(1, 0, np.linspace(1, 4, 7))
    assert people(walk, trail(2, 5, [4.5] * 8)) == [(1, 2)]
    assert people(walk, trail(2, 15, [4.5] * 8)) == [(1,), (2,)]


def test_a_seat_is_judged_by_the_whole_stay_and_not_by_its_last_word():
    assert people(trail(1, 0, [2.0] * 20 + [1.7] * 3), trail(2, 20, [2.1] * 20)) == [(1, 2)]


def test_two_who_speak_in_the_only_block_are_two():
    assert people(trail(1, 0, [2.0]), trail(2, 0, [3.2])) == [(1,), (2,)]
