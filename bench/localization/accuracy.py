"""Errors on single blocks: the suites, other arrays, measured rooms, and users' conditions."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from bench.common import print_table, suite_scenes
from bench.peers.srp_phat import SrpPhat
from bench.peers.tuning import installed_peers, tuned, tuned_settings
from stochloc.diagnosis.monitor import Monitor
from stochloc.golden.arrays import Floats
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.suites import SAMPLE_RATE, SUITES, Scene

from . import recordings
from .runs import (
    SUMMARY,
    altered,
    blocks_of,
    mean_and_interval,
    our_errors,
    peer_errors,
    summary,
)
from .scenes import ARRAYS, Scenes, noises
from .visits import Visit

#: Acoular takes up to a second a block, so it gets only the first scenes.
_SLOW_SCENES = 40
_DESIGNS = "software", "stream"
_Rows = Iterator[Sequence[object]]


def suites(source: Scenes) -> None:
    def rows() -> _Rows:
        for suite in SUITES:
            scenes = suite_scenes(suite, source.speech, 200)
            for design in _DESIGNS:
                yield [suite, design, *summary(our_errors(scenes, design=design))]
            for kind in installed_peers():
                some = scenes if kind is SrpPhat else scenes[:_SLOW_SCENES]
                yield [suite, kind.NAME, *summary(peer_errors(tuned(kind, suite), some))]

    print_table(
        "Two talkers, 200 scenes a suite, or 40 for Acoular", ["Suite", "Method", *SUMMARY], rows()
    )
    if len(installed_peers()) == 1:
        print("\nMUSIC and CLEAN-SC are skipped: install the `bench` extra.")


def _best_srp(room: Room, scenes: list[Scene]) -> Floats:
    """With hindsight: SRP-PHAT under whichever of several settings do best on these very scenes."""
    peers = [tuned(SrpPhat, suite, room) for suite in SUITES]
    for smear, restore, phat in product((0.3, 0.5), (0.0, 1.0), (0.7, 1.0)):
        changes = {"smear": smear, "restore": restore, "phat": phat}
        peers.append(SrpPhat(room, tuned_settings(SrpPhat, "room") | changes))
    return min((peer_errors(peer, scenes) for peer in peers), key=np.mean)


def arrays(source: Scenes) -> None:
    def rows() -> _Rows:
        for name, room in ARRAYS.items():
            row: list[object] = [name]
            for suite in ("anywhere", "room"):
                scenes = source.suite(suite, 50, room=room)
                row += map(mean_and_interval, (our_errors(scenes, room), _best_srp(room, scenes)))
            yield row

    header = ["Array", "anywhere: stream", "SRP-PHAT", "room: stream", "SRP-PHAT"]
    print_table("Other arrays in a 5 x 7 m room, two talkers, 50 scenes (m)", header, rows())


def measured(source: Scenes, data: Path) -> None:
    def rows() -> _Rows:
        for file in sorted(data.glob("rooms/dechorate/*.wav")):
            room, scenes = source.measured(file, 40)
            repair = Monitor(room, SAMPLE_RATE).inspect(scenes[0].audio)
            mended = [dataclasses.replace(each, audio=repair.apply(each.audio)) for each in scenes]
            ours = [our_errors(scenes, room, design) for design in _DESIGNS]
            theirs = _best_srp(room, mended), recordings.peer_errors(Visit.of(mended, room))
            yield [file.stem, *map(mean_and_interval, (*ours, *theirs))]

    header = ["Responses", *_DESIGNS, "SRP-PHAT", "With onsets"]
    print_table("A measured room (dEchorate), one talker, 40 blocks (m)", header, rows())


def counting(source: Scenes) -> None:
    def counts() -> _Rows:
        for suite, design in product(("anywhere", "room"), _DESIGNS):
            right = []
            for count in (1, 2, 3):
                scenes = source.suite(suite, 70, (0.0,) * count)
                found = [len(blocks_of(s, PAPER_ROOM, None, design)[0].talkers) for s in scenes]
                right.append(np.mean(np.equal(found, count)))
            yield [suite, design, *(f"{share:.0%}" for share in (*right, np.mean(right)))]

    def phantoms() -> _Rows:
        sounds = [noises(seed) for seed in range(40)]
        for name in sounds[0]:
            levels = 10 ** np.linspace(-3, -1, len(sounds))
            blocks = [each[name] * level for each, level in zip(sounds, levels, strict=True)]
            scenes = [Scene(block, SAMPLE_RATE, np.empty((0, 3))) for block in blocks]
            runs = product(scenes, (None, 2), _DESIGNS)
            said = [blocks_of(each, PAPER_ROOM, k, design)[0] for each, k, design in runs]
            heard = sum(bool(block.talkers or block.faults) for block in said)
            yield [name, f"{heard} of {len(said)}"]

    header = ["Suite", "Design", "1 talker", "2", "3", "All"]
    print_table("Blocks counted right, 70 scenes of each number", header, counts())
    title = "No talker, from -60 to -20 dBFS, counting and asking for two"
    print_table(title, ["Sound", "Blocks with a talker or a fault"], phantoms())


def conditions(source: Scenes) -> None:
    scenes = suite_scenes("anywhere", source.speech, 200)
    plain = our_errors(scenes)

    def at_level(dbfs: float) -> list[Scene]:
        def scale(audio: Floats, _: int) -> Floats:
            scaled = np.clip(audio * 10 ** (dbfs / 20) / audio.std(), -1, 1)
            return np.asarray(np.round(scaled * 2**15) / 2**15)

        return altered(scenes, scale)

    def spoken_at(height: float) -> list[Scene]:
        def make(seed: int) -> Scene:
            room = dataclasses.replace(PAPER_ROOM, height=height)
            return SUITES["anywhere"].scene(source.clips, seed - 10_000, room=room)

        return source.kept(f"the suite's scenes at height {height}", 200, make)

    def rows() -> _Rows:
        yield ["as in the suite", *summary(plain)]
        for name, changed in {
            "-60 dBFS RMS, 16 bits": at_level(-60),
            "-10 dBFS RMS, clipping": at_level(-10),
            "one channel 6 dB down": altered(scenes, lambda a, n: a / (1 + np.eye(4)[n % 4])),
            "talkers 0.3 m above the grid": spoken_at(1.7),
            "talkers 0.3 m below the grid": spoken_at(1.1),
        }.items():
            yield [name, *summary(our_errors(changed))]
        fan = our_errors(altered(scenes, lambda a, n: a + noises(n)["fan"] * a.std() * 10**-0.5))
        yield ["a fan 10 dB below the speech", *summary(fan)]
        quieter = our_errors(source.suite("anywhere", 200, (0.0, -6.0)))
        yield ["one talker 6 dB quieter", *summary(quieter)]
        yield ["that talker alone", *summary(quieter[:, 1])]

    print_table("Users' conditions, on `anywhere`", ["Condition", *SUMMARY], rows())
