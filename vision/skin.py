"""The paper's detector: skin colour with gradient histograms (Khan et al., section II-B.1).

The paper gives no more detail than that. Here a head is an upright ellipse with more skin colour
inside than around it, whose outline has gradients in the histogram bins normal to it. Its centre
stands for the mouth, as in the paper.
"""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from stochloc.golden.arrays import Floats

from .detection import Detection, Image, distinct

_SKIN_YCRCB = np.array([[20, 133, 77], [255, 173, 127]])  # Chai and Ngan's chroma range
_HALF_AXES = (7, 10)  # pixels; the image is scaled to fit the ellipse
_WIDTHS = np.geomspace(0.07, 0.34, 8)  # of the frame's shorter side
_BINS = 8
_FAINT_GRADIENT = 20.0
_HEAD = 0.4


def detect_skin(image: Image) -> list[Detection]:
    """The heads in one frame."""
    found = []
    scaled = image
    for width in (_WIDTHS * min(image.shape[:2])).tolist():
        step = width / (2 * _HALF_AXES[0])
        size = [max(1, round(length / step)) for length in image.shape[1::-1]]
        scaled = np.asarray(cv2.resize(scaled, size, interpolation=cv2.INTER_AREA), np.uint8)
        scores = np.sqrt(np.maximum(_colour(scaled), 0) * np.maximum(_outline(scaled), 0))
        peaks = (scores >= _HEAD) & (scores == cv2.dilate(scores, np.ones((5, 5), np.uint8)))
        found += [
            Detection((x + 0.5) * step, (y + 0.5) * step, width, float(scores[y, x]))
            for y, x in np.argwhere(peaks).tolist()
        ]
    return distinct(found)


def _colour(image: Image) -> Floats:
    """At each pixel, the share of skin inside an ellipse less the share around it."""
    skin = cv2.inRange(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), *_SKIN_YCRCB)
    return np.asarray(cv2.filter2D(skin, cv2.CV_32F, _templates()[0] / 255))


def _outline(image: Image) -> Floats:
    """At each pixel, how well the gradient histograms around it fit an ellipse, up to 1."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    strength, angle = cv2.cartToPolar(across, down)
    votes = strength / (strength + _FAINT_GRADIENT)
    bins = np.rint(angle * (_BINS / np.pi)).astype(int) % _BINS
    fits = [cv2.filter2D(votes * (bins == k), -1, ring) for k, ring in enumerate(_templates()[1])]
    return np.asarray(np.sum(fits, axis=0))


@cache
def _templates() -> tuple[Floats, Floats]:
    """The kernel for skin, and one for each bin of the histograms."""
    a, b = _HALF_AXES
    y, x = np.mgrid[-2 * b : 2 * b + 1, -2 * a : 2 * a + 1]
    radius = np.hypot(x / a, y / b)
    inside, around, ring = (
        mask / mask.sum()
        for mask in (radius < 0.9, abs(radius - 1.4) < 0.25, abs(radius - 1) < 0.15)
    )
    misfit = np.arctan2(y / b**2, x / a**2) - np.arange(_BINS)[:, None, None] * np.pi / _BINS
    return inside - around, ring * np.cos(2 * misfit)
