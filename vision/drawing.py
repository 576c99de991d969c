"""Draws detections and heads on a camera's frame."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import cv2
import numpy as np

from .camera import Camera
from .detection import Detection, Image

_HEIGHT = 360
_DETECTED, _HEAD = (0, 220, 255), (80, 255, 80)


def annotated(
    image: Image,
    camera: Camera,
    detections: Iterable[Detection],
    heads: Mapping[str, Sequence[float]],
) -> Image:
    """A small copy of `image`, with a box on each detection and a labelled cross on each head."""
    scale = _HEIGHT / len(image)
    size = (2 * round(scale * image.shape[1] / 2), _HEIGHT)  # video codecs need even sides
    canvas = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    for detection in detections:
        x, y, width = (round(scale * value) for value in detection[:3])
        cv2.rectangle(canvas, (x - width // 2, y - width // 2, width, width), _DETECTED)
    for label, point in heads.items():
        if (camera.rotation @ point + camera.translation)[2] > 0:
            x, y = np.clip(scale * camera.project(point)[0], -1e4, 1e4).astype(int).tolist()
            cv2.drawMarker(canvas, (x, y), _HEAD, markerSize=12, thickness=2)
            cv2.putText(canvas, label, (x + 10, y + 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _HEAD, 2)
    return np.asarray(canvas, np.uint8)
