"""What the stream chip tells a device: through the C driver alone, and how soon."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy import signal

from bench.common import REPORTING_SEED, TUNING_SEED, print_table, speech_clips
from stochloc.api.locate import locate_blocks
from stochloc.designs.base import Run
from stochloc.designs.stream import StreamDesign
from stochloc.files.audio import array_recording
from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.scene import image
from stochloc.golden.stream.chip import Chip
from stochloc.golden.suites import SAMPLE_RATE, SUITES, Scene
from stochloc.hdl.stream import timing

from .firmware import Firmware

_DESIGNS = ("stream", "stream-stochastic")
_BLOCK = round(BLOCK_SECONDS * SAMPLE_RATE)
_RT60, _LEVEL = 0.3, 0.02
#: Each is under the mean power of the speech.
_FAN_DB, _NOISE_DB, _PAUSE_DB = -15, -30, -10
_MEETINGS, _TURN_BLOCKS, _TURNS = 30, 4, 4
_STARTS, _QUIET_BLOCKS, _SPOKEN_BLOCKS = 100, 2, 5
_WRONG_METRES = 1.0

_Rows = Iterator[Sequence[object]]


def report(speech: Path, *, tuning: bool = False) -> None:
    clips, first = speech_clips(speech, tuning=tuning), TUNING_SEED if tuning else REPORTING_SEED
    meetings = [_in_turn(clips, first + number) for number in range(_MEETINGS)]
    header = ["Design", "Counted right, by the picks", "By the driver", "The fan is a talker"]
    print_table("Two in turn beside a fan", header, _driven(meetings))
    starts = [_starting(clips, first + number) for number in range(_STARTS)]
    header = ["Design", "`block_seconds`", "Median", "90% within", "Search, at most"]
    header += ["Blocks that name the talker", "Blocks with a phantom"]
    print_table("From the start of speech to its report", header, _delays(starts))


def _heard(spot: Floats, sound: Floats, rt60: float = _RT60) -> Floats:
    heard = image(PAPER_ROOM, spot, sound, SAMPLE_RATE, rt60)
    return np.asarray(heard / heard[sound != 0].std())


def _in_turn(clips: Sequence[Floats], seed: int) -> tuple[Scene, Bools]:
    """The positions are the talkers' and then the fan's. With it, the blocks that are no pause."""
    rng, length = np.random.default_rng(seed), _TURN_BLOCKS * _BLOCK
    spots = SUITES["room"].draw_positions(PAPER_ROOM, 3, rng)
    voices = np.zeros((2, _TURNS, length))
    for voice, reader in enumerate(np.resize(rng.permutation(len(clips)), 2).tolist()):
        clip, turns = clips[reader] / clips[reader].std(), voices[voice, voice::2]
        turns[:] = np.resize(np.roll(clip, rng.integers(len(clip))), turns.shape)
    spoken = voices.sum(axis=0).reshape(-1, _BLOCK).std(axis=1) > 10 ** (_PAUSE_DB / 20)
    rumble = signal.lfilter([1], [1, -0.7], rng.standard_normal(_TURNS * length))
    audio = _heard(spots[2], rumble) * 10 ** (_FAN_DB / 20)
    audio += _heard(spots[0], voices[0].ravel()) + _heard(spots[1], voices[1].ravel())
    return Scene(_LEVEL * audio, SAMPLE_RATE, spots), spoken


def _driven(meetings: Sequence[tuple[Scene, Bools]]) -> _Rows:
    for name in _DESIGNS:
        design, outcomes = StreamDesign(name, PAPER_ROOM, {}), []
        with tempfile.TemporaryDirectory() as folder:
            firmware = Firmware(design, Path(folder))
        for scene, spoken in meetings:
            chip = Chip(design.machine, design.table)
            firmware.forget()
            blocks = design.samples(np.split(scene.audio, len(spoken)))
            for block, is_spoken in zip(blocks, spoken, strict=True):
                found = chip.run(block).found
                places = firmware.talkers(found)[:, None, :2] / 1000
                apart = np.linalg.norm(places - scene.positions[:, :2], axis=2)
                fan = (apart.argmin(axis=1) == 2) & (apart[:, 2] < _WRONG_METRES)
                if is_spoken:
                    outcomes.append((len(found) == 1, len(places) == 1, fan.any()))
        yield f"`{name}`", *(f"{share:.1%}" for share in np.mean(outcomes, axis=0))


def _starting(clips: Sequence[Floats], seed: int) -> tuple[Scene, float]:
    """One talker after a silence, and the second at which the voice first reaches its mean size."""
    rng = np.random.default_rng(seed)
    spots, clip = SUITES["room"].draw_positions(PAPER_ROOM, 1, rng), clips[seed % len(clips)]
    voice = np.zeros((_QUIET_BLOCKS + _SPOKEN_BLOCKS) * _BLOCK)
    start = _QUIET_BLOCKS * _BLOCK + int(rng.integers(_BLOCK))
    voice[start:] = np.resize(clip[np.argmax(np.abs(clip) > clip.std()) :], len(voice) - start)
    audio = _heard(spots[0], voice)
    audio += rng.normal(scale=10 ** (_NOISE_DB / 20), size=audio.shape)
    return Scene(_LEVEL * audio, SAMPLE_RATE, spots), start / SAMPLE_RATE


def _delays(starts: Sequence[tuple[Scene, float]]) -> _Rows:
    """To the end of the first block that names the talker. A phantom is anyone else."""
    for name, seconds in product(_DESIGNS, (BLOCK_SECONDS, 0.25, 0.125)):
        design = StreamDesign(name, PAPER_ROOM, {"block_seconds": seconds})
        delays, named, phantoms = [], [], []
        for scene, start in starts:
            pipe = replace(array_recording(scene.audio, scene.rate, PAPER_ROOM), seconds=None)
            first = len(scene.audio) / scene.rate
            for block in locate_blocks(pipe, design, Run(), trust_wiring=True, speech=False):
                places = [(each.x or 0, each.y or 0) for each in block.talkers]
                right = [math.dist(each, scene.positions[0, :2]) < _WRONG_METRES for each in places]
                if any(right) and block.end > start:
                    first = min(first, block.end)
                named += [any(right)] * (block.start >= start)
                phantoms.append(not all(right))
            delays.append(first - start)
        search = timing.latency_cycles(design.machine) / timing.clock_hz(design.machine)
        times = (f"{each:.2f} s" for each in (*np.quantile(delays, [0.5, 0.9]), search))
        yield f"`{name}`", seconds, *times, f"{np.mean(named):.0%}", f"{np.mean(phantoms):.1%}"
