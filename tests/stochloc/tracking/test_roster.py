import tracemalloc

import numpy as np
import pytest

from stochloc.api.locate import Block, people_in
from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM
from stochloc.tracking import Talker
from stochloc.tracking.roster import Roster
from stochloc.tracking.settling import Sighting


def seen(id, blocks, **fields):
    return [Sighting(id=id, start=n * 0.625, end=(n + 1) * 0.625, **fields) for n in blocks]


def settle(sightings, talkers=None):
    return [each.place for each in Roster(PAPER_ROOM, sightings).participants(talkers)]


def spots(sightings, talkers=None):
    return [(place.id, place.x, place.y) for place in settle(sightings, talkers)]


def test_takes_the_median_of_each_id_in_order():
    sightings = seen(7, range(20), x=1, y=2) + seen(7, [20], x=6, y=6) + seen(3, range(9), x=4, y=5)
    assert spots(sightings) == [(3, 4, 5), (7, 1, 2)]
    assert all(place.path is None for place in settle(sightings))


def test_a_stray_is_no_talker_but_one_who_says_little_is():
    meeting = (
        seen(1, range(400), x=1, y=1) + seen(2, range(20), x=5, y=1) + seen(3, [5, 60], x=3, y=5)
    )
    assert spots(meeting) == [(1, 1, 1), (2, 5, 1)]
    assert len(spots(meeting, talkers=3)) == 3
    assert [each.name for each in Roster(PAPER_ROOM, meeting).left_out()] == ["id 3"]
    with pytest.raises(InputError, match="not -1"):
        spots(meeting, talkers=-1)


def test_an_echo_that_never_leads_is_no_talker_however_long_it_lasts():
    echo = seen(3, range(0, 400, 4), x=5, y=5, score=0.3)
    voices = seen(1, range(400), x=1, y=1, score=0.9) + seen(2, range(400, 600), x=5, y=1)
    assert spots(voices + echo + seen(4, range(600, 620), x=3, y=5, score=0.6)) == [
        (1, 1, 1),
        (2, 5, 1),
        (4, 3, 5),
    ]


def test_an_id_with_low_scores_is_a_stray():
    two = seen(1, range(4), x=1, y=1, score=0.6) + seen(2, range(2), x=5, y=1, score=0.3)
    assert len(spots(two + seen(3, range(3), x=3, y=5, score=0.15))) == 2


def test_guesses_while_a_talker_is_silent_do_not_move_it():
    guesses = seen(1, range(4, 20), x=5, y=5, score=0.1)
    assert spots(seen(1, range(4), x=1, y=1, score=0.9) + guesses) == [(1, 1, 1)]


def test_predicted_positions_are_no_evidence():
    held = seen(1, range(3, 50), x=5, y=5, predicted=True)
    assert spots(seen(1, range(3), x=1, y=1) + held) == [(1, 1, 1)]


def test_a_talker_who_comes_back_under_a_new_id_is_one_talker():
    first = seen(1, range(10), x=1, y=1)
    assert len(spots(first + seen(2, range(20, 30), x=1.25, y=1))) == 1
    assert len(spots(first + seen(2, range(10), x=1.25, y=1))) == 2


def test_a_vague_first_word_beside_a_seat_is_its_talkers_and_a_sure_one_is_not():
    def first_turn(sigma):
        word, speech = seen(1, [0], x=1.6, y=1, sigma=sigma), seen(2, range(1, 9), x=1, y=1)
        return Roster(PAPER_ROOM, word + speech).participants()[-1].turns[0]

    assert (first_turn(0.5).start, first_turn(0.05).start) == (0, 0.625)


def test_a_talker_who_is_heard_twice_over_is_one_talker():
    assert len(settle(seen(1, range(20), azimuth=15) + seen(2, range(9), azimuth=19))) == 1


def test_a_walker_who_keeps_getting_new_ids_is_one_talker():
    seats = seen(1, range(20), x=1, y=1) + seen(5, range(29, 50), x=3.4, y=1)
    parts = [
        each
        for k in range(3)
        for each in seen(2 + k, range(20 + 3 * k, 23 + 3 * k), x=1.6 + 0.6 * k, y=1)
    ]
    walker, still = settle(seats + parts + seen(9, range(50), x=1, y=4))
    assert (walker.id, still.id, still.path) == (1, 9, None)
    assert walker.points(PAPER_ROOM, np.array([5, 15.3, 28]))[:, 0] == pytest.approx([1, 2.2, 3.4])


