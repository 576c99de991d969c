"""From the bytes of the board's UART to talkers, through the host step that `locate` uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from stochloc.designs import given_settings
from stochloc.designs.board import on_board
from stochloc.designs.stream import StreamDesign
from stochloc.diagnosis.channels import from_peaks
from stochloc.diagnosis.faults import Fault, FaultKind
from stochloc.eda.progress import log
from stochloc.files.room_file import RoomLike, as_room
from stochloc.files.uart import UartSource, is_port, read_frames, replies, source_name
from stochloc.golden.arrays import Ints
from stochloc.golden.board import health, loading
from stochloc.golden.board.framing import Frame
from stochloc.golden.board.parameters import BAUD, BoardParameters
from stochloc.golden.board.raw import raw_samples
from stochloc.golden.board.sleep import ASLEEP
from stochloc.golden.board.stored import format_1_scales, format_2
from stochloc.golden.errors import InputError
from stochloc.golden.results import BlockResult
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.stream.chip import Report
from stochloc.golden.stream.geometry import make_table
from stochloc.golden.stream.packets import block_result, decode_report
from stochloc.tracking import Tracker

from .locate import Block, announcing, as_known

# Longer gaps change the tracker's beliefs no further.
_LONGEST_GAP = 100
_LOAD_TRIES = 3
_DROPPED = Fault(FaultKind.DROPPED, "the board dropped samples")
_RECORDER_ADVICE = "A bitstream built with --recorder needs --wav"


@dataclass(frozen=True, kw_only=True)
class BoardBlock(Block):
    """`levels` has each microphone's highest, in dB. A block that was `asleep` has none."""

    levels: tuple[int, ...] = ()
    asleep: bool = False


class _Scale(NamedTuple):
    """What the numbers in a packet mean, on the chip that sent it."""

    block_samples: int
    half_score: float
    places: Ints


def listen(
    source: UartSource,
    *,
    room: RoomLike = PAPER_ROOM,
    design: str = "stream",
    settings: Mapping[str, object] | None = None,
    load: bool = False,
) -> Iterator[BoardBlock]:
    """Yield each block as its result arrives, as `stochloc listen` does.

    `source` is a serial port, a file or "-"; or the bytes themselves, whole or in pieces. `design`
    and `settings` must be those of the bitstream, and `room` the one that the board holds. With
    `load`, the board is first given `room`.
    """
    room, name = as_room(room), source_name(source)
    chip, board = on_board(design, room, settings)
    if load:
        if not is_port(source):
            raise InputError(f"--load needs the board's serial port, and {name} is not one")
        _load(name, chip, board)
    frames = read_frames(source, BAUD, "result", _RECORDER_ADVICE)
    reports = _reports(frames, name, chip, board, given_settings(design, room, settings))
    blocks = _blocks(reports, name, chip, board)
    return cast(Iterator[BoardBlock], announcing(blocks, name))


def _load(port: str, design: StreamDesign, board: BoardParameters) -> None:
    reply = _describe(port, loading.QUERY)
    if not loading.same_chip(reply.fingerprint, board.fingerprint):
        raise InputError(
            f"the chip on {port} has other pairs of microphones, other settings or an earlier "
            "version; give the --design and --set that built it, or build a bitstream for this room"
        )
    machine = loading.as_described(design.machine, reply.packet)
    try:
        table = make_table(design.room, machine)
    except InputError as error:
        raise InputError(f"{error}; build a bitstream for this room") from None
    log.info("loading the room into the board")
    upload = loading.upload(machine, table, board.fingerprint)
    if all(_describe(port, upload).fingerprint != board.fingerprint for _ in range(_LOAD_TRIES)):
        raise InputError(f"the table reached {port} damaged {_LOAD_TRIES} times; check the cable")


