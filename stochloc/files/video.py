"""Reads and writes videos and still images."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from stochloc.eda.errors import ToolError
from stochloc.eda.progress import log
from stochloc.golden.errors import InputError, require_known, require_range
from stochloc.vision.detection import Image

MAX_CAMERAS = 16
_CODECS = {".mp4": "mp4v", ".avi": "MJPG"}
_MAX_ROWS = 8
_MAX_RATE = 1000.0


@dataclass(frozen=True)
class Footage:
    """One camera's frames, `rate` a second (infinite for a still)."""

    name: str
    frames: Iterator[Image]
    rate: float


def open_views(names: Sequence[str]) -> list[Footage]:
    """The footage of each camera of a rig."""
    require_range("the number of videos", len(names), 2, MAX_CAMERAS)
    views = [open_footage(name) for name in names]
    if len({Path(name).resolve() for name in names}) < len(names):
        raise InputError("a video is given twice; each camera needs its own")
    if len({math.isinf(view.rate) for view in views}) > 1:
        raise InputError("give all videos or all still images, not some of each")
    return views


def open_footage(name: str) -> Footage:
    """The video or still image in the file `name`."""
    path = Path(name).absolute()  # so that FFmpeg never takes the name for an address
    if not path.is_file():
        raise InputError(f"{name}: no such file")
    if cv2.haveImageReader(str(path)):
        if (still := cv2.imread(str(path))) is not None:
            return Footage(name, iter([np.asarray(still, np.uint8)]), math.inf)
    else:
        capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
        rate = capture.get(cv2.CAP_PROP_FPS)
        if rate > 0 and capture.grab():
            return Footage(name, _frames(capture), rate)
    raise InputError(f"{name}: not a video or an image that OpenCV can read")


def _frames(capture: cv2.VideoCapture) -> Iterator[Image]:
    read, frame = capture.retrieve()
    while read:
        yield np.asarray(frame, np.uint8)
        read, frame = capture.read()


def in_step(views: Sequence[Footage]) -> Iterator[list[Image]]:
    """Each frame of the first view with the nearest in time of the others, until one ends."""
    streams = [_at_rate(view, views[0].rate) for view in views]
    for number, images in enumerate(itertools.zip_longest(*streams)):
        ended = [view.name for view, image in zip(views, images, strict=True) if image is None]
        if ended:
            log.warning(f"{ended[0]} ends first, so only {number} frames are used")
            return
        yield list(images)


def _at_rate(view: Footage, rate: float) -> Iterator[Image]:
    step = 1.0 if view.rate == rate else view.rate / rate
    given = 0
    for number, frame in enumerate(view.frames):
        while given * step < number + 0.5:
            yield frame
            given += 1


@contextmanager
def writing_frames(path: Path, rate: float) -> Iterator[Callable[[Image], None]]:
    """Yield a function that takes frames, `rate` a second, for the file at `path`.

    A video holds them all. A picture holds a few, evenly spread, one below another.
    """
    suffix = path.suffix.lower()
    require_known(suffix, (*_CODECS, ".png", ".jpg", ".jpeg"), "kind of plot")
    video = cv2.VideoWriter()
    rows: list[Image] = []
    numbers, stride = itertools.count(), 1

    def record(frame: Image) -> None:
        if not video.isOpened():
            codec = cv2.VideoWriter.fourcc(*_CODECS[suffix])
            if not video.open(
                str(path.absolute()), codec, min(rate, _MAX_RATE), frame.shape[1::-1]
            ):
                raise ToolError(f"OpenCV cannot write {path.name}; try a .png")
        video.write(frame)

    def sample(frame: Image) -> None:
        nonlocal stride
        if next(numbers) % stride == 0:
            rows.append(frame)
        if len(rows) > _MAX_ROWS:
            del rows[1::2]
            stride *= 2

    try:
        yield record if suffix in _CODECS else sample
    finally:
        video.release()
    if rows:
        path.write_bytes(cv2.imencode(suffix, np.vstack(rows))[1].tobytes())
