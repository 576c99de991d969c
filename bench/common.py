"""What the benchmarks share: the speech, its held-out half, and how figures are shown."""

from __future__ import annotations

import argparse
import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from stochloc.eda.cache import cached
from stochloc.files.audio import load_speech
from stochloc.files.example import DATA
from stochloc.golden import scene, suites
from stochloc.golden.arrays import Floats
from stochloc.golden.suites import SAMPLE_RATE, SUITES, Scene

#: Settings are tuned on the even-numbered clips and on seeds from here up; figures are reported
#: on the odd-numbered clips. Localization is reported on seeds from `REPORTING_SEED`, to which no
#: constant is fitted.
TUNING_SEED = 100_000
REPORTING_SEED = 3_700_000


def bench_parser(description: str | None) -> argparse.ArgumentParser:
    """The options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add(
        "--speech",
        type=Path,
        default=DATA,
        help="a folder of speech (default: two synthetic voices)",
    )
    add("--data", type=Path, help="a folder with rooms/, respeaker/ and cameras/")
    return parser


def speech_clips(folder: Path, rate: int = SAMPLE_RATE, *, tuning: bool = False) -> list[Floats]:
    """The half of the clips under `folder` that is kept for reporting, or for tuning."""
    clips = load_speech(folder, rate)
    return clips[0 if tuning else 1 :: 2] if len(clips) >= 4 else clips


def suite_scenes(name: str, folder: Path, count: int, *, tuning: bool = False) -> list[Scene]:
    """The first `count` scenes of a suite. Reverberant ones are slow to make, so they are kept."""
    clips = speech_clips(folder, tuning=tuning)
    first = TUNING_SEED if tuning else REPORTING_SEED
    seeds = range(first, first + count)

    def build(target: Path) -> None:
        scenes = [SUITES[name].scene(clips, seed) for seed in seeds]
        np.save(target / "audio.npy", [each.audio for each in scenes])
        np.save(target / "positions.npy", [each.positions for each in scenes])

    code = [Path(str(module.__file__)).read_bytes() for module in (scene, suites)]
    speech = hashlib.sha256(np.concatenate(clips).tobytes()).digest()
    kept = cached("scenes", [name, repr(seeds), speech, *code], build)
    pairs = zip(np.load(kept / "audio.npy"), np.load(kept / "positions.npy"), strict=True)
    return [Scene(audio, SAMPLE_RATE, positions) for audio, positions in pairs]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
