"""The mixtures that separation is measured on: simulated rooms and measured ones."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile
import soxr
from pyroomacoustics.experimental import measure_rt60
from scipy.optimize import brentq
from scipy.signal import fftconvolve

from stochloc.golden.arrays import Floats
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.scene import add_noise, impulse_responses
from stochloc.golden.suites import Suite

RATE = 16_000
SNR_DB = 40.0
KHAN_SIZE = (9.0, 5.0, 3.5)
RT60S = (0.13, 0.21, 0.3, 0.485)
ANGLES = (15, 75)
#: The length of BSS-Eval's filter.
FORGIVEN_TAPS = 512

# Sabine's formula has no walls for 130 ms in the paper's room. With these it measures 140 ms.
_MOST_ABSORPTION = 0.75


@dataclass(frozen=True)
class Stage:
    """Talkers at `positions` in `room`, with their `responses`, each (taps, microphones)."""

    room: Room
    positions: Floats
    responses: Sequence[Floats]


@dataclass(frozen=True)
class Mixture:
    """`audio` (samples, microphones), and each talker `dry` and as its `image` at microphone 1."""

    stage: Stage
    audio: Floats
    dry: Floats
    image: Floats


def mix(
    stage: Stage, clips: Sequence[Floats], seconds: float, seed: int, snr_db: float | None = SNR_DB
) -> Mixture:
    """Different readers at unit power, as in the paper, with white noise on each microphone."""
    rng, length = np.random.default_rng(seed), round(seconds * RATE)
    # A looped clip repeats itself, which flatters every method that learns a talker's spectra.
    usable = [clip for clip in clips if len(clip) >= length]
    usable = usable if len(usable) >= len(stage.positions) else list(clips)
    voices = np.resize(rng.permutation(len(usable)), len(stage.positions))
    starts = [rng.integers(max(len(usable[voice]) - length, 0) + 1) for voice in voices]
    dry = np.stack(
        [np.resize(usable[v][at:], length) for v, at in zip(voices, starts, strict=True)]
    )
    dry /= dry.std(axis=1, keepdims=True)
    pairs = zip(dry, stage.responses, strict=True)
    images = np.stack([fftconvolve(one[:, None], taps, axes=0)[:length] for one, taps in pairs])
    audio = add_noise(images.sum(axis=0), snr_db, rng)
    return Mixture(stage, audio * (0.5 / np.abs(audio).max()), dry, images[..., 0])


def alone(mixture: Mixture, taps: int) -> Floats:
    """Each talker at microphone 1, with no noise and only so many `taps` after the direct sound."""
    firsts = [responses[:, 0] for responses in mixture.stage.responses]
    early = (first[: np.argmax(np.abs(first) > np.abs(first).max() / 2) + taps] for first in firsts)
    pairs = zip(mixture.dry, early, strict=True)
    return np.stack([fftconvolve(dry, response)[: len(dry)] for dry, response in pairs])


def khan_stage(
    rt60: float,
    angles: Sequence[float],
    seed: int,
    *,
    microphones: int = 2,
    absorption: float | None = None,
) -> Stage:
    """The paper's room, with talkers 1 m away at `angles` degrees from the array's broadside.

    The microphones lie on a circle 20 cm wide. The paper does not say where, so `seed` places and
    turns the array, within half a metre of the middle of the floor. The walls' `absorption`
    defaults to Sabine's.
    """
    rng = np.random.default_rng(seed)
    centre = np.array([4.5, 2.5, 1.5]) + rng.uniform(-0.5, 0.5, 3) * (1, 1, 0.2)
    turn = rng.uniform(0, 360)

    def around(radius: float, degrees: Floats) -> Floats:
        radians = np.radians(turn + degrees)
        offsets = np.stack([np.cos(radians), np.sin(radians), 0 * radians], axis=1)
        return np.asarray(centre + radius * offsets)

    array = around(0.1, np.linspace(0, 360, microphones, endpoint=False))
    room = Room(size=KHAN_SIZE, microphones=tuple(map(tuple, array.tolist())), rt60=rt60)
    positions = around(1.0, 90.0 - np.array(angles))
    return Stage(room, positions, [_responses(room, at, rt60, absorption) for at in positions])


@cache
def true_absorption(rt60: float) -> float:
    """The walls with which the paper's room does decay in `rt60`, measured over 30 dB.

    Sabine's formula misses by up to a fifth here.
    """

    def excess(absorption: float) -> float:
        stages = (khan_stage(rt60, (0,), seed, absorption=absorption) for seed in range(3))
        decays = [measure_rt60(stage.responses[0][:, 0], RATE, decay_db=30) for stage in stages]
        return float(np.mean(decays)) - rt60

    return float(brentq(excess, 0.2, 0.9, xtol=0.002))


def _responses(room: Room, position: Floats, rt60: float, absorption: float | None) -> Floats:
    x, y, z = room.size
    bounces = room.sound_speed * rt60 * (x * y + y * z + z * x) / (2 * x * y * z)
    absorption = absorption or min(math.log(1e6) / bounces, _MOST_ABSORPTION)
    return image_method(room, position, absorption, 2 * math.ceil(bounces))


def image_method(room: Room, position: Floats, absorption: float, order: int) -> Floats:
    """The responses from `position`, shape (taps, microphones), with up to `order` reflections."""
    box = pra.ShoeBox(room.size, fs=RATE, materials=pra.Material(absorption), max_order=order)
    box.add_source(position)
    box.add_microphone_array(np.transpose(room.microphones))
    box.compute_rir()
    taps = min(len(rirs[0]) for rirs in box.rir)
    return np.stack([rirs[0][:taps] for rirs in box.rir], axis=1)


def wall_stage(rt60: float, seed: int, talkers: int = 2) -> Stage:
    """Talkers anywhere in the 6.4 m room, heard by its two pairs of microphones."""
    positions = Suite().draw_positions(PAPER_ROOM, talkers, np.random.default_rng(seed))
    responses = [impulse_responses(PAPER_ROOM, point, RATE, rt60) for point in positions]
    return Stage(PAPER_ROOM, positions, responses)


def surrey_stages(folder: Path) -> Iterator[Stage]:
    """A dummy head in an office, taken for two bare microphones: one talker ahead, one aside."""
    room = Room(size=(5.72, 6.64, 2.31), microphones=((2.77, 3, 1.4), (2.95, 3, 1.4)), rt60=0.32)
    for other in (15, 30, 45, 75, -15, -45):
        radians = np.radians([0, other])
        offsets = np.stack([np.sin(radians), np.cos(radians), 0 * radians], axis=1)
        responses = [_measured(folder / f"az{angle:+03d}.wav") for angle in (0, other)]
        yield Stage(room, room.centre + 1.5 * offsets, responses)


def dechorate_stage(folder: Path, channels: Sequence[int]) -> Stage:
    """Two loudspeakers heard by some of six microphones that are spread over a live room."""
    points = {}
    for name in ("src4_6mics", "src1_12mics"):
        with (folder / f"{name}.csv").open() as file:
            points[name] = np.array([row[2:] for row in list(csv.reader(file))[1:]], float)
    first, second = points.values()
    array = tuple(map(tuple, first[list(channels)].tolist()))
    room = Room(size=(5.705, 5.965, 2.355), microphones=array, rt60=0.6, sound_speed=345.84)
    # The two files measure the same microphones from different origins.
    positions = np.stack([first[-1], second[-1] + first[0] - second[0]])
    responses = [_measured(folder / f"{name}.wav")[:, list(channels)] for name in points]
    return Stage(room, positions, [taps / np.linalg.norm(taps) for taps in responses])


def _measured(path: Path) -> Floats:
    """Impulse responses at `RATE`, less the silence that they all start with."""
    taps, rate = soundfile.read(path)
    taps = soxr.resample(taps, rate, RATE)
    onset = np.argmax(np.abs(taps).max(axis=1) > 0.1 * np.abs(taps).max())
    return np.asarray(taps[max(onset - 40, 0) :])
