"""Meetings, a talker beside a fan and a talker who walks: quality, turns, speed and memory."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile
import soxr
from pyannote.core import Annotation, Segment, Timeline  # type: ignore[import-untyped]
from pyannote.metrics.diarization import DiarizationErrorRate

from bench.common import print_table
from stochloc.api.locate import locate
from stochloc.api.separate import Separation, separate
from stochloc.golden.arrays import Floats
from stochloc.golden.room import PAPER_ROOM
from stochloc.separation.spectra import runs
from stochloc.tracking.roster import Roster
from stochloc.tracking.settling import Place
from stochloc.tracking.turns import Turn, joined

from .beamformers import aimed_mvdr, guided_source_separation
from .meetings import (
    SNR_DB,
    SPEAKER,
    TABLE,
    Meeting,
    beside_a_fan,
    meeting,
    ring,
    seats,
    walk,
    within,
)
from .peers import pair, score
from .scenes import FORGIVEN_TAPS, RATE, Mixture, alone, dechorate_stage, mix, surrey_stages

Row = Sequence[object]

_COLLAR_SECONDS = 0.25
_DEEPEST_DB = 60
# A child's peak memory starts from its parent's, so the command is measured from a small one.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def diarization_error(scene: Meeting, turns: Sequence[Sequence[Turn]]) -> float:
    """In percent, with overlaps scored and a collar on each side of every true edge."""

    def annotation(talkers: Sequence[Sequence[Turn]]) -> Annotation:
        result = Annotation()
        for talker, own in enumerate(talkers):
            for turn in own:
                result[Segment(*turn), talker] = talker
        return result

    whole = Timeline([Segment(0, len(scene.audio) / RATE)])
    metric = DiarizationErrorRate(collar=2 * _COLLAR_SECONDS)
    return 100 * float(metric(annotation(scene.turns), annotation(turns), uem=whole))


def idle_and_cut(scene: Meeting, voices: Floats) -> tuple[float, float]:
    """The worst file's idle level below its speech in dB, and the most cut from a source in %."""
    speaking, near = (within(scene.turns, len(scene.audio), s) > 0 for s in (0, _COLLAR_SECONDS))
    ratios = np.mean(voices**2, axis=1, where=~near) / np.mean(voices**2, axis=1, where=speaking)
    cut = np.sum(scene.dry**2, axis=1, where=voices == 0) / np.sum(scene.dry**2, axis=1)
    return -10 * np.log10(max(ratios.max(), 10 ** (-_DEEPEST_DB / 10))), 100 * cut.max()


def whole_command(scene: Mixture, rate: int, loops: int) -> tuple[float, float]:
    """The processor seconds and peak megabytes of `stochloc separate`, locating included."""
    room, audio = scene.stage.room, soxr.resample(scene.audio, RATE, rate)
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(Path(folder, "in.wav"), "w", rate, audio.shape[1]) as file:
            for _ in range(loops):
                file.write(audio)
        Path(folder, "room.toml").write_text(
            f"room.size = {list(room.size)}\n"
            f"microphones.positions = {np.array(room.microphones).tolist()}\n"
        )
        command = ["-m", "stochloc", "separate", "in.wav", "-o", "out", "--room", "room.toml"]
        metered = [sys.executable, "-c", _METER, sys.executable, *command]
        seconds, megabytes = subprocess.check_output(metered, cwd=folder).split()
    return float(seconds), float(megabytes)


