"""Scenes beyond the five suites: other arrays, measured rooms, noises and long recordings."""

from __future__ import annotations

import csv
import dataclasses
import hashlib
import pickle
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import signal

from bench.common import REPORTING_SEED, TUNING_SEED, speech_clips
from stochloc.eda.cache import cached
from stochloc.golden import scene, suites
from stochloc.golden.arrays import Floats
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.scene import add_noise, image
from stochloc.golden.suites import SAMPLE_RATE, SUITES, Scene, Suite, excerpt

from . import everyday
from .visits import Visit

BLOCK = round(BLOCK_SECONDS * SAMPLE_RATE)
LONG_BLOCKS = 24
_LONG = LONG_BLOCKS * BLOCK
_LEAD = round(0.3 * SAMPLE_RATE)
_STRIDE = BLOCK // 4
_WALKING_SPEED = 0.8


def room_with(microphones: ArrayLike, size: tuple[float, float, float] = (5.0, 7.0, 2.8)) -> Room:
    points = np.asarray(microphones, float).tolist()
    return Room(size=size, microphones=tuple((x, y, z) for x, y, z in points))


def _pairs(*centres: tuple[float, float, float, float]) -> Room:
    """Pairs 15 cm wide, each from its centre and its angle in degrees."""
    turns = [(x, y, z, np.radians(angle)) for x, y, z, angle in centres]
    return room_with(
        [(x + r * np.cos(a), y + r * np.sin(a), z) for x, y, z, a in turns for r in (-0.075, 0.075)]
    )


_CORNERS = [(0.1, 0.1, 1.2), (4.9, 0.2, 1.8), (4.8, 6.9, 1.0), (0.1, 6.5, 2.0)]
_WALLS = [(2.5, 0.1, 2.0), (2.2, 6.9, 2.2), (0.1, 3.0, 1.0), (4.9, 3.6, 1.4)]
ARRAYS = {
    "3 spread": room_with([*_CORNERS[:2], (2.5, 6.9, 1.0)]),
    "4 spread": room_with(_CORNERS),
    "8 spread": room_with(_CORNERS + _WALLS),
    "3 pairs, above": _pairs((2.5, 0.05, 2.4, 0), (0.05, 3.5, 2.4, 90), (4.95, 5.0, 2.4, 90)),
    "2 pairs, below": _pairs((2.5, 0.05, 0.7, 0), (0.05, 3.5, 0.7, 90)),
    "8 in a 2.1 m line": room_with([(1.45 + 0.3 * n, 0.05, 1.2) for n in range(8)]),
    "16 in pairs": _pairs(
        *((x, y, 1.8, 0) for x in (1.3, 3.7) for y in (0.05, 6.95)),
        *((x, y, 1.8, 90) for x in (0.05, 4.95) for y in (2.0, 5.0)),
    ),
}


