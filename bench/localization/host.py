"""The host's step: tracking, uncertainty, directions and wiring faults."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from bench.common import print_table, suite_scenes
from stochloc.api.check import expected_error
from stochloc.api.locate import Block
from stochloc.files.room_file import load_room
from stochloc.golden.arrays import Floats
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.suites import SUITES, Scene

from .recordings import told
from .runs import (
    altered,
    blocks_of,
    our_errors,
    with_rt60,
)
from .scenes import STORIES, Scenes, room_with
from .visits import Visit

_Rows = Iterator[Sequence[object]]
_RECORDINGS = 12


def _tracked(scene: Scene, design: str, piped: bool) -> tuple[Floats, int]:
    """The mean error of each block that is no pause, and the ids used."""
    visit = Visit(PAPER_ROOM, scene.audio, scene.positions)
    blocks = told(visit, design, visit.talkers, piped=piped)
    errors = [visit.errors(n, [*map(visit.point, each)]) for n, each in enumerate(blocks) if each]
    return np.mean(errors, axis=1), len({talker.id for each in blocks for talker in each})


def tracking(source: Scenes) -> None:
    def rows() -> _Rows:
        for suite, name in product(("anywhere", "room", "live"), STORIES):
            if suite == "live" and "walks" in name:  # a walk takes a hundred impulse responses
                continue
            scenes, cells = source.recordings(name, suite, _RECORDINGS), []
            for way in product(("software", "stream"), (False, True)):
                errors, ids = zip(*(_tracked(scene, *way) for scene in scenes), strict=True)
                cells.append(f"{np.concatenate(errors).mean():.2f} m, {np.mean(ids):.1f}")
            yield [suite, name, *cells]

    header = ["Suite", "Talkers", "software", "On a pipe", "stream", "On a pipe"]
    print_table(f"Tracking, {_RECORDINGS} recordings of 15 s: error, and ids", header, rows())


def _claims(scenes: list[Scene], blocks: list[Block]) -> tuple[Floats, Floats]:
    """For each position stated: how far the nearest true talker is, and its sigma."""
    claims = [
        (min(math.hypot(x - t.x, y - t.y) for x, y, _ in scene.positions), t.sigma)
        for scene, block in zip(scenes, blocks, strict=True)
        for t in block.talkers
        if t.x is not None and t.y is not None
    ]
    errors, sigmas = np.array(claims, float).reshape(-1, 2).T
    return errors, sigmas


def _confident_and_wrong(scenes: list[Scene], blocks: list[Block]) -> str:
    errors, sigmas = _claims(scenes, blocks)
    return f"{np.sum((errors > 1) & (errors > 3 * sigmas)) / (2 * len(scenes)):.1%}"


def uncertainty(source: Scenes) -> None:
    def sigmas() -> _Rows:
        for suite in SUITES:
            scenes = suite_scenes(suite, source.speech, 200)
            blocks = [blocks_of(each, PAPER_ROOM, 2)[0] for each in scenes]
            errors, sigma = _claims(scenes, blocks)
            covered = [f"{np.mean(errors <= times * sigma):.0%}" for times in (1, 3)]
            alarms = f"{sum(bool(block.faults) for block in blocks)} of {len(blocks)}"
            wrong = _confident_and_wrong(scenes, blocks)
            yield [suite, f"{np.median(sigma):.2f}", *covered, wrong, alarms]

    def estimates() -> _Rows:
        for suite in ("anywhere", "room", "live"):
            room, scenes = with_rt60(suite), source.suite(suite, 70, (0.0,))
            error, rng = expected_error(room, design="stream"), np.random.default_rng(0)
            stated = rng.normal(room.microphones, error.tolerance, (len(scenes), 4, 3))
            rooms = [room_with(np.abs(each), room.size) for each in stated]
            wrong = [our_errors([s], r) for s, r in zip(scenes, rooms, strict=True)]
            inner = np.s_[2:-2, 2:-2]  # where the suites put talkers
            figures = error.exact[inner], our_errors(scenes, room), error.mismeasured[inner], wrong
            yield [suite, *(f"{np.mean(each):.2f}" for each in figures)]

    header = ["Suite", "Median sigma (m)", "Within sigma", "Within 3 sigma", "Sure and wrong"]
    print_table("Uncertainty of a first block", [*header, "False wiring alarms"], sigmas())
    header = ["Suite", "Estimated", "Measured", "Estimated, 5 mm off", "Measured, 5 mm off"]
    print_table("What `check` expects for one talker, and what happens (m)", header, estimates())


def _with_channel(source: Callable[[Floats, int], Floats]) -> Callable[[Floats, int], Floats]:
    def change(audio: Floats, number: int) -> Floats:
        return np.where(np.arange(4) == number % 4, source(audio, number % 4)[:, None], audio)

    return change


def _swapped(audio: Floats, number: int) -> Floats:
    a, b, order = number % 2, 2 + number // 2 % 2, np.arange(4)
    order[[a, b]] = b, a
    return audio[:, order]


_FAULTS = {
    "dead": _with_channel(lambda a, n: np.random.default_rng(n).normal(0, a.std() / 100, len(a))),
    "duplicated": _with_channel(lambda audio, mic: audio[:, mic ^ 1]),
    "inverted": _with_channel(lambda audio, mic: -audio[:, mic]),
    "swapped": _swapped,
}


def wiring(source: Scenes) -> None:
    def rows() -> _Rows:
        for suite in ("anywhere", "room"):
            for name, change in _FAULTS.items():
                scenes = altered(suite_scenes(suite, source.speech, 200)[:100], change)
                blocks = [blocks_of(each, PAPER_ROOM, 2)[0] for each in scenes]
                named = np.mean([name in " ".join(block.faults) for block in blocks])
                errors, sigmas = _claims(scenes, blocks)
                stated = [f"{np.median(v):.2f}" if len(v) > 20 else "" for v in (errors, sigmas)]
                yield [suite, name, f"{named:.0%}", *stated, _confident_and_wrong(scenes, blocks)]

    header = ["Suite", "Channel", "Named", "Median error (m)", "Median sigma (m)"]
    print_table("Wiring faults, from one block", [*header, "Sure and wrong"], rows())


def directions(data: Path) -> None:
    """A ReSpeaker clip has its azimuths in its name, and a take has its room file beside it."""
    corners = np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)]) * 0.02285
    respeaker = room_with(corners + np.array([3, 3, 0.8]), (6, 6, 3))
    rooms = dict.fromkeys(sorted(data.glob("respeaker/*.wav")), respeaker)
    rooms |= {f: load_room(f.with_suffix(".toml")) for f in sorted(data.glob("takes/*.flac"))}

    def rows() -> _Rows:
        for file, room in rooms.items():
            audio, rate = soundfile.read(file)
            scene, cells = Scene(audio, rate, np.empty(0)), []
            for design in ("software", "stream"):
                heard, blocks = defaultdict(list), blocks_of(scene, room, None, design)
                for talker in (talker for block in blocks for talker in block.talkers):
                    heard[talker.id].append(talker.azimuth)
                found = (
                    f"{np.median(np.unwrap(each, period=360)) % 360:.0f}° ({len(each)})"
                    for each in heard.values()
                )
                cells.append(", ".join(found))
            yield [re.sub("__[0-9a-f]{8}$", "", file.stem), len(blocks), *cells]

    title = "Real recordings: each id's median direction and its blocks, counting"
    print_table(title, ["Recording", "Blocks", "software", "stream"], rows())
