"""A stereo rig, and pictures of people in front of it."""

import math

import cv2
import numpy as np
from matplotlib.cbook import get_sample_data

from stochloc.vision.camera import Camera
from stochloc.vision.detection import Detection
from stochloc.vision.matching import FACE_WIDTH

SIZE = (640, 360)
MATRIX = np.array([[450.0, 0, 322], [0, 452, 178], [0, 0, 1]])
DISTORTION = np.array([-0.2, 0.05, 0.001, -0.002, 0.0])

# The portrait that Matplotlib ships, with its mouth and the width of its face in pixels.
PORTRAIT = cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False)))
MOUTH, PORTRAIT_FACE = np.array([267, 272]), 200


def camera_at(x):
    """A camera at (x, 0, 0), turned toward (0, 0, 2)."""
    rotation = cv2.Rodrigues(np.array([0, math.atan2(x, 2), 0]))[0]
    translation = -rotation @ (x, 0, 0)
    return Camera(
        matrix=MATRIX, distortion=DISTORTION, rotation=rotation, translation=translation, size=SIZE
    )


RIG = [camera_at(0), camera_at(0.8)]


def detection(camera, point, width=FACE_WIDTH):
    """What a perfect detector says of a face at `point`."""
    half = width / 2 * camera.rotation[0]
    mouth, left, right = camera.project(np.add(point, [0 * half, -half, half]))
    return Detection(*mouth, math.dist(left, right), 0.9)


def photograph(camera, points):
    """A grey wall, and the portrait with its mouth at each of `points`."""
    image = np.full((*SIZE[::-1], 3), 110, np.uint8)
    for point in points:
        x, y, width, _ = detection(camera, point)
        scale = width / PORTRAIT_FACE
        small = cv2.resize(PORTRAIT, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        shift = np.column_stack([np.eye(2), (x, y) - scale * MOUTH])
        cv2.warpAffine(small, shift, SIZE, image, borderMode=cv2.BORDER_TRANSPARENT)
    return image


def write_stereo(path, **changes):
    """Save `RIG` as OpenCV does; a change to None leaves that entry out."""
    entries = {"M1": MATRIX, "D1": DISTORTION, "M2": MATRIX, "D2": DISTORTION, "R1": np.eye(3)}
    entries |= {"R": RIG[1].rotation, "T": RIG[1].translation, "image_size": np.array([SIZE], "i4")}
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in (entries | changes).items():
        if value is not None:
            storage.write(key, value)
    storage.release()
    return path


def write_video(path, frames, rate=10):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), rate, SIZE)
    for frame in frames:
        video.write(frame)
    video.release()
    return path