class Scenes:
    """Makes scenes from the reporting half of the speech, or the tuning half, and keeps them."""

    def __init__(self, speech: Path, *, tuning: bool = False) -> None:
        self.speech, self.clips = speech, speech_clips(speech, tuning=tuning)
        self._tuning = tuning
        self._first_seed = (TUNING_SEED if tuning else REPORTING_SEED) + 10_000

    def kept(self, name: str, count: int, make: Callable[[int], Scene]) -> list[Scene]:
        """`make` takes a seed, and `name` must say all else that the scenes depend on."""

        def build(folder: Path) -> None:
            made = [make(self._first_seed + number) for number in range(count)]
            np.save(folder / "audio.npy", np.array([each.audio for each in made], np.float32))
            np.save(folder / "positions.npy", [each.positions for each in made])

        folder = self._cached(f"{name} {count}", Path(__file__), build)
        pairs = zip(np.load(folder / "audio.npy"), np.load(folder / "positions.npy"), strict=True)
        return [Scene(audio.astype(float), SAMPLE_RATE, positions) for audio, positions in pairs]

    def everyday(self, layout: str, count: int, fan_gain_db: float = 0) -> list[Visit]:
        def build(folder: Path) -> None:
            clips = speech_clips(self.speech, everyday.RATE, tuning=self._tuning)
            made = [
                everyday.visit(layout, clips, self._first_seed + n, fan_gain_db)
                for n in range(count)
            ]
            (folder / "visits.pickle").write_bytes(pickle.dumps(made))

        folder = self._cached(
            f"everyday {layout} {count} {fan_gain_db:g}", Path(everyday.__file__), build
        )
        visits: list[Visit] = pickle.loads((folder / "visits.pickle").read_bytes())
        return visits

    def _cached(self, name: str, recipe: Path, build: Callable[[Path], None]) -> Path:
        speech = hashlib.sha256(np.concatenate(self.clips).tobytes()).digest()
        code = [Path(str(file)).read_bytes() for file in (scene.__file__, suites.__file__, recipe)]
        return cached("scenes", [name, str(self._first_seed), speech, *code], build)

    def suite(
        self, suite: str, count: int, levels_db: Sequence[float] = (0, 0), room: Room = PAPER_ROOM
    ) -> list[Scene]:
        """A suite's conditions, with other talkers or another room."""
        make = partial(SUITES[suite].scene, self.clips, room=room, levels_db=levels_db)
        return self.kept(repr((suite, [float(db) for db in levels_db], room)), count, make)

    def recordings(self, story: str, suite: str, count: int) -> list[Scene]:
        """Long recordings of one of `STORIES`. `positions` has shape (blocks, talkers, 3)."""

        def make(seed: int) -> Scene:
            rng, conditions = np.random.default_rng(seed), SUITES[suite]
            audio, truth = STORIES[story](conditions, self._voices(rng), rng)
            return _finished(audio, conditions.snr_db, rng, truth)

        return self.kept(f"{story} {suite}", count, make)

    def spread(self, rt60: float, count: int) -> list[Visit]:
        """Two talkers read for 5 s among four spread microphones, which hear them equally loud."""
        room, length = ARRAYS["4 spread"], everyday.SECONDS * SAMPLE_RATE

        def make(seed: int) -> Scene:
            rng = np.random.default_rng(seed)
            spots = SUITES["room"].draw_positions(room, 2, rng)
            voices = self._voices(rng)
            images = [image(room, spots[n], voices[n][:length], SAMPLE_RATE, rt60) for n in (0, 1)]
            return _finished(np.sum([each / each.std() for each in images], axis=0), 30, rng, spots)

        return Visit.of(self.kept(f"spread {rt60}", count, make), room)

    def within(
        self, room: Room, low: Sequence[float], high: Sequence[float], count: int
    ) -> list[Visit]:
        """One talker reads for 10 s at an RT60 of 0.4 s, between two corners in the plan."""

        def make(seed: int) -> Scene:
            rng = np.random.default_rng(seed)
            spot, voice = room.place(rng.uniform(low, high)), self._voices(rng)[0][: 16 * BLOCK]
            return _finished(image(room, spot, voice, SAMPLE_RATE, 0.4), 30, rng, spot[None])

        return Visit.of(self.kept(f"within {room} {low} {high}", count, make), room)

    def _voices(self, rng: Generator) -> list[Floats]:
        """Three readers, each looped from a random start."""
        clips = [self.clips[n] for n in np.resize(rng.permutation(len(self.clips)), 3)]
        return [np.resize(np.roll(c, rng.integers(len(c))), _LONG) / c.std() for c in clips]

    def measured(self, responses: Path, count: int) -> tuple[Room, list[Scene]]:
        """One talker through a dEchorate response, whose positions lie beside it as CSV."""
        with responses.with_suffix(".csv").open(newline="") as file:
            points = np.array([[float(row[key]) for key in "xyz"] for row in csv.DictReader(file)])
        room = room_with(points[:-1], (5.705, 5.965, 2.355))
        taps = soxr.resample(*soundfile.read(responses), SAMPLE_RATE)
        scenes = []
        for number in range(count):
            rng = np.random.default_rng(self._first_seed + number)
            speech = excerpt(self.clips[number % len(self.clips)], _LEAD, BLOCK, SAMPLE_RATE, rng)
            audio = signal.fftconvolve(speech[:, None], taps, axes=0)[_LEAD : _LEAD + BLOCK]
            scenes.append(_finished(audio, 40, rng, points[-1:]))
        return dataclasses.replace(room, sound_speed=345.84), scenes


