import json
import math
from dataclasses import replace

import numpy as np
import pytest

from stochloc.designs import make_design
from stochloc.golden.results import BlockResult, Pick
from stochloc.golden.room import PAPER_ROOM
from stochloc.tracking import Tracker
from stochloc.tracking.tracker import MAX_TRACKS
from tests.talking import COMPACT, LINE, SPREAD

A, B = (1.7, 4.9), (4.9, 2.1)
CLEAR, FAINT = 0.97, 0.4


def follow(blocks, room=PAPER_ROOM, talkers=None, score=CLEAR):
    """Each block is a list of (x, y), (x, y, score) or (x, y, score, quiet); gives its talkers."""
    design = make_design("stream", room)
    tracker, lines = Tracker(design, talkers), design.candidates

    def pick(x, y, score=score, quiet=0.0):
        return Pick(int(np.hypot(*(lines[:, :2] - (x, y)).T).argmin()), score, quiet)

    results = (sorted((pick(*p) for p in each), key=lambda p: -p.score) for each in blocks)
    return [tracker.update(BlockResult(picks=tuple(picks))) for picks in results]


def off(talker, spot):
    return math.dist((talker.x, talker.y), spot)


def test_a_first_block_is_the_machines_picks():
    [(first, second)] = follow([[A, B]])
    assert (first.id, second.id) == (1, 2)
    assert off(first, A) + off(second, B) < 1e-9
    assert first.azimuth == pytest.approx(math.degrees(math.atan2(4.9 - 1.61, 1.7 - 1.61)))
    assert "mirror" not in json.loads(json.dumps(first.as_json()))


def test_ids_follow_the_place_not_the_order_and_outlast_a_long_silence():
    blocks = follow([[A, B], [B, A], [A, B], [B], *[[]] * 500, [B, A]])
    assert [[t.id for t in block] for block in blocks if block] == [
        [1, 2], [2, 1], [1, 2], [2], [2, 1],
    ]  # fmt: skip


def test_asked_for_two_a_clear_pick_from_quiet_frames_comes_before_a_stray():
    [(_, second)] = follow([[A, (*B, 0.7, 0.7), (1.1, 1.1, 0.05)]], talkers=2)
    assert off(second, B) < 0.1


def test_in_a_lively_room_a_far_talker_is_put_further_out_with_a_wider_sigma():
    [[dry]], [[lively]] = (follow([[(5.5, 3.1)]], score=score) for score in (CLEAR, 0.8))
    assert 0.15 < lively.x - dry.x < 0.8
    assert lively.sigma > 1.25 * dry.sigma


def test_one_clear_word_keeps_its_id():
    blocks = follow([[A], *[[]] * 50, [B], [A]])
    assert (blocks[-2][0].id, blocks[-1][0].id) == (2, 1)


def test_a_clear_newcomer_is_reported_at_once():
    [newcomer] = follow([[A]] * 8 + [[B]], talkers=1)[-1]
    assert (newcomer.id, off(newcomer, B)) == (2, pytest.approx(0))


def test_a_still_talker_settles_through_noise_and_strays():
    rng, spot = np.random.default_rng(0), (3.0, 4.0)
    picks = rng.normal(spot, 0.15, (30, 2)).tolist()
    picks[4::5] = [(x, y, FAINT / 2) for x, y in rng.uniform(0, 6.4, (6, 2))]
    talkers = [t for (t,) in follow([[p] for p in picks], talkers=1, score=FAINT)]
    assert {talker.id for talker in talkers} == {1}
    assert max(off(talker, spot) for talker in talkers[10:]) < 0.15
    assert talkers[-2].sigma < talkers[0].sigma


def test_a_walker_keeps_one_id_and_is_not_left_behind():
    path = [(1.5, 4.5)] * 6 + [(1.5 + 0.6 * n, 4.5 - 0.1 * n) for n in range(1, 7)]
    talkers = [talker for (talker,) in follow([[spot] for spot in path])]
    assert {talker.id for talker in talkers} == {1}
    assert max(map(off, talkers, path)) < 0.3


def test_both_ends_of_a_stride_are_one_talker_but_two_who_stand_as_near_are_two():
    walk = [[(1.5 + 0.6 * n, 4.5)] for n in range(4)]
    both = [(3.9, 4.5), (3.3, 4.5)]
    assert len(follow([*walk, both])[-1]) == 1
    assert len(follow([both[:1]] * 6 + [both])[-1]) == 2


def test_a_faint_stray_is_no_talker_when_counting_but_is_one_when_asked_for():
    blocks = [[A]] * 6 + [[A, (*B, 0.01)]]
    assert len(follow(blocks)[-1]) == 1
    assert len(follow(blocks, talkers=2)[-1]) == 2


def test_strays_use_up_neither_ids_nor_memory():
    rng = np.random.default_rng(1)
    blocks = follow([[A, (*rng.uniform(0, 6.4, 2), 0.01)] for _ in range(600)], talkers=2)
    assert {block[0].id for block in blocks} == {1}
    assert max(block[-1].id for block in blocks) <= MAX_TRACKS


def test_sigma_grows_with_the_distance_and_as_the_score_falls():
    def sigma(spot, score):
        return follow([[spot]], talkers=1, score=score)[0][0].sigma

    assert sigma((5.9, 5.7), CLEAR) > 1.5 * sigma((3.1, 3.1), CLEAR)
    assert sigma(A, 0.01) > 2 * sigma(A, CLEAR)