def test_neighbours_who_speak_once_each_are_not_a_walker():
    in_a_row = [
        each for k in range(4) for each in seen(k, range(8 * k, 8 * k + 8), x=1 + 0.6 * k, y=1)
    ]
    assert len(settle(in_a_row + seen(7, range(32, 35), x=3.4, y=1))) == 5


def test_directions_wrap_around():
    sightings = [seen(1, [n], azimuth=azimuth)[0] for n, azimuth in enumerate([355, 358, 2, 4, 6])]
    (place,) = settle(sightings)
    assert (place.x, place.y, place.azimuth) == (None, None, pytest.approx(2, abs=0.1))


@pytest.mark.parametrize("scale", [1, 0.1])
def test_a_second_and_a_half_of_speech_in_an_hour_makes_a_talker(scale):
    others = seen(1, range(3000), x=1, y=1, score=0.8 * scale)
    others += seen(2, range(3002, 5760), x=5, y=1, score=0.8 * scale)
    assert len(spots(others + seen(3, [3000, 3001], x=3, y=5, score=0.7 * scale))) == 3
    assert len(spots(others + seen(3, [3000, 3001], x=3, y=5, score=0.3 * scale))) == 2


def test_a_seventeenth_talker_is_left_out_with_a_word(caplog):
    seats = [seen(k, range(30 * k, 31 * k + 8), x=1 + k % 5, y=1 + k // 5) for k in range(17)]
    roster = Roster(PAPER_ROOM, [each for seat in seats for each in seat])
    assert len(people_in(roster, None)) == 16
    assert [each.name for each in roster.left_out()] == ["id 0"]
    assert caplog.messages == ["there seem to be 17 people; only 16 are kept"]


def test_a_talker_who_moves_has_a_path():
    xs = np.r_[np.full(60, 1.0), np.linspace(1, 4, 12), np.full(10, 4.0)]
    (place,) = settle([seen(4, [n], x=x, y=2)[0] for n, x in enumerate(xs)])
    assert place.x == 1
    followed = place.points(PAPER_ROOM, (np.arange(len(xs)) + 0.5) * 0.625)
    np.testing.assert_allclose(followed[:, 0], xs, atol=0.01)


def test_a_turn_fills_a_weak_last_block_only_in_part():
    sightings = seen(1, range(8), x=1, y=1, score=0.8) + seen(1, [8], x=1, y=1, score=0.5)
    assert Roster(PAPER_ROOM, sightings).participants()[0].turns == (
        (0, pytest.approx(8.5 * 0.625, abs=0.01)),  # a quarter of the odds is half the amplitude
    )


def test_a_turn_fills_a_last_block_that_is_only_a_little_softer():
    sightings = seen(1, range(8), x=1, y=1, score=0.8) + seen(1, [8], x=1, y=1, score=0.75)
    assert Roster(PAPER_ROOM, sightings).participants()[0].turns == ((0, 9 * 0.625),)


def test_blocks_give_names_and_turns_in_little_memory():
    where = {"y": 1.0, "z": 1.4, "score": 0.8, "sigma": 0.1, "azimuth": 0.0, "azimuth_sigma": 1.0}
    roster = Roster(PAPER_ROOM)
    assert roster.participants() == []
    tracemalloc.start()
    for n in range(5760):  # ids 3 and 5 speak for 5 s each, with a pause in every turn
        id = 5 - 2 * (n // 8 % 2)
        talkers = (Talker(id=id, x=float(id), **where),) * (n % 8 != 3)
        roster.add(Block(start=n * 0.625, end=(n + 1) * 0.625, talkers=talkers))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 500_000
    first, second = roster.participants()
    assert (first.name, first.place.id, first.turns[0], first.seconds) == (
        "talker1",
        3,
        (5, 10),
        1800,
    )
    assert (second.name, second.turns[:2]) == ("talker2", ((0, 5), (10, 15)))


def test_a_doubtful_id_is_a_person_unless_it_may_be_a_stronger_ones_echo():
    doubtful = seen(1, range(40), x=1, y=1, score=0.6, existence=0.5)
    assert spots(doubtful) == [(1, 1, 1)]
    assert spots(doubtful + seen(2, range(40), x=5, y=1, score=0.9, existence=0.99)) == [(2, 5, 1)]
