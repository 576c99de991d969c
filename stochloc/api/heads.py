"""From calibrated cameras' frames to talkers' heads in 3D, frame by frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stochloc.eda.progress import log
from stochloc.files.models import FACE
from stochloc.files.room_file import RoomLike, as_room
from stochloc.files.video import MAX_CAMERAS, Footage, in_step
from stochloc.golden.errors import InputError, require_known, require_range
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.vision.blazeface import BlazeFace
from stochloc.vision.camera import Camera
from stochloc.vision.detection import Detection, Detector, Image, upright
from stochloc.vision.matching import match_heads
from stochloc.vision.skin import detect_skin
from stochloc.vision.tracks import Track, Tracks

DETECTORS: dict[str, Callable[[], Detector]] = {
    "face": lambda: BlazeFace(FACE.read()),
    "paper": lambda: detect_skin,
}
_MIN_BASELINE = 0.01


@dataclass(frozen=True, kw_only=True)
class Head:
    """One person's mouth. A `predicted` head is hidden, and held where it was last seen."""

    id: int
    x: float
    y: float
    z: float
    score: float
    sigma: float
    azimuth: float
    predicted: bool

    def as_json(self) -> dict[str, Any]:
        return {
            key: round(value, 3) if isinstance(value, float) else value
            for key, value in asdict(self).items()
        }


@dataclass(frozen=True, kw_only=True)
class HeadFrame:
    """The heads between `start` and `end`, in seconds, and each camera's `detections`."""

    start: float
    end: float
    talkers: tuple[Head, ...]
    detections: tuple[list[Detection], ...] = field(repr=False)


def find_heads(
    videos: Sequence[Iterable[ArrayLike]],
    cameras: Sequence[Camera],
    rate: float,
    *,
    detector: str = "face",
    room: RoomLike = PAPER_ROOM,
) -> list[HeadFrame]:
    """Find the heads in `videos`, one for each camera, as `stochloc heads` does.

    A video is its frames, `rate` a second, each 8-bit and (height, width, 3) in OpenCV's order:
    blue, green, red. `room` gives the array from which azimuths are seen.
    """
    room = as_room(room)
    require_range("the frame rate", rate, 0.001, 10_000)
    views = [
        Footage(f"video {number}", map(np.asarray, video), rate)
        for number, video in enumerate(videos, 1)
    ]
    return [frame for frame, _ in watch(views, cameras, detector, room)]


def watch(
    views: Sequence[Footage], cameras: Sequence[Camera], detector: str, room: Room
) -> Iterator[tuple[HeadFrame, list[Image]]]:
    """Yield the heads of each frame as soon as it has been seen, with its images."""
    require_known(detector, DETECTORS, "detector")
    _check_rig(views, cameras)
    detectors = [upright(DETECTORS[detector](), camera.quarter_turns) for camera in cameras]
    tracks, rate = Tracks(), views[0].rate
    chances = matched = 0
    with ThreadPoolExecutor() as pool:
        for number, images in enumerate(in_step(views)):
            for view, camera, image in zip(views, cameras, images, strict=True):
                if image.dtype != np.uint8 or image.shape[2:] != (3,):
                    raise InputError(f"{view.name}: a frame must be 8-bit and (height, width, 3)")
                camera.require_size(image.shape[1], image.shape[0], view.name)
            start, end = number / rate, (number + 1) / rate
            found = tuple(pool.map(lambda detect, image: detect(image), detectors, images))
            matches = match_heads(cameras, found, tracks.points(start))
            heads = tuple(_head(track, start, room) for track in tracks.update(start, matches))
            chances += sum(map(bool, found)) >= 2
            matched += bool(matches)
            yield HeadFrame(start=start, end=end, talkers=heads, detections=found), images
    if 2 * matched < chances:
        log.warning(
            f"the views' faces fit the calibration in only {matched} of {chances} frames; "
            "check the videos' order, that they start together, and the calibration's unit"
        )


def _check_rig(views: Sequence[Footage], cameras: Sequence[Camera]) -> None:
    require_range("the number of videos", len(views), 2, MAX_CAMERAS)
    if len(cameras) != len(views):
        raise InputError(f"there are {len(views)} videos but {len(cameras)} cameras")
    if max(math.dist(a.centre, b.centre) for a, b in combinations(cameras, 2)) < _MIN_BASELINE:
        raise InputError("the calibration has no poses: it puts all the cameras in one place")


def _head(track: Track, time: float, room: Room) -> Head:
    x, y, z = track.match.point.tolist()
    return Head(
        id=track.id,
        x=x,
        y=y,
        z=z,
        score=track.match.score,
        sigma=track.sigma(time),
        azimuth=float(room.azimuths((x, y))),
        predicted=track.seen < time,
    )
