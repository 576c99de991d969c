"""Runs our machine and the peers on scenes, and sums up their errors."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from bench.peers.base import Peer
from bench.peers.srp_phat import SrpPhat
from stochloc.api.locate import Block, locate_blocks
from stochloc.designs import make_design
from stochloc.designs.base import Design, Run
from stochloc.diagnosis.faults import Fault, FaultKind
from stochloc.eda.cache import cached
from stochloc.files.audio import array_recording
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError
from stochloc.golden.results import BlockResult
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.search import picks
from stochloc.golden.suites import SUITES, Scene, position_errors

_USUAL_ODDS = 2.0


@cache
def machine(room: Room, name: str = "stream") -> Design:
    return make_design(name, room)


def with_rt60(suite: str, room: Room = PAPER_ROOM) -> Room:
    return dataclasses.replace(room, rt60=SUITES[suite].rt60)


def blocks_of(scene: Scene, room: Room, talkers: int | None, name: str = "stream") -> list[Block]:
    """What `stochloc locate` says, bit-true. A refusal is one block that names it as a fault."""
    recording = array_recording(scene.audio, scene.rate, room)
    try:
        return list(locate_blocks(recording, machine(room, name), Run(talkers=talkers)))
    except InputError as error:
        return [Block(start=0, end=0, talkers=(), faults=(Fault(FaultKind.TOO_FEW, str(error)),))]


def positions(block: Block) -> list[tuple[float, float]]:
    return [(t.x, t.y) for t in block.talkers if t.x is not None and t.y is not None]


def our_errors(scenes: Sequence[Scene], room: Room = PAPER_ROOM, design: str = "stream") -> Floats:
    """Shape (scenes, talkers), told how many talkers there are, as the peers are."""
    found = (positions(blocks_of(each, room, len(each.positions), design)[0]) for each in scenes)
    return np.array([position_errors(s.positions, f) for s, f in zip(scenes, found, strict=True)])


def peer_errors(peer: Peer, scenes: Sequence[Scene]) -> Floats:
    """The same for a peer. Acoular is slow, so the errors are kept."""

    def build(folder: Path) -> None:
        found = [peer.locate(each.audio, len(each.positions)) for each in scenes]
        errors = [position_errors(s.positions, f) for s, f in zip(scenes, found, strict=True)]
        np.save(folder / "errors.npy", errors)

    code = [
        file.read_bytes() for file in sorted(Path(__file__).parent.with_name("peers").glob("*.py"))
    ]
    audio = [hashlib.sha256(each.audio.tobytes()).digest() for each in scenes]
    key: list[str | bytes] = [repr((peer.NAME, peer.settings, peer.room)), *code, *audio]
    return np.asarray(np.load(cached("peers", key, build) / "errors.npy"))


def peer_results(peer: SrpPhat, blocks: Sequence[Floats], talkers: int) -> list[BlockResult]:
    """Its picks as the tracker takes ours: one spare, and scaled so that most score as ours do."""
    found = [peer.find(block, talkers + 1) for block in blocks]
    usual = np.median([each.score for block in found for each in block[:talkers]])
    return [BlockResult(picks=picks(each, max(float(usual), 1e-9) / _USUAL_ODDS)) for each in found]


def altered(scenes: Sequence[Scene], change: Callable[[Floats, int], Floats]) -> list[Scene]:
    """`change` takes a scene's audio and its number."""
    return [dataclasses.replace(each, audio=change(each.audio, n)) for n, each in enumerate(scenes)]


def mean_and_interval(errors: Floats) -> str:
    """The mean and its 95% confidence interval. The talkers of one scene are not independent."""
    each = errors.reshape(len(errors), -1).mean(axis=1)
    return f"{each.mean():.3f} ± {1.96 * each.std(ddof=1) / np.sqrt(len(each)):.3f}"


def summary(errors: Floats) -> list[str]:
    return [mean_and_interval(errors), f"{np.median(errors):.2f}", f"{np.mean(errors <= 0.3):.0%}"]


SUMMARY = ("Mean (m)", "Median (m)", "Within 0.3 m")
