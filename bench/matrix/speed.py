"""The speed of the matrix's model and of its RTL, in processor time."""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

import stochloc
from bench.common import print_table, speech_clips
from stochloc.eda.cache import cache_root
from stochloc.eda.tools import find_tool
from stochloc.golden.arrays import Floats
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.suites import SUITES

_BLOCKS = 16
_JITTER = np.random.default_rng(0).uniform(-0.6, 0.6, (16, 2))
_CEILING = np.array(list(product((2.5, 7.5, 12.5, 17.5), (2, 5.7, 9.3, 13)))) + _JITTER
_HALL = Room(size=(20, 15, 4), microphones=tuple((x, y, 2.6) for x, y in _CEILING.tolist()))


def report(speech: Path) -> None:
    print_table("Speed at full size", ("What", "Measured"), _rows(speech_clips(speech)))


def _rows(clips: Sequence[Floats]) -> Iterator[Sequence[object]]:
    seconds = _BLOCKS * BLOCK_SECONDS
    for label, name, room in (
        ("`matrix`", "matrix", PAPER_ROOM),
        ("`matrix`, 7,500 × 450 in a hall", "matrix", _HALL),
        ("`paper`", "paper", PAPER_ROOM),
    ):
        scene = SUITES["anywhere"].scene(clips, 0, room=room, seconds=seconds)
        stochloc.locate(scene.audio[: scene.rate], scene.rate, room=room, design=name)  # compiles
        start = time.process_time()
        stochloc.locate(scene.audio, scene.rate, room=room, design=name)
        yield (
            f"`locate` on the model of {label}",
            f"{seconds / (time.process_time() - start):.1f}x real time",
        )
    for tool in ("verilator", "iverilog"):
        find_tool(tool)
    with tempfile.TemporaryDirectory() as cache:
        if (cache_root() / "tools").exists():
            Path(cache, "tools").symlink_to(cache_root() / "tools")
        soundfile.write(long := Path(cache, "long.wav"), scene.audio, scene.rate, "FLOAT")
        cold, warm = (_timed(cache, "matrix", "verilator") for _ in range(2))
        yield "Generate and build `matrix` for Verilator", f"{cold - warm:.0f} s"
        yield "One block under Verilator, with start-up", f"{warm:.1f} s"
        further = (_timed(cache, "matrix", "verilator", long) - warm) / (_BLOCKS - 1)
        yield "Each further block, with every check", f"{further:.2f} s"
        yield "One block under Icarus, with its build", f"{_timed(cache, 'matrix', 'icarus'):.0f} s"
        paper = min(_timed(cache, "paper", "verilator") for _ in range(2))
        yield "One block of `paper` under Verilator, with start-up", f"{paper:.1f} s"


def _timed(cache: str, design: str, simulator: str, *recording: Path) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, options = used(), ["--design", design, "--on", simulator, *map(str, recording)]
    command = [sys.executable, "-m", "stochloc", "locate", *options]
    subprocess.run(
        command, env=os.environ | {"STOCHLOC_CACHE": cache}, check=True, stdout=subprocess.DEVNULL
    )
    return used() - start
