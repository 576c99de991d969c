"""Errors and honesty over recordings of 5 s, with the tracker."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bench.common import print_table
from bench.peers.onset_srp import TRIED, OnsetSrp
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
    yield ["software, walls 5 cm off", *_ours(list(map(_with_walls_off, visits)), "software")]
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


def _with_walls_off(visit: Visit) -> Visit:
    rng = np.random.default_rng(np.abs(visit.audio).argmax())
    room = mismeasured(visit.room, _WALLS_OFF, rng)
    return replace(visit, room=room, positions=visit.positions + room.centre - visit.room.centre)


def peer_errors(visits: Sequence[Visit]) -> Floats:
    """On each whole recording, under whichever settings do best on these very recordings."""

    def errors(visit: Visit) -> Iterator[float]:
        peer, rises = OnsetSrp(visit.room), {each.rise for each in TRIED}
        heard = {rise: peer.correlations(visit.audio, visit.rate, rise) for rise in rises}
        for each in TRIED:
            yield visit.errors(0, peer.locate(heard[each.rise], visit.talkers, each)).mean()

    table = np.array([list(errors(visit)) for visit in visits])
    return np.asarray(table[:, table.mean(axis=0).argmin()])
