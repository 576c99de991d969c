from dataclasses import fields

import numpy as np

from bench.localization.visits import tracked
from stochloc.designs import make_design
from stochloc.golden.results import BlockResult, Pick
from stochloc.golden.room import PAPER_ROOM
from stochloc.tracking.parameters import Parameters

A, B = (2.1, 3.1), (3.9, 2.1)


def told(blocks, talkers=None, whole=True):
    """Each block is a list of (x, y, score)."""

    def pick(x, y, score):
        return Pick(int(np.hypot(*(PAPER_ROOM.cells[:, :2] - (x, y)).T).argmin()), score)

    results = [BlockResult(picks=tuple(pick(*p) for p in each)) for each in blocks]
    return tracked(make_design("stream", PAPER_ROOM), results, talkers, whole=whole)


def ids(blocks):
    return [[talker.id for talker in block] for block in blocks]


def test_the_model_is_small():
    assert len(fields(Parameters)) <= 25


def test_a_file_loses_the_stray_that_a_pipe_reports():
    blocks = [[(*A, 0.9)]] * 10 + [[(*B, 0.8)]] + [[(*A, 0.9)]] * 10
    assert ids(told(blocks, whole=False))[10] == [2]
    assert ids(told(blocks)) == [[1]] * 10 + [[]] + [[1]] * 10


def test_early_blocks_gain_from_later_ones():
    blocks = [[(A[0] + 0.2, A[1], 0.5)]] + [[(*A, 0.97)]] * 6
    [[live], *_], [[first], *_] = told(blocks, whole=False), told(blocks)
    assert abs(first.x - A[0]) < 0.07 < abs(live.x - A[0])
    assert first.sigma < live.sigma


def test_a_neighbour_who_takes_the_floor_is_no_walker():
    turns = ([[(*A, 0.97)]] * 5 + [[(A[0] + 0.6, A[1], 0.97)]] * 5) * 2
    assert ids(told(turns)) == ([[1]] * 5 + [[2]] * 5) * 2
    assert ids(told(turns, whole=False))[8:] == [[2]] * 2 + [[1]] * 5 + [[2]] * 5


def test_a_silent_person_stays_in_their_seat_through_others_echoes():
    rng = np.random.default_rng(0)
    echoes = [[(*B, 0.95), (*rng.normal(A, 0.5), 0.1)] for _ in range(400)]
    blocks = told([[(*A, 0.95)]] * 6 + echoes + [[(*A, 0.95)]] * 3)
    assert ids(blocks) == [[1]] * 6 + [[2]] * 400 + [[1]] * 3


def test_asked_for_two_the_one_who_speaks_later_is_already_in_place():
    blocks = told([[(*A, 0.97)]] * 4 + [[(*B, 0.97)]] * 4, talkers=2)
    assert [(talker.id, talker.score > 0) for talker in blocks[0]] == [(1, True), (2, False)]
