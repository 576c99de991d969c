"""The matrix: its accuracy beside the paper's, and the speed of its model and RTL."""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import stochloc
from bench.common import bench_parser, print_table, speech_clips, suite_scenes
from bench.localization.runs import mean_and_interval
from stochloc.api.sweep import scene_errors
from stochloc.designs import make_design
from stochloc.files.example import example_positions
from stochloc.golden.arrays import Floats
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.suites import SUITES, Scene

_SCENES = 200
_EXAMPLES = 20
_MACHINES = (("matrix", "model"), ("matrix", "exact"), ("paper", "model"), ("paper", "exact"))


def _errors(name: str, on: str, scenes: Sequence[Scene]) -> Floats:
    """Shape (scenes, 2), in metres."""
    return scene_errors(make_design(name, PAPER_ROOM), scenes, on)


def _accuracy(scenes: Sequence[Scene]) -> Iterator[Sequence[object]]:
    yield "as published, 12 scenes", "0.12", "33%", "50%", "17%", "0%"
    for name, on in _MACHINES:
        errors = _errors(name, on, scenes)
        exact, near = np.sum(errors < 0.01, axis=1), np.all(errors < 0.29, axis=1)
        shares = [exact == 2, near & (exact == 1), near & (exact == 0), ~near]
        yield (
            f"`{name}`, {on}",
            mean_and_interval(errors),
            *(f"{share.mean():.0%}" for share in shares),
        )


def _timed(*arguments: str, cache: str | None = None) -> float:
    env = os.environ | ({"STOCHLOC_CACHE": cache} if cache else {})
    start = time.perf_counter()
    command = [sys.executable, "-m", "stochloc", *arguments]
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def _speed(clips: Sequence[Floats]) -> Iterator[Sequence[object]]:
    from stochloc.eda.cache import cache_root
    from stochloc.eda.tools import find_tool

    yield "`stochloc --help`", f"{min(_timed('--help') for _ in range(5)):.2f} s"
    scene = SUITES["centres"].scene(clips, 0, seconds=16 * BLOCK_SECONDS)
    for name in ("matrix", "paper"):
        stochloc.locate(scene.audio[: scene.rate], scene.rate, design=name)  # compiles
        start = time.perf_counter()
        stochloc.locate(scene.audio, scene.rate, design=name)
        speed = 16 * BLOCK_SECONDS / (time.perf_counter() - start)
        yield f"Bit-true model of `{name}`", f"{speed:.1f}x real time"
    find_tool("verilator")
    with tempfile.TemporaryDirectory() as cache:
        if (cache_root() / "tools").exists():
            Path(cache, "tools").symlink_to(cache_root() / "tools")
        command = ("locate", "--on", "verilator", "--design")
        cold, warm = (_timed(*command, "matrix", cache=cache) for _ in range(2))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
        yield "Generate and build, cold", f"{cold - warm:.0f} s, {peak:.2f} GB"
        yield "A block of `matrix` under Verilator, whole command", f"{warm:.1f} s"
        paper = min(_timed(*command, "paper", cache=cache) for _ in range(2))
        yield "The same for `paper` (1,024 cycles a frame)", f"{paper:.1f} s"


def main() -> None:
    speech = bench_parser(__doc__).parse_args().speech
    print_table(
        f"`centres`, {_SCENES} scenes",
        ("Machine", "Mean error (m)", "Both exact", "One adjacent", "Both adjacent", "Worse"),
        _accuracy(suite_scenes("centres", speech, _SCENES)),
    )
    suites = [name for name in SUITES if name != "centres"]
    print_table(
        f"The other suites, {_SCENES} scenes each: mean error (m)",
        ("Machine", *suites),
        (
            (
                f"`{name}`, {on}",
                *(
                    mean_and_interval(_errors(name, on, suite_scenes(suite, speech, _SCENES)))
                    for suite in suites
                ),
            )
            for name, on in _MACHINES
            if (name, on) != ("paper", "model")
        ),
    )
    clips, positions = speech_clips(speech), example_positions(PAPER_ROOM, "paper")
    examples = [SUITES["centres"].scene(clips, n, positions=positions) for n in range(_EXAMPLES)]
    print_table(
        f"The paper's example, cells (8, 24) and (24, 8), with {_EXAMPLES} pairs of voices",
        ("Machine", "Both exact"),
        (
            (f"`{name}`, {on}", np.all(_errors(name, on, examples) < 0.01, axis=1).sum())
            for name, on in _MACHINES
        ),
    )
    print_table("Speed at full size", ("What", "Measured"), _speed(clips))


if __name__ == "__main__":
    main()