class Office:
    PARTS = ("meetings", "fan", "walker", "command", "hour", "words")

    def __init__(
        self, clips: Sequence[Floats], repeats: int, seed: int, rooms: Path | None
    ) -> None:
        self.clips, self.seeds, self.rooms = clips, range(seed, seed + repeats), rooms

    @cached_property
    def tables(self) -> list[Meeting]:
        return [
            meeting(seats(TABLE, 4, np.random.default_rng(s)), self.clips, s) for s in self.seeds
        ]

    @cached_property
    def peer(self) -> tuple[list[Floats], float]:
        """Its voices for each of the `tables`, and the processor seconds that each took."""
        start = time.process_time()
        voices = [guided_source_separation(scene) for scene in self.tables]
        return voices, (time.process_time() - start) / len(voices)

    def meetings(self) -> None:
        theirs, seconds = self.peer
        peer = pair(np.array(list(map(score, self.tables, theirs))))
        rows: list[Row] = [(f"The peer, which takes {seconds:.0f} s a meeting", peer, "", "", "")]
        rows.append(
            self._meeting_row("`guided`, locating the talkers itself", self.tables, located=True)
        )
        blocks = np.mean([diarization_error(scene, _located_turns(scene)) for scene in self.tables])
        rows.append(("`locate --rttm`", "", f"{blocks:.1f}", "", ""))
        floor = np.mean([diarization_error(scene, _audible_turns(scene)) for scene in self.tables])
        rows.append(("Where the dry sources are audible", "", f"{floor:.1f}", "", ""))
        if self.rooms:
            groups = (range(6), (0, 1, 2), (3, 4, 5), (0, 5), (1, 3), (2, 4))
            measured = {
                "Surrey": list(surrey_stages(self.rooms / "surrey")),
                "dEchorate": [dechorate_stage(self.rooms / "dechorate", each) for each in groups],
            }
            for name, stages in measured.items():
                scenes = [
                    meeting(each, self.clips, s, 30) for s, each in enumerate(stages, self.seeds[0])
                ]
                rows.append(self._meeting_row(f"`guided` in {name}", scenes, located=False))
        print_table("Meetings", ["Method", "SDR", "DER (%)", "Idle file (dB)", "Cut (%)"], rows)

    def words(self) -> None:
        from .words import Recogniser

        recogniser = Recogniser(self.tables)
        ours = (_matched(each, separate(each.audio, RATE, room=TABLE)) for each in self.tables)
        voices = {
            "Microphone 1": (each.audio.T[[0] * len(each.dry)] for each in self.tables),
            "The peer": self.peer[0],
            "`guided`, locating the talkers itself": ours,
            "Ideal: each talker alone, with 32 ms of echo": (
                alone(each, FORGIVEN_TAPS) for each in self.tables
            ),
            "Ideal: each talker alone, with no echo": (alone(each, 40) for each in self.tables),
        }
        rows = ((name, f"{recogniser.errors(list(own)):.1f}%") for name, own in voices.items())
        print_table("Word errors", ["Sound", f"Errors in {recogniser.words} words"], rows)

    def _meeting_row(
        self, name: str, scenes: Sequence[Meeting], *, located: bool
    ) -> tuple[str, ...]:
        scores, errors, quiet = [], [], []
        for scene in scenes:
            room, true = scene.stage.room, scene.stage.positions
            result = separate(scene.audio, RATE, None if located else true, room=room)
            voices = _matched(scene, result)
            scores.append(score(scene, voices))
            errors.append(diarization_error(scene, result.turns))
            quiet.append(idle_and_cut(scene, voices))
        idle, cut = np.transpose(quiet)
        depths = f"{np.median(idle):.0f}, at worst {idle.min():.0f}"
        return name, pair(np.array(scores)), f"{np.mean(errors):.1f}", depths, f"{cut.max():.2f}"

    def fan(self) -> None:
        arrays = {"8 on a 20 cm ring": TABLE, "4 on a 6 cm ring": SPEAKER, "Two pairs": PAPER_ROOM}

        def rows() -> Iterator[Row]:
            for name, room in arrays.items():
                scenes = [beside_a_fan(room, self.clips, s, (-15, -5)[s % 2]) for s in self.seeds]
                answers = [
                    [
                        score(s, voices)
                        for voices in (
                            s.audio.T[:1],
                            aimed_mvdr(s, 1, 1),
                            aimed_mvdr(s),
                            separate(s.audio, RATE, s.stage.positions, room=room).voices,
                        )
                    ]
                    for s in scenes
                ]
                yield name, *map(pair, np.swapaxes(answers, 0, 1))

        heads = ["Microphones", "Microphone 1", "WPE + MPDR", "WPE + MVDR", "`guided`"]
        print_table("One talker and a fan", heads, rows())

    def walker(self) -> None:
        def scores(scene: Meeting) -> list[Floats]:
            room, (middle, still) = scene.stage.room, scene.stage.positions
            path = [Place.at(middle, room, 1, scene.path), Place.at(still, room, 2)]
            return [
                score(
                    scene,
                    separate(scene.audio, RATE, given, room=room, talkers=2).voices,
                    permute=given is None,
                )
                for given in (scene.stage.positions, path, None)
            ]

        def rows() -> Iterator[Row]:
            for name, room in {"8 on a 20 cm ring": TABLE, "Two pairs": PAPER_ROOM}.items():
                answers = [scores(walk(room, self.clips, seed)) for seed in self.seeds]
                yield name, *map(pair, np.swapaxes(answers, 0, 1))

        heads = ["Microphones", "Given the median", "Given the true path", "Given no position"]
        print_table("A walker and a still talker", heads, rows())

    def command(self) -> None:
        seed = self.seeds[0]

        def rows() -> Iterator[Row]:
            for count, rate in ((8, RATE), (4, 48_000), (16, RATE)):
                stages = (seats(ring(count, 0.1), k, np.random.default_rng(seed)) for k in (4, 2))
                what = f"{count} microphones at {rate // 1000} kHz"
                yield _timed(
                    f"{what}, a meeting of four", meeting(next(stages), self.clips, seed), rate
                )
                yield _timed(
                    f"{what}, two who never pause",
                    mix(next(stages), self.clips, 60, seed, SNR_DB),
                    rate,
                )

        print_table("The whole command, on 60 s", _TIMED, rows())

    def hour(self) -> None:
        print_table(
            "The whole command, on an hour",
            _TIMED,
            [_timed("8 microphones, a meeting of four", self.tables[0], RATE, 60)],
        )


_TIMED = ["Recording", "Seconds", "Times real time", "MB"]


def _timed(name: str, scene: Mixture, rate: int, loops: int = 1) -> Row:
    seconds, megabytes = whole_command(scene, rate, loops)
    length = loops * len(scene.audio) / RATE
    return name, f"{seconds:.1f}", f"{length / seconds:.0f}", f"{megabytes:.0f}"


def _matched(scene: Meeting, result: Separation) -> Floats:
    """For each true talker, the voice that was found nearest to it."""
    found = np.array([place.point(scene.stage.room) for place in result.places])
    gaps = np.linalg.norm(scene.stage.positions[:, None] - found, axis=2)
    return np.asarray(result.voices[gaps.argmin(axis=1)])


def _located_turns(scene: Meeting) -> list[tuple[Turn, ...]]:
    roster = Roster(scene.stage.room)
    for block in locate(scene.audio, RATE, room=scene.stage.room):
        roster.add(block)
    return [each.turns for each in roster.participants()]


def _audible_turns(scene: Meeting) -> list[tuple[Turn, ...]]:
    """Within 30 dB of a reader's level. The true turns also hold their pauses, some of seconds."""
    powers = np.mean(scene.dry.reshape(len(scene.dry), -1, RATE // 20) ** 2, axis=2)
    return [joined((first / 20, stop / 20) for first, stop in runs(row > 1e-3)) for row in powers]
