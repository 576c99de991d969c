import numpy as np
import pytest

from stochloc.vision.matching import match_heads
from tests.cameras import RIG, camera_at, detection


def views_of(points, cameras=RIG, **options):
    return [[detection(camera, point, **options) for point in points] for camera in cameras]


def test_people_in_one_epipolar_plane_are_not_crossed():
    rng = np.random.default_rng(0)
    for _ in range(50):
        points = [(x, 0, rng.uniform(1.5, 2.5)) for x in (-0.4, 0.3)]
        views = [
            [each._replace(x=each.x + rng.normal(0, 3), y=each.y + rng.normal(0, 3)) for each in v]
            for v in views_of(points)
        ]
        members = {match.members for match in match_heads(RIG, [views[0], views[1][::-1]])}
        assert members == {frozenset({(0, 0), (1, 1)}), frozenset({(0, 1), (1, 0)})}


def test_three_views_give_each_head_once_though_one_view_misses_it():
    cameras, points = [*RIG, camera_at(-0.9)], [(-0.4, 0, 2), (0.4, 0.1, 2.2)]
    views = views_of(points, cameras)
    del views[0][1]
    matches = sorted(match_heads(cameras, views), key=lambda match: match.point[0])
    assert [len(match.members) for match in matches] == [3, 2]
    assert np.allclose([match.point for match in matches], points, atol=1e-3)


def test_what_does_not_reproject_is_rejected():
    assert not match_heads(RIG, [[detection(RIG[0], (0, 0, 2))], [detection(RIG[1], (0, 0.2, 2))]])


def test_rays_that_meet_behind_the_cameras_are_rejected():
    assert not match_heads(RIG, views_of([(0.4, 0, -2)]))


@pytest.mark.parametrize(("width", "heads"), [(0.06, 0), (0.12, 1), (0.2, 1), (0.5, 0)])
def test_a_head_has_a_human_size(width, heads):
    assert len(match_heads(RIG, views_of([(0, 0, 2)], width=width))) == heads


def test_a_pairing_left_open_gives_no_head_unless_both_are_known():
    points = np.array([(0, 0, 2), (0.02, 0, 2.15)])  # nearly in line from the first camera
    assert not match_heads(RIG, views_of(points))
    assert len(match_heads(RIG, views_of(points), list(points))) == 2
