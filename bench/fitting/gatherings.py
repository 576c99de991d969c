"""Scenes of every kind that `software` must count in: any array, turns, walks, fans and echoes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyroomacoustics as pra
import soxr
from numpy.random import Generator
from scipy import signal

from bench.localization.everyday import LAYOUTS, mismeasured, ring
from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.front.lines import is_compact
from stochloc.golden.room import Room
from stochloc.golden.scene import add_noise
from stochloc.golden.software.parameters import SAMPLE_RATE, SPAN, WINDOW

BLOCKS = WINDOW // SPAN
_SAMPLES, _LEAD, _STRIDES = WINDOW, 4800, 4 * BLOCKS
#: A talker speaks in a block that has this share of their mean power.
_SPEAKS = 0.03


class Gathering(NamedTuple):
    """`positions` has shape (blocks, talkers, 3), and `speaking` (blocks, talkers)."""

    room: Room
    audio: Floats
    positions: Floats
    speaking: Bools


def gatherings(clips: Sequence[Floats], seed: int, walking: float) -> list[Gathering]:
    """Three scenes that share one room's responses. `walking` is the chance that someone walks."""
    rng = np.random.default_rng(seed)
    size = rng.uniform((4, 4, 2.5), (7, 7, 3.2))
    size *= (2.5, 2.2, 1.3) if rng.random() < 0.06 else 1
    room = Room(size=tuple(size), microphones=tuple(map(tuple, _array(size, rng))))
    walks = len(room.microphones) <= 4 and rng.random() < walking
    rt60 = rng.uniform(0.12, 0.35 if walks else 0.8) * (rng.random() > 0.08)
    seats = _seats(room, 4, rng)
    seats[-1, 2] = rng.uniform(0.3, 1.0)  # the fan's
    path = _walk(room, rng) if walks else seats[:0]
    responses = _responses(room, np.vstack([seats, path]), rt60, rng)
    told = mismeasured(room, rng.choice([0, 0, 0.02, 0.05]), rng)
    shift = np.subtract(told.centre, room.centre)

    def scene() -> Gathering:
        talkers = int(rng.integers(1, 3) if walks else rng.choice(4, p=(0.04, 0.3, 0.34, 0.32)))
        chosen, voices = rng.permutation(3)[:talkers], _voices(clips, talkers, rng)
        positions = np.tile(seats[chosen], (BLOCKS, 1, 1))
        images = [_heard(v, responses[k]) for v, k in zip(voices, chosen, strict=True)]
        if walks:
            positions[:, 0], images[0] = path[2::4], _walking(voices[0], responses[4:])
        if talkers > 1 and rng.random() < 0.3:  # one speaks softly
            images[-1] *= 10 ** (rng.uniform(-14, 0) / 20)
        audio = sum(images, np.zeros((_SAMPLES, len(room.microphones))))
        rumble = signal.butter(2, rng.uniform(500, 4000), fs=SAMPLE_RATE, output="sos")
        fan = _heard(signal.sosfilt(rumble, rng.standard_normal(_LEAD + _SAMPLES)), responses[3])
        if not talkers or rng.random() < 0.5:
            audio += fan / fan.std() * (audio.std() or 1) * 10 ** (rng.uniform(-22, 0) / 20)
        audio = add_noise(audio, rng.uniform(*((4, 18) if rng.random() < 0.25 else (18, 50))), rng)
        if rng.random() < 0.25:  # recorded at 8 kHz
            audio = soxr.resample(soxr.resample(audio, 2, 1), 1, 2)
        powers = np.square(voices[:, _LEAD:]).reshape(talkers, BLOCKS, SPAN).mean(axis=2).T
        return Gathering(told, audio.astype(np.float32), positions + shift, powers > _SPEAKS)

    return [scene() for _ in range(3)]


def roughened(scenes: Sequence[Gathering], seed: int) -> list[Gathering]:
    """One room's `scenes`, with what real ones have and a simulation lacks.

    Some get faint sound from another scene, or microphones that differ, or a room file that is
    further out: a hard body makes a small array seem wider, and furniture hides the walls.
    """
    rng, rough = np.random.default_rng(seed), []
    for (room, audio, positions, speaking), other in zip(
        scenes, [*scenes[1:], scenes[0]], strict=True
    ):
        if rng.random() < 0.3 and speaking.any() and other.audio.any():
            level = audio.std() / other.audio.std() * 10 ** (rng.uniform(-38, -24) / 20)
            audio = audio + other.audio * np.float32(level)
        if rng.random() < 0.3:
            taps = rng.normal(0, 0.15, (5, audio.shape[1])) + np.eye(5)[:, 2:3]
            audio = signal.oaconvolve(audio, taps, "same", axes=0).astype(np.float32)
        if rng.random() < 0.3:
            offsets = np.subtract(room.microphones, room.centre)
            if is_compact(room):
                places = room.centre + offsets * rng.uniform(0.62, 1.1)
                room = replace(room, microphones=tuple(map(tuple, places)))
            else:
                told = mismeasured(replace(room, sound_speed=rng.normal(343, 2)), 0.15, rng)
                room, positions = told, positions + told.centre - room.centre
        rough.append(Gathering(room, audio, positions, speaking))
    return rough


