"""From a design and some speech to the chip's area, speed and power, or to a bitstream."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from stochloc.designs import DEFAULT_DESIGN, given_settings, make_design
from stochloc.designs.base import Design
from stochloc.designs.board import on_board, recording_board
from stochloc.designs.shrinking import advice
from stochloc.designs.stream import StreamDesign
from stochloc.files.audio import Recording, array_recording
from stochloc.files.example import example_recording
from stochloc.files.output import staged_file, staged_folder
from stochloc.files.room_file import RoomLike, as_room
from stochloc.golden.arrays import Floats
from stochloc.golden.board.parameters import require_wired
from stochloc.golden.errors import InputError, require_range
from stochloc.golden.room import PAPER_ROOM
from stochloc.synth.board.bitstream import Bitstream, build, build_recorder
from stochloc.synth.board.boards import find_board
from stochloc.synth.board.fpga import Misfit
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.hardware import Hardware
from stochloc.synth.estimate.report import Estimate
from stochloc.synth.library.loading import Liberty, liberty_files, load_library

from .infer import make_problem
from .locate import split_blocks
from .wrappers import require_wrapper

MAX_BLOCKS = 1000


def synthesize(
    audio: ArrayLike | None = None,
    rate: float | None = None,
    *,
    room: RoomLike = PAPER_ROOM,
    design: str | None = None,
    settings: Mapping[str, object] | None = None,
    evidences: ArrayLike | None = None,
    scale: bool = False,
    liberty: Liberty = None,
    pdk: str | PathLike[str] | None = None,
    voltage: float | None = None,
    assume: Mapping[str, object] | None = None,
    output: str | PathLike[str] | None = None,
    blocks: int = 1,
    clock_gating: bool = True,
    flat: bool = False,
    wrapper: str | None = None,
    clock_hz: float | None = None,
) -> Estimate:
    """Report what the chip costs on `audio`, shape (samples, channels), as `stochloc synth` does.

    With no `audio`, it hears the bundled speech. With no `pdk` or `liberty`, the cells are
    osu018's. The netlist and its constraints are written into the folder `output`. With
    `evidences`, as for `infer`, the chip is a matrix of their size, and runs them as one block.
    `wrapper` and `clock_hz` are as for `write_rtl`.
    """
    if evidences is None:
        machine = make_design(design or DEFAULT_DESIGN, as_room(room), settings)
        work = workload(machine, audio_or_example(audio, rate, machine), blocks, wrapper, clock_hz)
    else:
        sound = {"audio": audio is not None, "room": room is not PAPER_ROOM}
        require_wrapper(None, wrapper, clock_hz)
        work = make_problem(evidences, design, settings, scale=scale, **sound).hardware
    library = load_library(liberty, pdk=pdk, voltage=voltage, assume=assume)
    with netlist_folder(output, liberty_files(liberty)) as folder:
        return measure(work(), library, clock_gating=clock_gating, flat=flat, folder=folder)


def workload(
    design: Design,
    recording: Recording,
    blocks: int,
    wrapper: str | None = None,
    clock_hz: float | None = None,
) -> Callable[[], Hardware]:
    """What generates `design`, inside any `wrapper`, at work on the loudest `blocks`."""
    require_wrapper(design, wrapper, clock_hz)
    if wrapper is None or not isinstance(design, StreamDesign):
        return partial(design.hardware, loudest_blocks(recording, design, blocks))
    from stochloc.sim.board.t5838 import bits_for
    from stochloc.sim.stream.wrappers import at_clock
    from stochloc.synth.estimate.wrapped import bus_hardware, pin_hardware

    if wrapper == "axi-lite":
        samples = design.samples(loudest_blocks(recording, design, blocks))
        return partial(bus_hardware, design.machine, design.table, samples)
    chip, board = on_board(design.name, design.room, design.settings, pdm=wrapper == "pdm")
    board, machine, clock = at_clock(board, chip.machine, clock_hz)
    samples = chip.samples(loudest_blocks(recording, chip, blocks))
    return partial(
        pin_hardware, board, machine, chip.table, samples, clock, partial(bits_for, spl_db=None)
    )


def audio_or_example(audio: ArrayLike | None, rate: float | None, design: Design) -> Recording:
    if audio is None:
        return example_recording(design.room, design.name)
    if rate is None:
        raise InputError("audio needs its sample rate")
    return array_recording(audio, rate, design.room)


def netlist_folder(
    output: str | PathLike[str] | None, inputs: Iterable[Path]
) -> AbstractContextManager[Path | None]:
    """Where to write the netlist, so that it reaches `output` whole; None if it is not wanted."""
    return nullcontext() if output is None else staged_folder(Path(output), inputs)


def build_bitstream(
    output: str | PathLike[str] | None = None,
    *,
    board: str = "icebreaker",
    room: RoomLike = PAPER_ROOM,
    design: str = "stream",
    settings: Mapping[str, object] | None = None,
    pdm: bool = False,
    recorder: bool = False,
) -> Bitstream:
    """Build for the circuit `board`, as `stochloc synth --board` does.

    The bitstream is written to `output`, or left in the cache. It is for I2S microphones unless
    `pdm`; a `recorder` sends their samples in place of results. A room that does not fit raises
    `InputError`, which says what to shrink.
    """
    pcb, room = find_board(board), as_room(room)
    require_wired(len(room.microphones), pcb.microphones, "board")

    def built() -> Bitstream:
        if recorder:
            return build_recorder(pcb, recording_board(room, settings, pdm=pdm), room)
        chip, around = on_board(design, room, settings, pdm=pdm)
        try:
            return build(pcb, around, chip.machine, chip.table, room)
        except Misfit as misfit:
            cause = f"this room does not fit the {pcb.title}: {misfit.reason}"
            remedy = advice(pcb.fpga, chip, given_settings(design, room, settings), pdm, misfit)
            raise InputError(f"{cause}; {remedy}") from None

    if output is None:
        return built()
    with staged_file(Path(output)) as scratch:
        scratch.write_bytes((result := built()).bitstream.read_bytes())
    return replace(result, bitstream=Path(output))


def loudest_blocks(recording: Recording, design: Design, count: int) -> list[Floats]:
    """The `count` blocks in a row that hold the most sound, so that a pause flatters no figure."""
    require_range("the number of blocks", count, 1, MAX_BLOCKS)
    window: deque[Floats] = deque(maxlen=count)
    powers: deque[float] = deque(maxlen=count)
    loudest, most = [], -1.0
    for block, _ in split_blocks(recording, design):
        window.append(block)
        powers.append(float(np.var(block, axis=0).sum()))
        if sum(powers) >= most:
            loudest, most = list(window), sum(powers)
    return loudest
