"""Scenes from an office: a meeting, a talker beside a fan, and a talker who walks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyroomacoustics as pra
from scipy import signal
from scipy.spatial.distance import pdist

from stochloc.golden.arrays import Floats
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.scene import add_noise
from stochloc.tracking.turns import Turn

from .scenes import FORGIVEN_TAPS, RATE, Mixture, Stage, image_method

SNR_DB = 30.0
_MOST_REFLECTIONS = 30
_STRIDE = 0.03


@dataclass(frozen=True)
class Meeting(Mixture):
    """With each talker's `turns`, and the first's `path` of (seconds, x, y, z) if it walks."""

    turns: Sequence[Sequence[Turn]]
    path: Floats | None = None


def _around(centre: Floats, radius: float, turns: Floats, height: float) -> Floats:
    offsets = radius * np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    return np.column_stack([centre + offsets, np.full(len(turns), height)])


def ring(count: int, radius: float) -> Room:
    """Microphones on the table of a 6 x 5 x 2.8 m office."""
    array = _around(np.array([2.8, 2.3]), radius, np.arange(count) / count, 0.76)
    return Room(size=(6.0, 5.0, 2.8), microphones=tuple(map(tuple, array.tolist())))


TABLE = ring(8, 0.1)
SPEAKER = ring(4, 0.032)


def seats(room: Room, count: int, rng: np.random.Generator) -> Stage:
    """Talkers 1.3 m from the array and roughly evenly around it, with an RT60 of 0.4 s."""
    turns = (np.arange(count) + rng.uniform(-0.2, 0.2, count) + rng.random()) / count
    positions = _around(room.centre[:2], 1.3, turns, 1.2)
    return Stage(room, positions, [responses_at(room, at, 0.4) for at in positions])


def meeting(stage: Stage, clips: Sequence[Floats], seed: int, seconds: float = 60) -> Meeting:
    """Turns of 1.5-5.5 s. Each starts from 1 s before the last one's end to 0.5 s after it."""
    rng, count = np.random.default_rng(seed), len(stage.positions)
    turns: list[list[Turn]] = [[] for _ in range(count)]
    start, talker = 0.5, 0
    while start < seconds - 6:
        end = start + rng.uniform(1.5, 5.5)
        turns[talker].append(Turn(start, end))
        start, talker = end + rng.uniform(-1, 0.5), (talker + int(rng.integers(1, count))) % count
    dry = readers(clips, count, seconds, rng)
    dry *= within(turns, dry.shape[1])
    images = [heard(*each) for each in zip(dry, stage.responses, strict=True)]
    return recorded(stage, dry, images, turns, rng)


def beside_a_fan(room: Room, clips: Sequence[Floats], seed: int, decibels: float) -> Meeting:
    """One talker for 15 s, and a steady rumble that arrives `decibels` above it."""
    rng = np.random.default_rng(seed)
    both = seats(room, 3, rng) if room != PAPER_ROOM else _standing(room, rng)
    dry = readers(clips, 1, 15, rng)
    rumble = signal.sosfilt(
        signal.butter(2, 1500, fs=RATE, output="sos"), rng.normal(size=dry.size)
    )
    fan = heard(rumble / rumble.std() * 10 ** (decibels / 20), both.responses[1])
    stage = Stage(room, both.positions[:1], both.responses[:1])
    return recorded(stage, dry, [heard(dry[0], both.responses[0]), fan], [[Turn(0, 15)]], rng)