def _describe(port: str, request: bytes) -> Frame:
    """The board's reply. A request whose first or last bytes were damaged gets none."""
    for _ in range(_LOAD_TRIES):
        with closing(replies(port, request)) as frames:
            if reply := next((f for f in frames if loading.is_description(f.packet)), None):
                return reply
    raise InputError(
        f"{port} does not answer; the UART is the second of the board's two ports, and a "
        "bitstream built with --recorder, or by an earlier version, takes no table"
    )


def _blocks(
    reports: Iterable[tuple[int, Report | None, _Scale]],
    name: str,
    design: StreamDesign,
    board: BoardParameters,
) -> Iterator[BoardBlock]:
    tracker, last = Tracker(design), None
    for number, sent, (size, half_score, places) in reports:
        missing = 0 if last is None else number - last - 1
        if missing < 0:
            log.warning("%s: the board restarted, so times and ids start again", name)
            tracker = Tracker(design)
        elif missing:
            log.warning("%s: %d of the results before block %d are missing", name, missing, number)
            for _ in range(min(missing, _LONGEST_GAP)):
                tracker.update(BlockResult(picks=()))
        last, report = number, sent or Report(found=())
        faults = _faults(report, design.room)
        talkers = tracker.update(block_result(report, half_score, places), doubtful=bool(faults))
        yield BoardBlock(
            start=board.seconds(number * size),
            end=board.seconds((number + 1) * size),
            talkers=as_known(talkers, design.room),
            faults=faults,
            levels=health.decibels(report.levels),
            asleep=sent is None,
        )


def _reports(
    frames: Iterable[Frame],
    name: str,
    design: StreamDesign,
    board: BoardParameters,
    settings: Mapping[str, object],
) -> Iterator[tuple[int, Report | None, _Scale]]:
    """Each block's number and its report, or None if the core slept through it."""
    warned, machine, as_they_are = False, design.machine, np.arange(len(design.candidates))
    earlier, earlier_half = format_2(design.room, machine)
    for frame in frames:
        if loading.is_description(frame.packet):
            continue
        if raw_samples(frame):
            raise InputError(f"{name} holds samples, and no results. {_RECORDER_ADVICE}")
        report = None if frame.packet == ASLEEP else decode_report(frame.packet)
        if report and not report.levels:
            scale = _Scale(*format_1_scales(design.room, machine, settings), as_they_are)
            if not warned:
                log.warning("%s is in format 1, so it cannot be checked against the room", name)
            warned = True
        elif frame.fingerprint != board.fingerprint and loading.same_chip(
            frame.fingerprint, earlier
        ):
            _require_room(frame.fingerprint, name, earlier)
            scale = _Scale(machine.block_samples, earlier_half, as_they_are)
        else:
            _require_room(frame.fingerprint, name, board.fingerprint)
            scale = _Scale(machine.block_samples, machine.half_score, design.table.places)
        if report and any(each.line >= len(design.candidates) for each in report.found):
            raise InputError(f"{name}: block {frame.block} names a cell that the room lacks")
        if report and report.levels and health.all_constant(report.levels):
            raise InputError(f"{name}: {health.CONSTANT_LINES}")
        yield frame.block, report, scale


def _require_room(fingerprint: int, name: str, wanted: int) -> None:
    if not loading.same_chip(fingerprint, wanted):
        raise InputError(
            f"{name} comes from a bitstream for another room or other settings; "
            "give the --room, --design and --set that built it"
        )
    if fingerprint != wanted:
        raise InputError(
            f"{name} comes from a board that holds another room; "
            "give that --room, or add --load to send it this one"
        )


def _faults(report: Report, room: Room) -> tuple[Fault, ...]:
    """A report in format 1 has no levels, only the chip's own verdict."""
    dead = dict.fromkeys(report.dead, FaultKind.DEAD)
    troubles = from_peaks(report.levels, room) if report.levels else dead
    wiring = (Fault.of_one(troubles[mic], mic + 1, called="microphone") for mic in sorted(troubles))
    return (*wiring, *[_DROPPED] * report.lost)