def _heard(suite: Suite, position: Floats, speech: Floats) -> Floats:
    return image(PAPER_ROOM, position, speech, SAMPLE_RATE, suite.rt60)


def _standing(suite: Suite, voices: list[Floats], rng: Generator) -> tuple[Floats, Floats]:
    spots = suite.draw_positions(PAPER_ROOM, 2, rng)
    audio = _heard(suite, spots[0], voices[0]) + _heard(suite, spots[1], voices[1])
    return audio, np.tile(spots, (LONG_BLOCKS, 1, 1))


def _walking(suite: Suite, voices: list[Floats], rng: Generator) -> tuple[Floats, Floats]:
    """The walker's speech is faded from one spot to the next, four times a block."""
    stander, *stops = suite.draw_positions(PAPER_ROOM, 2, rng)
    stops += [suite.draw_positions(PAPER_ROOM, 1, rng)[0] for _ in range(20)]
    along = np.cumsum([0, *np.linalg.norm(np.diff(stops, axis=0), axis=1)])
    walked = np.arange(0, _LONG + 1, _STRIDE) / SAMPLE_RATE * _WALKING_SPEED
    path = np.column_stack([np.interp(walked, along, axis) for axis in np.transpose(stops)])
    audio = _heard(suite, stander, voices[1])
    for number, position in enumerate(path):
        span = slice(max(number - 1, 0) * _STRIDE, (number + 3) * _STRIDE)
        fade = np.maximum(1 - np.abs(np.arange(_LONG)[span] / _STRIDE - number), 0)
        audio[span] += _heard(suite, position, voices[0][span] * fade)
    return audio, np.array([(position, stander) for position in path[2::4]])


def _taking_turns(suite: Suite, voices: list[Floats], rng: Generator) -> tuple[Floats, Floats]:
    seats, turns = suite.draw_positions(PAPER_ROOM, 3, rng), np.arange(LONG_BLOCKS) // 4 % 3
    parts = [_heard(suite, seats[n], voices[n] * np.repeat(turns == n, BLOCK)) for n in range(3)]
    return np.sum(parts, axis=0), seats[turns, None]


STORIES = {
    "two stand": _standing,
    "one walks, one stands": _walking,
    "three take turns": _taking_turns,
}


def _finished(audio: Floats, snr: float | None, rng: Generator, truth: Floats) -> Scene:
    noisy = add_noise(audio, snr, rng)
    return Scene(noisy * 0.5 / np.abs(noisy).max(), SAMPLE_RATE, truth)


def _from_a_spot(sound: Floats, rng: Generator) -> Floats:
    [spot] = SUITES["anywhere"].draw_positions(PAPER_ROOM, 1, rng)
    heard = image(PAPER_ROOM, spot, sound, SAMPLE_RATE)[_LEAD:]
    return np.asarray(heard / heard.std())


def noises(seed: int) -> dict[str, Floats]:
    """A block of each sound that is no talker, in the paper's room, at unit power."""
    rng, time = np.random.default_rng(seed), np.arange(_LEAD + BLOCK) / SAMPLE_RATE
    hiss, mains = rng.standard_normal((BLOCK, 4)), rng.choice([50, 60])
    hum = sum(np.sin(2 * np.pi * mains * n * time + rng.uniform(0, 7)) / n**2 for n in (1, 2, 3))
    buzz = sum(np.sin(2 * np.pi * 2 * mains * n * time) / n for n in range(1, 33))
    fan = signal.lfilter([1], [1, -0.9], rng.standard_normal(len(time)))
    return {
        "silence": 0 * hiss,
        "hiss": hiss,
        "hum": np.asarray(hum)[_LEAD:, None] * 1.4 + hiss / 1000,
        "DC offset": 1 + hiss / 1000,
        "buzz": _from_a_spot(np.asarray(buzz), rng) + hiss / 1000,
        "fan": _from_a_spot(fan, rng) + hiss / 1000,
    }
