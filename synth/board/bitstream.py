"""From a stream chip to its bitstream, and the figures that go with it."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

from stochloc.golden.board.parameters import CLOCK_HZ, BoardParameters, rate_of
from stochloc.golden.board.raw import INSTANTS
from stochloc.golden.room import Room
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.board.timing import result_delay
from stochloc.hdl.board.top import TOP, Recorder
from stochloc.hdl.generate import board_verilog, generate

from .circuit_board import CircuitBoard
from .fpga import Misfit
from .limits import require_plausible
from .routing import Routed, route_board

#: The kinds of resource that a `Bitstream` counts. An FPGA may have none of a kind.
COUNTED = ("logic_cells", "block_rams", "sprams", "dsps")


@dataclass(frozen=True, kw_only=True)
class Bitstream:
    """The file `bitstream`, and what it takes of the FPGA.

    `delay_s` bounds the time from a block's end to its result. `wiring` pairs each of the header's
    pins with what goes to it.
    """

    bitstream: Path
    logic_cells: int
    block_rams: int
    sprams: int
    dsps: int
    fmax_hz: float
    clock_hz: int
    sample_rate: int
    delay_s: float
    wiring: tuple[tuple[str, str], ...]

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"bitstream": str(self.bitstream), "wiring": dict(self.wiring)}


def build(
    pcb: CircuitBoard, board: BoardParameters, machine: StreamParameters, table: Table, room: Room
) -> Bitstream:
    """Raises `Misfit` for a chip that the board cannot run."""
    in_logic = require_plausible(pcb.fpga, board, machine, table).in_logic
    try:
        routed = route_board(pcb, board_verilog(board, machine, table), in_logic)
    except Misfit as misfit:
        if in_logic and misfit.kind == "logic_cells":  # they went on what had no block RAM
            raise Misfit("block_rams", misfit.reason) from None
        raise
    return _bitstream(pcb, routed, board, room, result_delay(board, machine))


def build_recorder(pcb: CircuitBoard, board: BoardParameters, room: Room) -> Bitstream:
    """The bitstream that sends the samples, and holds no core."""
    routed = route_board(pcb, generate(Recorder, TOP, board))
    return _bitstream(pcb, routed, board, room, board.seconds(2 * INSTANTS))


def _bitstream(
    pcb: CircuitBoard, routed: Routed, board: BoardParameters, room: Room, delay_s: float
) -> Bitstream:
    return Bitstream(
        bitstream=routed.bitstream,
        **{kind: routed.used.get(kind, 0) for kind in COUNTED},
        fmax_hz=round(routed.fmax_hz),
        clock_hz=CLOCK_HZ,
        sample_rate=rate_of(board.sck_cycles),
        delay_s=delay_s,
        wiring=tuple(pcb.wiring(room, board.pdm)),
    )
