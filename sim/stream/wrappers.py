"""What can go round the delivered core: registers for a processor, or an FPGA's pins."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from stochloc.golden.board.parameters import CLOCK_HZ, BoardParameters
from stochloc.golden.errors import InputError, require_range
from stochloc.golden.room import Room
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.bus.registers import ADDRESS_BITS, Register, register_map
from stochloc.hdl.generate import STREAM_TOP, board_shell, bus_shell
from stochloc.hdl.stream.timing import least_clock_hz
from stochloc.hdl.verilog import RESET

from ..delivery import filled, keep_initial_values, rows
from .datasheet import bit_range, spans
from .driver import c_driver

_FASTEST_MHZ = 200
# As much as 6 °C changes the speed of sound.
_RATE_TOLERANCE = 0.01
_NAMES = {"top": STREAM_TOP, "TOP": STREAM_TOP.upper()}


@dataclass(frozen=True, kw_only=True)
class Wrapper:
    """Files by name and a part of the data sheet, for a core that is built as `machine`."""

    machine: StreamParameters
    sources: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    sheet: str = ""


def bus_wrapper(
    room: Room, machine: StreamParameters, table: Table, tracker: Mapping[str, float]
) -> Wrapper:
    """The core as an AXI4-Lite peripheral, with a driver in C that follows `tracker`'s rule."""
    shell, registers = bus_shell(machine), register_map(machine)
    facts = _NAMES | {
        "shell": shell.top,
        "address_bits": ADDRESS_BITS,
        "register_rows": rows(_register_row(*each) for each in registers.items()),
    }
    return Wrapper(
        machine=machine,
        sources=shell.files,
        headers={f"{STREAM_TOP}.h": c_driver(room, machine, table, shell.top, tracker)},
        sheet=filled(__package__, "bus.md", facts),
    )


def at_clock(
    board: BoardParameters, machine: StreamParameters, clock_hz: float | None = None
) -> tuple[BoardParameters, StreamParameters, float]:
    """The board's logic and its core for another clock, and that clock.

    By default it is the least multiple of the board's at which the core keeps up. Only the
    dividers follow the clock, so `stochloc listen` takes the result for the board itself.
    """
    clock = (
        CLOCK_HZ * math.ceil(least_clock_hz(machine) / CLOCK_HZ) if clock_hz is None else clock_hz
    )
    require_range("the clock, in MHz,", clock / 1e6, CLOCK_HZ / 1e6, _FASTEST_MHZ)
    faster, nominal = clock / CLOCK_HZ, CLOCK_HZ / board.sample_cycles
    board = replace(
        board,
        sck_cycles=round(board.sck_cycles * faster),
        baud_cycles=round(board.baud_cycles * faster),
    )
    rate = clock / board.sample_cycles
    if abs(rate / nominal - 1) > _RATE_TOLERANCE:
        raise InputError(
            f"{clock / 1e6:g} MHz divides to {rate:.0f} samples a second, too far from "
            f"{nominal:.0f}; make a multiple of {CLOCK_HZ / 1e6:g} MHz with a PLL"
        )
    # Samples that come a little fast leave the core fewer cycles for each.
    return board, replace(machine, clock_hz=round(clock * min(nominal / rate, 1))), clock


def pin_wrapper(
    board: BoardParameters, machine: StreamParameters, clock_hz: float | None = None
) -> Wrapper:
    """The board's microphone and UART logic, for any FPGA whose clock is `clock_hz`."""
    board, machine, clock = at_clock(board, machine, clock_hz)
    shell = board_shell(board)
    ways = {"input": shell.inputs, "output": shell.outputs}
    pins = [(w, name, bits) for w in ways for name, bits in ways[w].items() if name != RESET]
    facts = _NAMES | {
        "shell": shell.top,
        "clock_mhz": f"{clock / 1e6:g}",
        "rate": f"{clock / board.sample_cycles:.0f}",
        "baud": f"{clock / board.baud_cycles:,.0f}",
        "ports": ",\n".join(
            f"  {way} wire {f'[{bits - 1}:0] ' * (bits > 1)}{name}" for way, name, bits in pins
        ),
        "connections": ",\n".join(f"    .{name}({name})" for _, name, _ in pins),
        "pin_rows": rows((f"`{name}`", way, bits, _PINS[name]) for way, name, bits in pins),
    }
    sources = {name: keep_initial_values(text) for name, text in shell.files.items()}
    return Wrapper(
        machine=machine,
        sources={f"{STREAM_TOP}_fpga.v": filled(__package__, "fpga.v", facts), **sources},
        sheet=filled(__package__, "fpga.md", facts),
    )


_PINS = {
    "sd": "Each microphone's data, the first in bit 0",
    "sck": "The microphones' clock: a pin for each on PDM, and for each pair on I2S",
    "ws": "Word select, for each pair of microphones",
    "tx": "The UART to the host",
    "rx": "The UART from the host, for another room's table. Pull it up if it is unused",
    "heartbeat": "Flips with each block; for an LED",
    "overrun": "Stays high once a sample has been dropped; for an LED",
}


def _register_row(name: str, register: Register) -> tuple[str, ...]:
    row = f"[{register.count}]" if register.count else ""
    fields = ", ".join(f"`{f}` {bit_range(*bits)}" for f, *bits in spans(register.fields))
    offset, access = f"0x{register.offset:03X}", register.access.upper()
    return offset, f"`{name.upper()}{row}`", access, fields, register.meaning
