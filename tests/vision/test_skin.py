import cv2
import numpy as np
import pytest

from stochloc.vision.skin import detect_skin

SKIN = (120, 150, 200)


def oval(colour):
    return cv2.ellipse(np.full((360, 640, 3), 60, np.uint8), ((300, 150), (56, 80), 0), colour, -1)


def test_finds_the_centre_of_a_skin_coloured_oval():
    (head,) = detect_skin(oval(SKIN))
    assert head[:2] == pytest.approx((300, 150), abs=5)
    assert head.width == pytest.approx(56, rel=0.2)


def test_needs_both_colour_and_outline():
    assert detect_skin(oval(SKIN[::-1])) == []
    assert detect_skin(np.full((360, 640, 3), SKIN, np.uint8)) == []
