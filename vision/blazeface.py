"""The default detector: MediaPipe's full-range BlazeFace network, run by LiteRT.

The network sees 192 pixels square and misses faces under a twentieth of that, so it searches the
frame in tiles of two sizes. Each find then gets a close look, centred and at the scale that suits
the network, which places the mouth and drops most false finds.
"""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from .detection import Detection, Image, distinct

_SIDE = 192
_ANCHOR_STEP = 4
_WIDTH, _MOUTH = 2, slice(10, 12)  # columns of the network's boxes

_TILE_SIDES = (1.0, 0.55)  # of the frame's shorter side
_MEMORY = 6  # frames
_SMALLEST = 0.025  # face, also of the shorter side
_OVERLAP = 0.15
_CLOSE_LOOK = 3.5  # face widths
_WORTH_A_LOOK = 0.45
_FACE = 0.55


class _Square(NamedTuple):
    """A part of the frame, by its centre and side in pixels."""

    x: float
    y: float
    side: float


class BlazeFace:
    """Finds the faces in one camera's frames.

    The first frame is searched whole. After that, known faces are followed in every frame, and the
    tiles of each size take turns: at 16:9 a new face waits up to one frame, or seven if small.
    """

    def __init__(self, model: bytes) -> None:
        self._network = Interpreter(model_content=model, num_threads=1)
        with _muted_stderr():
            self._network.allocate_tensors()
        self._input = self._network.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._network.get_output_details()]
        self._recent: deque[list[Detection]] = deque(maxlen=_MEMORY)
        self._frames = 0

    def __call__(self, image: Image) -> list[Detection]:
        pyramid = [image]
        while min(pyramid[-1].shape[:2]) >= _SIDE:
            half = cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            pyramid.append(np.asarray(half, np.uint8))
        layers = [_tiles(image, share) for share in _TILE_SIDES]
        if self._recent:
            layers = [[layer[self._frames % len(layer)]] for layer in layers]
        finds = [find for layer in layers for tile in layer for find in self._look(pyramid, tile)]
        # Where a face has just been is worth a look too, newest first.
        remembered = (
            face._replace(score=-age) for age, old in enumerate(self._recent) for face in old
        )
        faces = distinct(
            face
            for find in distinct([*finds, *remembered])
            for face in self._look(pyramid, _Square(find.x, find.y, _CLOSE_LOOK * find.width))
            if face.score >= _FACE and math.dist(face[:2], find[:2]) < find.width
        )
        self._recent.appendleft(faces)
        self._frames += 1
        return faces

    def _look(self, pyramid: list[Image], square: _Square) -> list[Detection]:
        step = square.side / _SIDE
        corner = np.array(square[:2]) - square.side / 2
        level = int(np.clip(math.log2(step) + 0.25, 0, len(pyramid) - 1))
        to_level = np.column_stack([step * np.eye(2), corner + step / 2]) / 2**level
        to_level[:, 2] -= 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(pyramid[level], to_level, (_SIDE, _SIDE), flags=flags)
        rgb = cv2.cvtColor(crop, cv2.COLOR_BGR2RGB).astype(np.float32)
        self._network.set_tensor(self._input, rgb[None] / 127.5 - 1)
        self._network.invoke()
        boxes, logits = (self._network.get_tensor(output)[0] for output in self._outputs)

        scores = 0.5 + 0.5 * np.tanh(logits[:, 0] / 2)
        widths = step * boxes[:, _WIDTH]
        large = widths >= _SMALLEST * min(pyramid[0].shape[:2])
        hits = np.flatnonzero(large & (scores >= _WORTH_A_LOOK))
        rows, columns = np.divmod(hits, _SIDE // _ANCHOR_STEP)
        anchors = (np.column_stack([columns, rows]) + 0.5) * _ANCHOR_STEP
        mouths = corner + step * (anchors + boxes[hits, _MOUTH])
        found = np.column_stack([mouths, widths[hits], scores[hits]])
        return distinct(Detection(*row) for row in found.tolist())


def _tiles(image: Image, share: float) -> list[_Square]:
    """Overlapping squares that cover `image`, each `share` of its shorter side."""
    side = share * min(image.shape[:2])
    stride = side * (1 - _OVERLAP)
    ys, xs = (
        np.linspace(side / 2, length - side / 2, 1 + math.ceil((length - side) / stride))
        for length in image.shape[:2]
    )
    return [_Square(x, y, side) for y in ys for x in xs]


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """LiteRT announces its back end from C++, and has no setting to stop that."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as null:  # noqa: PTH123
            os.dup2(null.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
