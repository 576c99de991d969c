import numpy as np

from stochloc.vision.matching import Match
from stochloc.vision.tracks import Tracks


def follow(frames):
    """For frames of x positions, four a second: each frame's {id: (x, carried)}."""
    tracks, seen = Tracks(), []
    for number, xs in enumerate(frames):
        matches = [
            Match(point=np.array([x, 0, 0]), sigma=0.02, score=1, members=frozenset(), misfit=0)
            for x in xs
        ]
        present = tracks.update(number / 4, matches)
        seen.append({each.id: (each.match.point[0], each.seen < number / 4) for each in present})
    return seen


def test_ids_follow_people_whatever_their_order():
    assert follow([[0, 0.5], [0.6, 0.1], [0.2, 0.7, 3]])[-1] == {
        1: (0.2, False),
        2: (0.7, False),
        3: (3, False),
    }


def test_a_hidden_head_is_carried_for_a_second_and_known_on_its_return():
    seen = follow([[1]] * 3 + [[]] * 6 + [[1.1]])
    assert seen[3:] == [{1: (1, True)}] * 4 + [{}] * 2 + [{1: (1.1, False)}]


def test_a_chance_match_is_not_carried():
    assert follow([[1], []])[-1] == {}


def test_someone_present_does_not_take_a_lost_id():
    assert follow([[0, 1]] + [[0.7]] * 6 + [[0.45], [0.2]])[-1] == {2: (0.2, False)}


def test_a_newcomer_does_not_take_a_lost_neighbours_id():
    assert follow([[0]] * 3 + [[]] * 5 + [[0.8]])[-1] == {2: (0.8, False)}
