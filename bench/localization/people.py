"""Who is there: on recordings with a file of truth beside them, and on real takes."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

import stochloc
from bench.common import print_table
from stochloc.golden.arrays import Bools

from .visits import Visit, honesty

_TICK = 0.05
#: A recording passes with the right number of people, if each has over the first share of their
#: speech under their own name, and less than the second under another's.
_MOST, _MIXED_UP = 0.5, 0.1


class Verdict(NamedTuple):
    people: int
    found: int
    least_own: float
    most_mixed_up: float
    covered: float
    sure_and_wrong: float
    faults: frozenset[str]

    @property
    def passes(self) -> bool:
        kept = self.least_own > _MOST and self.most_mixed_up < _MIXED_UP
        return self.found == self.people and kept


def meetings(folder: Path) -> None:
    """Each NAME.truth.json under `folder` has NAME.wav and its room, NAME.toml, beside it."""
    verdicts = defaultdict(list)
    for file in sorted(folder.rglob("*.truth.json")):
        name = file.name.removesuffix(".truth.json")
        verdicts[name].append(judge(file.with_name(name)))

    def rows() -> Iterator[list[object]]:
        for name, each in verdicts.items():
            yield [
                f"{name}, {each[0].people}",
                f"{sum(one.passes for one in each)} of {len(each)}",
                " ".join(str(one.found) for one in each),
                f"{min(one.least_own for one in each):.0%}",
                f"{max(one.most_mixed_up for one in each):.0%}",
                f"{np.mean([one.covered for one in each]):.0%}",
                f"{np.mean([one.sure_and_wrong for one in each]):.1%}",
                sum(bool(one.faults) for one in each),
            ]

    header = ["Recording, people", "Pass", "Found", "Least own", "Most mixed up", "Within sigma"]
    print_table("Who spoke when", [*header, "Sure and wrong", "With a fault"], rows())


def judge(stem: Path, design: str | None = None) -> Verdict:
    sources = json.loads(stem.with_suffix(".truth.json").read_text())["sources"]
    room, (audio, rate) = stochloc.load_room(f"{stem}.toml"), stochloc.read_audio(f"{stem}.wav")
    blocks = stochloc.locate(audio, rate, room=room, design=design)
    people, ticks = stochloc.who_spoke(blocks, room=room), math.ceil(blocks[-1].end / _TICK)
    true = np.array([_ticks(each["spans"], ticks) for each in sources])
    said = np.array([_ticks(each.turns, ticks) for each in people]).reshape(-1, ticks)
    own, mixed_up = np.zeros(len(true)), np.zeros(len(true))
    for person, name in zip(*linear_sum_assignment(-(1.0 * true) @ said.T), strict=True):
        own[person] = said[name, true[person]].mean()
        mixed_up[person] = (said.any(axis=0) & ~said[name])[true[person]].mean()
    visit = Visit(room, audio, np.array([each["position"] for each in sources]))
    figures = honesty([visit], [[block.talkers for block in blocks]])
    faults = frozenset(fault for block in blocks for fault in block.faults)
    shares = own.min(), mixed_up.max(), figures.covered, figures.sure_and_wrong
    return Verdict(len(true), len(people), *shares, faults)


def _ticks(spans: Sequence[Sequence[float]], count: int) -> Bools:
    ticks = np.zeros(count, bool)
    for start, end in spans:
        ticks[round(start / _TICK) : round(end / _TICK)] = True
    return ticks
