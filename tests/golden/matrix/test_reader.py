import numpy as np
import pytest

from stochloc.golden.matrix.reader import SCORE_SHIFT, WHOLE_SHARE, Stress
from stochloc.golden.matrix.results import Bank
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.search import Found
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.geometry import make_table, parameters_for

MACHINE = parameters_for(PAPER_ROOM, {})
TABLE = make_table(PAPER_ROOM, MACHINE)
READER = Chip(MACHINE, TABLE).reader


def line(i, j):
    return TABLE.places.tolist().index(32 * i + j)


def reading(weights, quiet=()):
    totals = np.zeros(1024)
    totals[list(weights)] = list(weights.values())
    return READER.open(Bank(totals, totals * np.isin(np.arange(1024), quiet)))


def test_a_share_falls_from_the_whole_to_nothing_with_the_distance():
    [shares] = READER.shares(
        np.array([line(8, 24)]), np.array([line(8 + n, 24 - n) for n in (0, 1, 3, 16)])
    )
    assert WHOLE_SHARE - 5 <= shares[0] <= WHOLE_SHARE
    assert shares[0] > shares[1] > shares[2] > shares[3]
    assert shares[3] < WHOLE_SHARE / 10


def test_scattered_votes_beat_one_heavier_and_their_middle_wins():
    scattered = {line(19, 20): 100, line(20, 20): 100, line(21, 20): 100}
    assert reading({line(5, 8): 200, **scattered}).best(()).line == line(20, 20)


def test_a_talker_claims_its_own_votes_and_leaves_the_others_theirs():
    near, far = line(20, 20), line(5, 24)
    read = reading({near: 900, line(21, 20): 500, far: 300}, quiet=[far])
    first, second = read.best(()), read.best([near])
    assert (first.line, second.line) == (near, far)
    assert first.quiet < first.score / 10 and second.quiet == second.score
    assert read.best([near, far]) == reading({}).best(()) == Found(0, 0, 0)


def test_a_lone_vote_scores_a_power_of_its_share_beyond_chance_times_the_prior():
    middle, by_the_wall = line(16, 16), line(16, 0)
    [[share]], [bar] = READER.shares(*[np.array([middle])] * 2), READER.bars((), np.array([middle]))
    credit = WHOLE_SHARE * ((int(share) - bar) / WHOLE_SHARE) ** MACHINE.vote_rule.excess_power
    score = 256 * round(credit) >> SCORE_SHIFT
    assert [reading({n: 256}).best(()).score for n in (middle, by_the_wall)] == [score, score // 2]


def test_odds_are_squared_until_they_are_high():
    stress = Stress(1000)
    odds = [stress(Found(0, score)).score / stress.half_score for score in (500, 1000, 2000, 8000)]
    assert odds == pytest.approx([1 / 4, 1, 4, 32], rel=0.05)
    least = stress.least(0.2)
    below, above = (stress(Found(0, n)).score / stress.half_score for n in (least, least + 1))
    assert below <= 1 / 4 < above
