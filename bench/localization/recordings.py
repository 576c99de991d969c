"""Errors and honesty over recordings of 5 s, with the tracker."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from bench.common import print_table
from bench.peers.onset_srp import CHOICES, OnsetSrp, Settings
from stochloc.api.locate import locate_blocks
from stochloc.designs.base import Run
from stochloc.files.audio import array_recording
from stochloc.golden.arrays import Floats

from .everyday import LAYOUTS, mismeasured
from .runs import machine, mean_and_interval
from .scenes import Scenes
from .visits import Told, Visit, honesty, last_errors

_RECORDINGS = 60
_WALLS_OFF = 0.05
_HEADER = (
    *("Method", "Error (m)", "Counted right"),
    *("Within sigma", "Sure and wrong", "Blocks answered"),
)


def everyday(source: Scenes) -> None:
    def rows() -> Iterator[list[str]]:
        for name in LAYOUTS:
            yield from ([name, *row] for row in _rows(source.everyday(name, _RECORDINGS)))

    print_table(f"`everyday`, {_RECORDINGS} recordings an array", ["Array", *_HEADER], rows())


def spread(source: Scenes) -> None:
    rows = ([f"{rt60} s", *row] for rt60 in (0.3, 0.5) for row in _rows(source.spread(rt60, 36)))
    print_table("Two talkers, four spread microphones, 36 recordings", ["RT60", *_HEADER], rows)


def told(visit: Visit, design: str, talkers: int | None, *, piped: bool = False) -> Told:
    """What `locate` says of a file, or of a pipe."""
    recording = array_recording(visit.audio, visit.rate, visit.room)
    recording = replace(recording, seconds=None) if piped else recording
    blocks = locate_blocks(recording, machine(visit.room, design), Run(talkers=talkers))
    return [block.talkers for block in blocks]


def _rows(visits: Sequence[Visit]) -> Iterator[list[str]]:
    yield ["software", *_ours(visits, "software")]
    yield ["software, walls 5 cm off", *_ours(list(map(with_walls_off, visits)), "software")]
    yield ["stream", *_ours(visits, "stream")]
    yield ["stream, on a pipe", *_ours(visits, "stream", piped=True)]
    yield [OnsetSrp.NAME, mean_and_interval(peer_errors(visits)), *[""] * 4]


def _ours(visits: Sequence[Visit], design: str, *, piped: bool = False) -> list[str]:
    """The errors are those of the last block, told how many talk; the rest is when counting."""
    errors = [last_errors(v, told(v, design, v.talkers, piped=piped)).mean() for v in visits]
    figures = honesty(visits, [told(visit, design, None, piped=piped) for visit in visits])
    return [
        mean_and_interval(np.array(errors)),
        f"{figures.counted:.0%}",
        f"{figures.covered:.0%}",
        f"{figures.sure_and_wrong:.1%}",
        f"{figures.answered:.0%}",
    ]


def with_walls_off(visit: Visit) -> Visit:
    rng = np.random.default_rng(np.abs(visit.audio).argmax())
    room = mismeasured(visit.room, _WALLS_OFF, rng)
    return replace(visit, room=room, positions=visit.positions + room.centre - visit.room.centre)


def peer_errors(visits: Sequence[Visit]) -> Floats:
    """On each whole recording, with settings chosen one by one on these very recordings, until no
    change helps.
    """
    peers = [OnsetSrp(visit.room) for visit in visits]

    @lru_cache(maxsize=2)
    def heard(settings: Settings) -> list[Floats]:
        return [
            p.correlations(v.audio, v.rate, settings) for p, v in zip(peers, visits, strict=True)
        ]

    @cache
    def errors(settings: Settings) -> Floats:
        each = zip(peers, heard(Settings(settings.rise, settings.hop)), visits, strict=True)
        return np.array([v.errors(0, p.locate(c, v.talkers, settings)).mean() for p, c, v in each])

    best, before = Settings(), None
    while best != before:
        before = best
        for name, values in CHOICES.items():
            tried = (best, *(replace(best, **{name: value}) for value in values))
            best = min(tried, key=lambda each: errors(each).mean())
    return errors(best)
