"""Speed beside the peers, and memory for twenty minutes against one."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from bench.common import print_table
from bench.peers.base import Peer
from bench.peers.onset_srp import OnsetSrp, Settings
from bench.peers.srp_phat import SrpPhat
from bench.peers.tuning import installed_peers, tuned
from stochloc.api.locate import locate
from stochloc.designs.base import Run
from stochloc.golden.arrays import Floats
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.suites import SAMPLE_RATE

from .everyday import RATE
from .runs import machine, peer_results
from .scenes import BLOCK, Scenes
from .visits import Visit, tracked

# A child's peak memory starts from its parent's, so a small process stands between the two.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(used.ru_utime + used.ru_stime, used.ru_maxrss / per_megabyte)
"""


def _times_real_time(work: Callable[[], object], blocks: int) -> float:
    """By the processor time of all threads: the best of three."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return blocks * BLOCK_SECONDS / min(seconds)


def _peer_speed(peer: Peer, blocks: list[Floats]) -> float:
    return _times_real_time(lambda: [peer.locate(block, 2) for block in blocks], len(blocks))


def speed(source: Scenes) -> None:
    audio = np.tile(source.recordings("two stand", "room", 12)[0].audio, (4, 1))
    blocks = np.split(audio, len(audio) // BLOCK)

    def rows() -> Iterator[list[object]]:
        design, run = machine(PAPER_ROOM), Run(talkers=2)
        for kind in installed_peers():
            for suite in ("anywhere", "room"):
                speed = _peer_speed(tuned(kind, suite), blocks if kind is SrpPhat else blocks[:4])
                yield [f"{kind.NAME}, tuned for `{suite}`", f"{speed:.0f}x"]
        peer = tuned(SrpPhat, "anywhere")
        assert isinstance(peer, SrpPhat)
        works: dict[str, Callable[[], object]] = {
            "SRP-PHAT, then our tracker": lambda: tracked(design, peer_results(peer, blocks, 2), 2),
            "stream, the machine alone": lambda: list(design.locate(blocks, run)),
            "stream, with tracking and wiring": lambda: locate(
                audio, SAMPLE_RATE, design="stream", talkers=2
            ),
        }
        for name, work in works.items():
            yield [name, f"{_times_real_time(work, len(blocks)):.0f}x"]

    print_table("Speed on one core, same grid", ["Method", "Real time"], rows())
    visits = {name: source.everyday(name, 60)[1] for name in ("ring", "line", "spread")}
    header = ["Array", "software", OnsetSrp.NAME]
    fine = ([name, *_on_the_fine_grid(visit)] for name, visit in visits.items())
    print_table("Speed on one core, two talkers and a fan, on the fine grid", header, fine)
    files = {"pairs": ("stream", PAPER_ROOM, audio, SAMPLE_RATE)}
    files |= {n: ("software", v.room, np.tile(v.audio, (12, 1)), RATE) for n, v in visits.items()}
    header = ["Design", "Array", "Audio", "Real time, start-up included", "Peak memory"]
    whole = ([each[0], name, *row] for name, each in files.items() for row in _footprints(*each))
    print_table("`stochloc locate` on a file", header, whole)


def _on_the_fine_grid(visit: Visit) -> list[str]:
    """A minute: all of `locate`, counting; and the peer, told the count, 5 s at a time."""
    peer, settings, minute = OnsetSrp(visit.room), Settings(), np.tile(visit.audio, (12, 1))

    def theirs() -> None:
        for _ in range(12):
            peer.locate(peer.correlations(visit.audio, RATE, settings), 2, settings)

    works = lambda: locate(minute, RATE, room=visit.room), theirs
    return [f"{_times_real_time(work, round(60 / BLOCK_SECONDS)):.0f}x" for work in works]


def _footprints(design: str, room: Room, minute: Floats, rate: int) -> Iterator[list[object]]:
    for minutes in (1, 20):
        with tempfile.TemporaryDirectory() as folder:
            path, places = Path(folder, "long.wav"), np.array(room.microphones).tolist()
            with soundfile.SoundFile(path, "w", rate, minute.shape[1]) as file:
                for _ in range(minutes):
                    file.write(minute)
            toml = path.with_suffix(".toml")
            toml.write_text(f"room.size = {list(room.size)}\nmicrophones.positions = {places}")
            command = [sys.executable, "-m", "stochloc", "locate", str(path), "--room", str(toml)]
            command = [sys.executable, "-c", _MEASURE, *command, "--design", design]
            one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            seconds, megabytes = map(float, subprocess.check_output(command, env=one_core).split())
        yield [f"{minutes} min", f"{60 * minutes / seconds:.0f}x", f"{megabytes:.0f} MB"]