def walk(room: Room, clips: Sequence[Floats], seed: int, seconds: float = 10) -> Meeting:
    """Two talk at once, at an RT60 of 0.3 s. The first walks 3 m in a line, clear of the other.

    No fixed filter turns its dry source into what is heard, so its early sound stands for that.
    """
    rng = np.random.default_rng(seed)
    while True:
        start, end, still = _anywhere(room, 3, rng)
        end = start + 3 * (end - start) / np.linalg.norm(end - start)
        points = np.linspace(start, end, round(3 / _STRIDE) + 1)
        inside = np.all((end > 0.5) & (end < np.subtract(room.size, 0.5)))
        gaps = (room.azimuths(points[:, :2]) - room.azimuths(still[:2]) + 180) % 360 - 180
        if inside and np.abs(gaps).min() > 25 and room.distances(points).min() > 1:
            break
    dry, times = readers(clips, 2, seconds, rng), np.linspace(0, seconds, len(points))
    walking, early = np.zeros((2, dry.shape[1], len(room.microphones)))
    for time, point in zip(times, points, strict=True):
        share = np.maximum(1 - np.abs(np.arange(dry.shape[1]) / RATE - time) / times[1], 0)
        first, taps = int(np.argmax(share > 0)), responses_at(room, point, 0.3)
        for total, length in ((walking, None), (early, FORGIVEN_TAPS)):
            sound = signal.fftconvolve((dry[0] * share)[share > 0, None], taps[:length], axes=0)
            total[first : first + len(sound)] += sound[: len(total) - first]
    dry[0] = early[:, 0]
    responses = [responses_at(room, at, 0.3) for at in (points[len(points) // 2], still)]
    stage = Stage(room, np.stack([np.median(points, axis=0), still]), responses)
    images = [walking / walking.std(), heard(dry[1], responses[1])]
    scene = recorded(stage, dry, images, [[Turn(0, seconds)]] * 2, rng)
    return replace(scene, path=np.column_stack([times, points]))


def within(turns: Sequence[Sequence[Turn]], samples: int, margin: float = 0) -> Floats:
    """1 within `margin` seconds of each talker's `turns`, and else 0: shape (talkers, samples)."""
    flags = np.zeros((len(turns), samples))
    for row, own in zip(flags, turns, strict=True):
        for start, end in own:
            row[max(round((start - margin) * RATE), 0) : round((end + margin) * RATE)] = 1
    return flags


def _anywhere(room: Room, count: int, rng: np.random.Generator) -> Floats:
    floor = rng.uniform(0.5, np.subtract(room.size[:2], 0.5), (count, 2))
    return np.column_stack([floor, np.full(count, room.height)])


def apart(room: Room, count: int, rng: np.random.Generator) -> Stage:
    """Sources anywhere in the room but within 1.2 m of each other, with an RT60 of 0.4 s."""
    while pdist(positions := _anywhere(room, count, rng)).min() < 1.2:
        pass
    return Stage(room, positions, [responses_at(room, at, 0.4) for at in positions])


def _standing(room: Room, rng: np.random.Generator) -> Stage:
    positions = _anywhere(room, 2, rng)
    return Stage(room, positions, [responses_at(room, at, 0.4) for at in positions])


def responses_at(room: Room, position: Floats, rt60: float) -> Floats:
    absorption, order = pra.inverse_sabine(rt60, room.size)
    return image_method(room, position, absorption, min(order, _MOST_REFLECTIONS))


def readers(
    clips: Sequence[Floats], count: int, seconds: float, rng: np.random.Generator
) -> Floats:
    """Different readers at unit power, each looped from anywhere in its clip."""
    chosen = [clips[index] for index in np.resize(rng.permutation(len(clips)), count).tolist()]
    rolled = [np.roll(clip, rng.integers(len(clip))) / clip.std() for clip in chosen]
    return np.stack([np.resize(clip, round(seconds * RATE)) for clip in rolled])


def heard(sound: Floats, responses: Floats) -> Floats:
    """`sound` at the microphones, at its own level wherever it stands."""
    image = signal.oaconvolve(sound[:, None], responses, axes=0)[: len(sound)]
    return np.asarray(image * (sound.std() / (image.std() or 1)))


def recorded(
    stage: Stage,
    dry: Floats,
    images: Sequence[Floats],
    turns: Sequence[Sequence[Turn]],
    rng: np.random.Generator,
) -> Meeting:
    audio = add_noise(np.sum(images, axis=0), SNR_DB, rng)
    first = np.array([image[:, 0] for image in images[: len(dry)]])
    return Meeting(stage, 0.03 * audio / audio.std(), dry, first, turns)
