from dataclasses import replace

import numpy as np
import pytest

from stochloc import InputError
from stochloc.vision.camera import triangulate
from tests.cameras import RIG

EDGE = np.array([-0.9, 0.5, 1.8])


@pytest.mark.parametrize("lens", [{}, {"fisheye": True, "distortion": [0.1, -0.02, 0, 0]}])
def test_rays_undo_the_lens(lens):
    cameras = [replace(camera, **lens) for camera in RIG]
    rays = np.vstack([camera.rays(camera.project(EDGE)) for camera in cameras])
    point, _ = triangulate(np.array([c.centre for c in cameras]), rays, np.full(2, 0.01))
    assert point == pytest.approx(EDGE, abs=1e-4)


def test_covariance_matches_the_scatter():
    rng, centres = np.random.default_rng(0), np.array([camera.centre for camera in RIG])
    points = []
    for _ in range(500):
        rays = (EDGE - centres) / np.linalg.norm(EDGE - centres, axis=1, keepdims=True)
        rays += rng.normal(0, 0.003, (2, 3))
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        point, covariance = triangulate(centres, rays, np.full(2, 0.003))
        points.append(point)
    assert np.var(points, axis=0).sum() == pytest.approx(covariance.trace(), rel=0.25)


def test_placing_turns_about_x_then_z_then_moves():
    camera = RIG[0].placed((3, 1, 1.5), (270, 0, 90))
    assert camera.centre == pytest.approx((3, 1, 1.5))
    assert camera.project([1, 1, 1.7]) == pytest.approx(RIG[0].project([0, -0.2, 2]))


@pytest.mark.parametrize(
    "change",
    [
        {"rotation": 2 * np.eye(3)},
        {"rotation": -np.eye(3)},
        {"matrix": RIG[0].matrix.T},
        {"translation": [0, np.nan, 0]},
        {"distortion": "none"},
    ],
)
def test_nonsense_is_refused_by_name(change):
    with pytest.raises(InputError, match=next(iter(change))):
        replace(RIG[0], **change)


def test_an_unstated_size_is_judged_by_the_principal_point():
    camera = replace(RIG[0], size=None)
    camera.require_size(640, 360, "a")
    with pytest.raises(InputError, match="about 644x356"):
        camera.require_size(1280, 720, "a")
