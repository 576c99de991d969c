import numpy as np
import pytest

from stochloc.files.models import FACE
from stochloc.vision.blazeface import BlazeFace
from tests.cameras import RIG, detection, photograph

LOOKS = {
    "as taken": lambda image: image,
    "grey": lambda image: image[..., [1, 1, 1]],
    "blue": lambda image: image[..., ::-1].copy(),
    "dim": lambda image: image // 3,
}


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("point", [(0, 0.05, 0.5), (-0.7, 0.2, 1.5), (1.5, -0.6, 3.5)])
def test_finds_the_mouth_near_and_far_in_any_colour(point, look):
    (face,) = BlazeFace(FACE.read())(LOOKS[look](photograph(RIG[0], [point])))
    truth = detection(RIG[0], point)
    assert face[:2] == pytest.approx(truth[:2], abs=0.15 * truth.width)
    assert face.width == pytest.approx(truth.width, rel=0.25)


def test_a_small_newcomer_is_found_within_a_sweep_and_then_kept():
    detect, image = BlazeFace(FACE.read()), photograph(RIG[0], [(1.5, -0.6, 3.5)])
    assert detect(np.zeros_like(image)) == []
    assert [len(detect(image)) for _ in range(11)][7:] == [1] * 4
