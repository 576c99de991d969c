"""From a recording to talkers, block by block, on any design and back end."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, count, groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stochloc.designs import BACK_ENDS, default_locator, make_design
from stochloc.designs.base import Design, Run
from stochloc.diagnosis.drift import Drift
from stochloc.diagnosis.faults import Fault
from stochloc.diagnosis.monitor import Monitor, Repair
from stochloc.diagnosis.sounds import Tones, is_steady
from stochloc.diagnosis.voicing import Voicing
from stochloc.diagnosis.wiring import keeping
from stochloc.eda.progress import log
from stochloc.files.audio import Recording, array_recording, regroup, tap
from stochloc.files.products import is_measured
from stochloc.files.room_file import RoomLike, as_room
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError, require_known, require_range
from stochloc.golden.results import MAX_PEOPLE, MAX_TALKERS, BlockResult
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.tracking import History, Talker, Tracker
from stochloc.tracking.roster import Participant, Roster

_RINGING = 1e-3


@dataclass(frozen=True, kw_only=True)
class Block:
    """The talkers between `start` and `end`, in seconds.

    `faults` names what is wrong with the wiring. A block is `withheld`, and has no talkers, if
    they leave nothing to trust. See `BlockResult` for the rest.
    """

    start: float
    end: float
    talkers: tuple[Talker, ...]
    faults: tuple[Fault, ...] = ()
    withheld: bool = False
    cycles: int | None = None
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict, repr=False, compare=False)


def locate(
    audio: ArrayLike,
    rate: float,
    *,
    room: RoomLike = PAPER_ROOM,
    design: str | None = None,
    settings: Mapping[str, object] | None = None,
    talkers: int | None = None,
    on: str | None = None,
    detail: bool = False,
    trust_wiring: bool = False,
) -> list[Block]:
    """Locate the talkers in `audio`, shape (samples, channels), as `stochloc locate` does.

    `detail` fills each block's `arrays` with what `--dump` saves. The `design` is `software`,
    or `stream` if `settings`, `on` or `detail` asks for something of a chip's.
    """
    room = as_room(room)
    design = design or default_locator(asks_for_a_chip=bool(settings or on or detail))
    run = Run(on=on or "model", talkers=talkers, detail=detail)
    recording = array_recording(audio, rate, room)
    machine = make_design(design, room, settings)
    return list(locate_blocks(recording, machine, run, trust_wiring=trust_wiring))


def who_spoke(
    blocks: Iterable[Block], *, room: RoomLike = PAPER_ROOM, talkers: int | None = None
) -> list[Participant]:
    """Each talker's place and turns in the `blocks` of `locate`, as its summary gives them."""
    roster = Roster(as_room(room))
    for block in blocks:
        roster.add(block)
    return people_in(roster, talkers)


def people_in(roster: Roster, talkers: int | None) -> list[Participant]:
    """The `roster`'s participants, with a warning if there seem to be more than it takes."""
    if talkers is None and (found := len(roster.people())) > MAX_PEOPLE:
        log.warning("there seem to be %d people; only %d are kept", found, MAX_PEOPLE)
    return roster.participants(talkers)


def locate_blocks(
    recording: Recording,
    design: Design,
    run: Run,
    *,
    trust_wiring: bool = False,
    working: Callable[[Block], None] | None = None,
    speech: bool = True,
) -> Iterator[Block]:
    """Yield each block of a pipe as soon as it has been heard, and those of a file at its end.

    `working` gets each block as first judged, and then its `arrays` are let go. Unless
    `speech`, nobody asks whether a source is a voice.

    Unless `trust_wiring`, a fault is mended or its microphones are left out, or else its blocks
    are withheld. If that leaves no talker located, `InputError` is raised at the end.
    """
    require_known(run.on, BACK_ENDS, "back end")
    if run.talkers is not None:
        require_range("the number of talkers", run.talkers, 1, MAX_TALKERS)
    run = replace(run, whole=run.whole or bool(recording.seconds))
    history = History(design) if run.whole else None
    voicing = Voicing(design.room, design.sample_rate)
    located = _located(recording, design, run, trust_wiring, history, voicing if speech else None)
    blocks = _reported(located, recording)
    if working:
        blocks = _shown(blocks, working)
    if history:
        blocks = _revised(blocks, history, design.room, run.talkers)
    return (replace(block, talkers=voicing.judged(block.talkers)) for block in blocks)


def _shown(blocks: Iterable[Block], working: Callable[[Block], None]) -> Iterator[Block]:
    for block in blocks:
        working(block)
        yield replace(block, arrays={})


def _revised(
    blocks: Iterable[Block], history: History, room: Room, talkers: int | None
) -> Iterator[Block]:
    held = [replace(block, talkers=()) for block in blocks]
    for block, revised in zip(held, history.revised(talkers), strict=True):
        yield block if block.withheld else replace(block, talkers=as_known(revised, room))


