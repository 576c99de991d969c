"""From a design to its Verilog, with a data sheet, a bench and a FuseSoC core."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from stochloc.designs import DEFAULT_DESIGN, make_design
from stochloc.designs.base import Design
from stochloc.designs.board import on_board
from stochloc.designs.stream import StreamDesign
from stochloc.eda.progress import log
from stochloc.files.audio import Recording
from stochloc.files.output import staged_folder
from stochloc.files.room_file import RoomLike, as_room
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import require_range
from stochloc.golden.room import PAPER_ROOM
from stochloc.sim.delivery import add_prefix, require_prefix
from stochloc.sim.stream.wrappers import bus_wrapper, pin_wrapper

from .infer import make_problem
from .locate import split_blocks
from .synth import audio_or_example
from .wrappers import require_wrapper, talker_rule

MAX_VECTOR_BLOCKS = 10_000


def write_rtl(
    output: str | PathLike[str],
    audio: ArrayLike | None = None,
    rate: float | None = None,
    *,
    room: RoomLike = PAPER_ROOM,
    design: str | None = None,
    settings: Mapping[str, object] | None = None,
    blocks: int = 4,
    evidences: ArrayLike | None = None,
    scale: bool = False,
    prefix: str | None = None,
    wrapper: str | None = None,
    clock_hz: float | None = None,
) -> list[str]:
    """Fill the folder `output`, as `stochloc rtl` does, and give the names of what is written.

    The bench's vectors are the first `blocks` of `audio`, or of the bundled speech. With
    `evidences`, as for `infer`, the design is a matrix of their size. `prefix` goes before the
    name of every module. `wrapper` is "axi-lite", "i2s" or "pdm", to go round the stream chip.
    One for microphones takes the FPGA's `clock_hz`.
    """
    if evidences is not None:
        sound = {"audio": audio is not None, "room": room is not PAPER_ROOM}
        problem = make_problem(evidences, design, settings, scale=scale, **sound)
        require_wrapper(None, wrapper, clock_hz)
        return fill(Path(output), problem.write_rtl, prefix)
    machine = make_design(design or DEFAULT_DESIGN, as_room(room), settings)
    recording = audio_or_example(audio, rate, machine)
    return fill(Path(output), writer(machine, recording, blocks, wrapper, clock_hz), prefix)


def writer(
    design: Design,
    recording: Recording,
    blocks: int,
    wrapper: str | None = None,
    clock_hz: float | None = None,
) -> Callable[[Path], None]:
    """What writes `design` into a folder, with vectors from the start of `recording`."""
    require_range("the number of blocks", blocks, 1, MAX_VECTOR_BLOCKS)
    require_wrapper(design, wrapper, clock_hz)

    def first(chip: Design) -> Iterator[Floats]:
        return (block for block, _ in islice(split_blocks(recording, chip), blocks))

    def write(folder: Path) -> None:
        if wrapper is None or not isinstance(design, StreamDesign):
            design.write_rtl(folder, first(design))
        elif wrapper == "axi-lite":
            bus = bus_wrapper(design.room, design.machine, design.table, talker_rule())
            design.write_rtl(folder, first(design), bus)
        else:
            chip, board = on_board(design.name, design.room, design.settings, pdm=wrapper == "pdm")
            chip.write_rtl(folder, first(chip), pin_wrapper(board, chip.machine, clock_hz))

    return write


def fill(
    output: Path, write: Callable[[Path], None], prefix: str | None, inputs: Iterable[Path] = ()
) -> list[str]:
    """Let `write` fill `output`, whole or not at all. Gives the names of what it wrote."""
    if prefix:
        require_prefix(prefix)
    with staged_folder(output, inputs) as scratch:
        write(scratch)
        if prefix:
            add_prefix(scratch, prefix)
        names = sorted(path.name for path in scratch.iterdir())
    kinds = ("*.v", "*.h", "*.core", "lines.csv", "rows.csv", "block[0-9]*")
    if stale := sorted({path.name for kind in kinds for path in output.glob(kind)} - set(names)):
        log.warning("%s also holds %s, which this run did not write", output, ", ".join(stale))
    return names
