"""The `everyday` suite: rooms, talkers and arrays as users have them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyroomacoustics as pra
from numpy.random import Generator
from scipy import signal

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room
from stochloc.golden.scene import add_noise

from .visits import Visit

SECONDS = 5
RATE = 16_000
_SIZES = (4.0, 4.0, 2.5), (7.0, 7.0, 3.2)
_RT60S = 0.2, 0.7
_MOUTHS = 1.1, 1.8
_FROM_WALLS, _APART, _FROM_MICROPHONES = 0.2, 1.0, 0.3
_MISPLACED = 0.003
_FAN_DB = -20, -10
_SNR_DB = 30
# A talker is 10 dB quieter behind than in front, as around 2 kHz.
_OMNIDIRECTIONAL_SHARE = 0.66
_MOST_REFLECTIONS = 40


def ring(count: int, radius: float, centre: Sequence[float]) -> Floats:
    angles = 2 * np.pi * np.arange(count) / count
    return np.asarray(centre + radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles])


def _pairs(x: float, y: float, z: float, rng: Generator) -> Floats:
    along = (-0.1, 0.1)
    return np.array(
        [(x / 2 + d, 0.03, 1.4) for d in along] + [(0.03, y / 2 + d, 1.4) for d in along]
    )


def _spread(x: float, y: float, z: float, rng: Generator) -> Floats:
    a, b, c, d = rng.uniform(0.1, 0.5, 4)
    plan = [(a * x, 0.05), (x - 0.05, b * y), (x - c * x, y - 0.05), (0.05, y - d * y)]
    return np.column_stack([plan, rng.uniform(1.0, 2.2, 4)])


def _ceiling(x: float, y: float, z: float, rng: Generator) -> Floats:
    return np.array([(i * x / 4, j * y / 4, z - 0.03) for i in (1, 3) for j in (1, 3)])


def _line(x: float, y: float, z: float, rng: Generator) -> Floats:
    return np.array([(x / 2 + 0.3 * (n - 3.5), 0.05, 1.2) for n in range(8)])


def _table_ring(x: float, y: float, z: float, rng: Generator) -> Floats:
    return ring(8, 0.1, [x * rng.uniform(0.4, 0.6), y * rng.uniform(0.4, 0.6), 0.76])


#: Each kind of array, from the size of the room.
LAYOUTS: dict[str, Callable[[float, float, float, Generator], Floats]] = {
    "pairs": _pairs,
    "spread": _spread,
    "ceiling": _ceiling,
    "line": _line,
    "ring": _table_ring,
}


def visit(layout: str, clips: Sequence[Floats], seed: int, fan_gain_db: float = 0) -> Visit:
    """One to three talkers of equal power, who all read for `SECONDS`, with their pauses.

    The `clips` are at `RATE`.
    """
    rng, talkers, has_fan = np.random.default_rng(seed), seed % 3 + 1, seed % 2
    size, rt60 = rng.uniform(*_SIZES), rng.uniform(*_RT60S)
    x, y, z = size
    room = Room(size=(x, y, z), microphones=tuple(map(tuple, LAYOUTS[layout](x, y, z, rng))))
    spots = _spots(room, talkers + has_fan, rng)
    spots[talkers:, 2] = rng.uniform(0.3, 1.0)

    absorption, order = pra.inverse_sabine(rt60, size)
    box = pra.ShoeBox(
        size,
        fs=RATE,
        materials=pra.Material(absorption),
        max_order=min(order, _MOST_REFLECTIONS),
    )
    for spot in spots:
        facing = pra.DirectionVector(azimuth=rng.uniform(0, 360), colatitude=90)
        box.add_source(spot, directivity=pra.CardioidFamily(facing, p=_OMNIDIRECTIONAL_SHARE))
    box.add_microphone_array(rng.normal(room.microphones, _MISPLACED).T)
    box.compute_rir()

    length = SECONDS * RATE
    sounds = [
        np.resize(np.roll(clips[n], rng.integers(len(clips[n]))), length) / clips[n].std()
        for n in np.resize(rng.permutation(len(clips)), talkers).tolist()
    ]
    if has_fan:
        rumble = signal.butter(2, 1500, fs=RATE, output="sos")
        fan = signal.sosfilt(rumble, rng.standard_normal(length + RATE))
        sounds.append(fan / fan.std() * 10 ** ((rng.uniform(*_FAN_DB) + fan_gain_db) / 20))
    audio: Floats = np.zeros((length, len(room.microphones)))
    for microphone, responses in enumerate(box.rir):
        for sound, response in zip(sounds, responses, strict=True):
            audio[:, microphone] += signal.oaconvolve(sound, response)[: len(sound)][-length:]
    audio = add_noise(audio, _SNR_DB, rng)
    audio *= 0.5 / np.abs(audio).max()
    return Visit(room, audio.astype(np.float32), spots[:talkers], rate=RATE)


def mismeasured(room: Room, metres: float, rng: Generator) -> Room:
    """`room` with each wall so many `metres` off, either way, but still behind the microphones."""
    microphones = np.array(room.microphones)
    low, high = rng.choice([-metres, metres], (2, 3))
    low = np.where(low > microphones.min(axis=0), -low, low)
    high = np.where(room.size + high < microphones.max(axis=0), -high, high)
    return replace(room, size=tuple(room.size + high - low), microphones=microphones - low)


def _spots(room: Room, count: int, rng: Generator) -> Floats:
    x, y, _ = np.subtract(room.size, _FROM_WALLS)
    while True:
        spots = rng.uniform((_FROM_WALLS, _FROM_WALLS, _MOUTHS[0]), (x, y, _MOUTHS[1]), (count, 3))
        gaps = np.linalg.norm(spots[:, None, :2] - spots[:, :2], axis=-1)[np.triu_indices(count, 1)]
        if np.all(gaps >= _APART) and room.distances(spots).min() >= _FROM_MICROPHONES:
            return spots