def _array(size: Floats, rng: Generator) -> Floats:
    (x, y, z), kind = size, rng.random()
    if x > 7 or kind < 0.05:
        count = 16 if x > 7 else rng.choice([3, 5, 8])
        return rng.uniform((0.05, 0.05, 1), (x - 0.05, y - 0.05, z - 0.05), (count, 3))
    if kind < 0.62:
        layout = rng.choice(list(LAYOUTS), p=(0.28, 0.24, 0.22, 0.13, 0.13))
        return LAYOUTS[layout](x, y, z, rng)
    centre = [x * rng.uniform(0.3, 0.7), rng.choice([0.35, y / 2]), rng.choice([0.8, 0.8, 1.4])]
    if kind < 0.74:
        along = np.linspace(-0.5, 0.5, rng.choice([2, 4])) * rng.uniform(0.06, 0.3)
        return np.asarray(centre + np.outer(along, (1, 0, 0)))
    centre[2] = z - 0.1 if kind > 0.96 else centre[2]
    return ring(rng.choice([3, 4, 4, 4, 6]), rng.choice([0.032, 0.032, 0.05, 0.1, 0.3]), centre)


def _seats(room: Room, count: int, rng: Generator) -> Floats:
    x, y, _ = room.size
    while True:
        spots = rng.uniform((0.2, 0.2, 1.1), (x - 0.2, y - 0.2, 1.8), (count, 3))
        gaps = np.linalg.norm(spots[:, None, :2] - spots[:, :2], axis=-1)[np.triu_indices(count, 1)]
        if gaps.min() >= 0.7 and room.distances(spots).min() >= 0.3:
            return spots


def _walk(room: Room, rng: Generator) -> Floats:
    """Four places a block, and one more."""
    stops = _seats(room, 8, rng)
    stops[:, 2] = stops[0, 2]
    along = np.cumsum([0, *np.linalg.norm(np.diff(stops, axis=0), axis=1)])
    walked = np.linspace(0, _SAMPLES / SAMPLE_RATE * rng.uniform(0.3, 1), _STRIDES + 1)
    return np.column_stack([np.interp(walked, along, axis) for axis in stops.T])


def _responses(room: Room, spots: Floats, rt60: float, rng: Generator) -> list[Floats]:
    """For each of `spots`, shape (taps, microphones). Some walls are much harder than others."""
    x, y, z = room.size
    sabine = 0.161 * x * y * z / (2 * (x * y + y * z + z * x) * max(rt60, 0.01))
    shares = np.exp(rng.normal(0, rng.choice([0, 0.5, 1]), 6))
    absorptions = np.clip(sabine * shares / shares.mean(), 0.02, 0.99)
    names = "east", "west", "north", "south", "floor", "ceiling"
    walls = pra.make_materials(**dict(zip(names, absorptions.tolist(), strict=True)))
    box = pra.ShoeBox(room.size, fs=SAMPLE_RATE, materials=walls, max_order=min(int(60 * rt60), 36))
    omnidirectional = rng.choice([0.66, 0.66, 1])
    for spot in spots:
        facing = pra.DirectionVector(azimuth=rng.uniform(0, 360), colatitude=90)
        cardioid = pra.CardioidFamily(facing, p=omnidirectional)
        box.add_source(spot, directivity=cardioid if len(spots) <= 4 else None)
    error = min(rng.choice([0, 0.003, 0.003, 0.006]), np.ptp(room.microphones, axis=0).max() / 50)
    box.add_microphone_array(rng.normal(room.microphones, error).T)
    box.compute_rir()
    taps = [min(len(each[n]) for each in box.rir) for n in range(len(spots))]
    return [np.column_stack([each[n][:end] for each in box.rir]) for n, end in enumerate(taps)]


def _voices(clips: Sequence[Floats], talkers: int, rng: Generator) -> Floats:
    """Shape (talkers, samples). They all speak at once, or take turns, or come and go."""
    time, style = np.linspace(0, 1, _LEAD + _SAMPLES), rng.choice(3, p=(0.55, 0.25, 0.2))
    changes = [0, *np.sort(rng.random(max(talkers - 1, 0))), 1]
    voices = np.zeros((talkers, len(time)))
    for k, n in enumerate(np.resize(rng.permutation(len(clips)), talkers).tolist()):
        start, end = ((0, 1), changes[k : k + 2], np.sort(rng.uniform(-0.3, 1.3, 2)))[style]
        voice = np.resize(np.roll(clips[n], rng.integers(len(clips[n]))), len(time))
        voices[k] = voice / clips[n].std() * ((start <= time) & (time <= end))
    return voices


def _heard(sound: Floats, responses: Floats) -> Floats:
    return np.asarray(signal.oaconvolve(sound[:, None], responses, axes=0)[_LEAD : len(sound)])


def _walking(voice: Floats, responses: Sequence[Floats]) -> Floats:
    """The voice is faded from each place to the next."""
    stride, audio = _SAMPLES // _STRIDES, np.zeros((3 * _SAMPLES, responses[0].shape[1]))
    fade, padded = signal.windows.triang(2 * stride), np.pad(voice, (0, stride))
    for number, taps in enumerate(responses):
        start = _LEAD + (number - 1) * stride
        part = signal.fftconvolve((padded[start:][: 2 * stride] * fade)[:, None], taps, axes=0)
        audio[start : start + len(part)] += part
    return audio[_LEAD : _LEAD + _SAMPLES]