def _located(
    recording: Recording,
    design: Design,
    run: Run,
    trust_wiring: bool,
    history: History | None,
    voicing: Voicing | None,
) -> Iterator[Block]:
    block_seconds = design.block_samples / design.sample_rate
    everyone = tuple(range(len(design.room.microphones)))
    monitor = None if trust_wiring else Monitor(design.room, design.sample_rate, recording.spares)
    tracker, tones, numbers = Tracker(design, run.talkers, history), Tones(), count()
    # One pick more, in case a steady source takes one.
    run = replace(run, talkers=run.talkers and run.talkers + 1)
    pending: deque[tuple[float, Repair, Floats]] = deque()

    def inspected() -> Iterator[tuple[Floats, float, Repair]]:
        if monitor is None:
            yield from ((*each, Repair(everyone)) for each in split_blocks(recording, design))
            return
        # Resampling hides clipping, so the monitor also sees each block as it was recorded.
        tapped, recorded = tap(recording, block_seconds)
        drift = Drift(design.room, design.sample_rate)
        for raw, seconds in split_blocks(tapped, design):
            block = drift.mend(raw)
            heard = block[: round(seconds * design.sample_rate)]
            yield block, seconds, monitor.inspect(heard, recorded())

    def mended(blocks: Iterable[tuple[Floats, float, Repair]]) -> Iterator[Floats]:
        for block, seconds, repair in blocks:
            pending.append((seconds, repair, sound := repair.apply(block)))
            yield sound

    @lru_cache(maxsize=4)
    def sized_for(kept: tuple[int, ...]) -> Design:
        room = keeping(design.room, kept)
        return design if kept == everyone else type(design)(design.name, room, design.settings)

    for kept, blocks in groupby(inspected(), key=lambda each: each[2].kept):
        if kept:
            tracker.switch(sized_for(kept))
            results = sized_for(kept).locate(mended(blocks), run)
        else:
            results = (BlockResult(picks=()) for _ in mended(blocks))
        used = {"microphones": np.isin(everyone, kept)} if run.detail else {}
        for result in results:
            start, (seconds, repair, sound) = next(numbers) * block_seconds, pending.popleft()
            talkers = _track(tracker, tones, result, sound[:, :1], design.sample_rate, repair)
            talkers = as_known(talkers, design.room) if kept else ()
            if voicing and talkers:
                voicing.hear(sound, sized_for(kept).room, talkers)
            yield Block(
                start=start,
                end=start + seconds,
                talkers=talkers,
                faults=repair.faults,
                withheld=not kept,
                cycles=result.cycles,
                arrays={**result.arrays, **used},
            )


def _track(
    tracker: Tracker, tones: Tones, result: BlockResult, sound: Floats, rate: float, repair: Repair
) -> tuple[Talker, ...]:
    """Track `result`, with what the host can tell from a microphone's `sound` in that block."""
    # Resampling rings for a moment into digital silence.
    edge, sizes = len(sound) // 20, np.abs(sound)
    if not result.picks or sizes[edge:-edge].max() < _RINGING * sizes.max():
        return tracker.update(replace(result, picks=()))
    if repair.flattened or is_steady(sound[:, 0], rate):
        quiet = 0.0 if repair.flattened else 1.0
        result = replace(result, picks=tuple(replace(pick, quiet=quiet) for pick in result.picks))
    return tracker.update(result, doubtful=tones.hears(sound) or repair.doubtful)


def as_known(talkers: tuple[Talker, ...], room: Room) -> tuple[Talker, ...]:
    """`talkers` without their places, if `room` only stands in for one that was not given."""
    if is_measured(room):
        return talkers
    return tuple(replace(each, x=None, y=None, sigma=None, mirror=None) for each in talkers)


def _reported(blocks: Iterator[Block], recording: Recording) -> Iterator[Block]:
    """`blocks`, with a warning where each fault first shows, and an error if they spoil all."""
    spoilt: list[Block] = []
    if recording.seconds:
        # Nobody is waiting on a file, so one that is faulty throughout gets only the error.
        for block in blocks:
            if not block.withheld:
                blocks, spoilt = chain(spoilt, [block], blocks), []
                break
            spoilt.append(block)
    located = False
    for block in announcing(blocks, recording.name):
        located |= bool(block.talkers)
        spoilt = [block] if block.withheld else spoilt
        yield block
    if spoilt and not located:
        raise InputError(f"{recording.name}: {'; '.join(spoilt[-1].faults)}")


def announcing(blocks: Iterable[Block], name: str) -> Iterator[Block]:
    """`blocks`, with a warning where each fault first shows in the source called `name`."""
    announced: set[str] = set()
    for block in blocks:
        if news := [fault for fault in block.faults if fault not in announced]:
            announced.update(news)
            when = f" at {block.start:.1f} s" if block.start else ""
            log.warning("%s%s: %s", name, when, "; ".join(news))
        yield block


def split_blocks(recording: Recording, design: Design) -> Iterator[tuple[Floats, float]]:
    """Whole blocks at the design's rate, each with the seconds of the recording that it holds.

    A last piece of half a block or more is filled up by starting it again; a shorter one is too
    little to locate from, and is left out.
    """
    size, enough = design.block_samples, False
    for block in regroup(recording.resampled(design.sample_rate), size):
        if 2 * len(block) >= size:
            enough = True
            whole = block if len(block) == size else np.resize(block, (size, block.shape[1]))
            # Every later step works along a channel.
            yield np.asfortranarray(whole), len(block) / design.sample_rate
    if not enough:
        least = size / design.sample_rate / 2
        raise InputError(f"{recording.name} is too short: it takes {least:g} s to locate")