def test_a_line_of_microphones_reports_the_mirror_and_keeps_to_one_side():
    (first,), (second,) = follow([[(2.1, 4.5)], [(2.1, 1.5)]], LINE)
    assert (first.id, first.y) == (second.id, pytest.approx(second.y))
    assert sorted([first.y, first.mirror.y]) == pytest.approx([1.5, 4.5])
    assert first.as_json()["mirror"]["x"] == 2.1
    assert "mirror" in first.describe()


def test_a_compact_array_gives_a_direction_across_zero_and_no_range():
    [talker] = follow([[(5, 3.1)], [(5, 2.9)], [(5, 2.9)], [(5, 3.1)]], COMPACT)[-1]
    assert (talker.id, talker.x, talker.y, talker.sigma) == (1, None, None, None)
    assert min(talker.azimuth, 360 - talker.azimuth) < 2
    assert 0 < talker.azimuth_sigma < 15
    assert "range unknown" in talker.describe()


def test_a_faint_pick_beside_a_strong_one_stands_for_whoever_fell_silent():
    shadow = (A[0] + 0.2, A[1], 0.1)
    blocks = follow([[A, shadow]] * 4 + [[A, B]] * 3 + [[shadow[:2], (*A, 0.1)]] * 4, talkers=2)
    assert [[talker.id for talker in block] for block in blocks] == [[1]] * 4 + [[1, 2]] * 7
    assert off(blocks[-1][1], B) < 0.1


def test_two_microphones_give_no_position_however_far_apart():
    room = replace(PAPER_ROOM, microphones=((1.0, 0.1, 1.4), (5.0, 0.1, 1.4)))
    [[talker]] = follow([[A]], room)
    assert (talker.x, talker.y, talker.sigma) == (None, None, None)


def test_clutter_that_went_before_does_not_hold_a_talker_back():
    blocks = follow([[(A[0], A[1] + 0.4, 0.08)]] * 6 + [[(*A, 0.5)]] * 3, SPREAD)
    [alone] = follow([[(*A, 0.5)]] * 3, SPREAD)[-1]
    assert off(blocks[-1][0], (alone.x, alone.y)) < 0.05


def test_a_steady_source_gets_no_id_however_strong():
    blocks = follow([[(*A, 0.7), (*B, 0.95, 0.8)]] * 12)
    assert {(talker.id, off(talker, A) < 0.3) for block in blocks for talker in block} == {
        (1, True)
    }


def test_a_faint_talker_who_follows_a_long_loud_one_is_reported_by_the_fourth_block():
    blocks = follow([[(*A, 0.95)]] * 60 + [[(*B, 0.35)]] * 4)
    assert [talker.id for talker in blocks[-1]] == [2]


def test_a_faint_source_that_is_mostly_half_quiet_is_steady():
    blocks = follow([[A, (*B, 0.4, quiet)] for quiet in [0.8, 0.4, 0.5, 0.3, 0.6, 0.5] * 2])
    assert {talker.id for block in blocks for talker in block} == {1}


def test_a_talker_in_line_with_a_fan_is_heard_on_its_track():
    blocks = follow([[(*A, 0.98, quiet)] for quiet in [0.9, 0.9, 0.9, 0.2, 0.9, 0.2]])
    assert [len(block) for block in blocks] == [0, 0, 0, 1, 0, 1]


def test_faint_picks_at_one_place_outweigh_a_stronger_stray():
    strays = np.random.default_rng(0).uniform(0.5, 4.5, (8, 2)) * (1, 0.6)
    blocks = follow([[(*stray, 0.35), (*A, 0.3)] for stray in strays], SPREAD, talkers=1)
    assert off(blocks[-1][0], A) < 0.1


def test_of_two_still_sources_45_degrees_apart_neither_slides_to_the_other():
    def towards(degrees):
        return 3 + 2 * math.cos(math.radians(degrees)), 3 + 2 * math.sin(math.radians(degrees))

    first, between, second = towards(180), (*towards(201), FAINT), towards(225)
    blocks = follow([[first]] * 6 + [[between]] + [[second]] * 6 + [[first]], COMPACT)
    told = [(talker.id, round(talker.azimuth / 45)) for block in blocks[7:] for talker in block]
    assert told == [(2, 5)] * 6 + [(1, 4)]


def test_a_steep_direction_has_its_elevation_and_a_doubtful_azimuth():
    [[level]], [[steep]] = (follow([[(3 + reach, 3)]], COMPACT) for reach in (2, 0.35))
    assert (level.elevation, steep.as_json()["elevation"]) == (0, 80)
    assert steep.azimuth_sigma > 4 * level.azimuth_sigma
    assert "elevation" not in follow([[A]])[0][0].as_json()


def test_sigma_allows_for_the_mouths_height_under_a_ceiling_array():
    angles = np.arange(8) * np.pi / 4
    ring = np.c_[3 + 0.3 * np.cos(angles), 3 + 0.3 * np.sin(angles), np.full(8, 2.7)]
    [talker] = follow([[(4.9, 3.1)]] * 20, replace(PAPER_ROOM, microphones=ring))[-1]
    assert talker.sigma > 0.25  # 0.2 m of height moves it by 0.29 m
    assert talker.elevation == pytest.approx(-34.3, abs=0.5)
