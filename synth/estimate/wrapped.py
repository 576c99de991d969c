"""The workloads of the stream chip inside a wrapper: with its registers, or from pin to pin."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.board.framing import Frame, decode_frames
from stochloc.golden.board.loading import upload
from stochloc.golden.board.model import from_reset, model_packets
from stochloc.golden.board.parameters import (
    CHARACTER_BITS,
    FRAME_CLOCKS,
    WORD_BITS,
    BoardParameters,
)
from stochloc.golden.board.pdm import OVERLAP, SUM_BITS
from stochloc.golden.front.parameters import SAMPLE_BITS
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.packets import table_packet
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.board.timing import uart_cycles
from stochloc.hdl.bus.registers import register_map
from stochloc.hdl.generate import board_shell, bus_shell, stream_verilog
from stochloc.hdl.stream import timing

from .hardware import Hardware
from .simulator import GateSimulator
from .stream import draining_cycles, listen

#: No access to a register waits this long.
_ACCESS_CYCLES = 1000


def bus_hardware(machine: StreamParameters, table: Table, blocks: Sequence[Ints]) -> Hardware:
    """The AXI4-Lite peripheral on `blocks`. After each, a processor reads every pick."""
    registers, golden = register_map(machine), Chip(machine, table)
    reports, packet = [golden.run(block) for block in blocks], table_packet(machine, table)

    def drive(chip: GateSimulator) -> None:
        chip.phase = None
        chip.set({"s_axil_wstrb": 0b1111, "s_axil_bready": 1, "s_axil_rready": 1})
        chip.tick(timing.segment_cycles(machine))
        _write(chip, registers["irq_enable"].offset, 1)
        for count, byte in enumerate(packet, 1):
            _write(chip, registers["table"].offset, byte | (count == len(packet)) << 8)
        for number, (block, report) in enumerate(zip(blocks, reports, strict=True)):
            listen(chip, machine, block)
            chip.phase = "search"
            chip.wait("irq", limit=draining_cycles(machine) + _ACCESS_CYCLES)
            chip.phase = "read out"
            _write(chip, registers["events"].offset, 1)
            rows = (
                [_read(chip, at) for at in registers[n].offsets] for n in ("line", "score", "quiet")
            )
            spare = [(0, 0, 0)] * (machine.max_talkers - len(report.found))
            if [*zip(*rows, strict=True)] != [*report.found, *spare]:
                raise CheckFailed(f"block {number}: the netlist's picks differ from the model's")

    shell, core = bus_shell(machine), stream_verilog(machine, table)
    return Hardware(
        verilog=f"{shell.text}\n{core.text}",
        top=shell.top,
        drive=drive,
        seconds=len(blocks) * machine.block_samples / machine.sample_rate,
        clock_hz=timing.clock_hz(machine),
    )


def _write(chip: GateSimulator, offset: int, word: int) -> None:
    valid = "s_axil_awvalid", "s_axil_wvalid"
    chip.set({"s_axil_awaddr": offset, "s_axil_wdata": word, **dict.fromkeys(valid, 1)})
    chip.wait("s_axil_wready", limit=_ACCESS_CYCLES)
    chip.tick()
    chip.set(dict.fromkeys(valid, 0))
    chip.wait("s_axil_bvalid", limit=_ACCESS_CYCLES)
    chip.tick()


def _read(chip: GateSimulator, offset: int) -> int:
    chip.set({"s_axil_araddr": offset, "s_axil_arvalid": 1})
    chip.wait("s_axil_arready", limit=_ACCESS_CYCLES)
    chip.tick()
    chip.set({"s_axil_arvalid": 0})
    chip.wait("s_axil_rvalid", limit=_ACCESS_CYCLES)
    word = chip.get("s_axil_rdata")
    chip.tick()
    return word


def pin_hardware(
    board: BoardParameters,
    machine: StreamParameters,
    table: Table,
    blocks: Sequence[Ints],
    clock_hz: float,
    modulate: Callable[[Floats], Ints],
    *,
    uncounted: int = 0,
) -> Hardware:
    """The microphones' receiver, the core and the UART, on `blocks`.

    `modulate` is a PDM microphone, from audio at full scale 1 to bits.
    The sound goes on until the last result is out, and as much is left uncounted at its start.
    So are the first `uncounted` blocks, which let the chip settle or fall asleep.
    """
    late = (
        math.ceil(
            (timing.latency_cycles(machine) + uart_cycles(board, machine)) / board.sample_cycles
        )
        + 2
    )
    samples = np.concatenate(blocks)
    played = np.resize(samples, (len(samples) + late + OVERLAP, board.microphones))
    if board.pdm:
        sound = modulate(played / (1 << SUM_BITS - 1))
        bits = from_reset(board, sound)
    else:
        sound, bits = _i2s(board, played)
    expected = model_packets(board, Chip(machine, table), sound)[: len(blocks)]
    planes = (bits << np.arange(board.microphones)).sum(axis=1)
    silent = (
        int(planes.astype(bool).argmax()) if planes.any() else board.start_frames * FRAME_CLOCKS
    )
    counted = sum(map(len, blocks[uncounted:]))
    end = (board.start_frames + late + len(samples)) * FRAME_CLOCKS
    first = end - counted * FRAME_CLOCKS
    silent = min(silent, first)

    def drive(chip: GateSimulator) -> None:
        chip.phase = None
        _send(chip, board, upload(machine, table, board.fingerprint))
        chip.wait("sck", limit=uart_cycles(board, machine) * 4)  # they start after its reply
        chip.tick((silent - 1) * board.sck_cycles)
        line = []
        for clock, plane in enumerate(planes[silent:end].tolist(), silent):
            chip.phase = "run" if clock >= first else None
            chip.set({"sd": plane})
            chip.tick(board.sck_cycles)
            line.append(chip.get("tx"))
        frames = decode_frames([_received(line, board.baud_cycles / board.sck_cycles)])
        due = [Frame(board.fingerprint, *each) for each in enumerate(expected)]
        if [each for each in frames if each in due] != due:
            raise CheckFailed("the netlist's packets differ from the model's")

    shell, core = board_shell(replace(board, on_silicon=True)), stream_verilog(machine, table)
    return Hardware(
        verilog=f"{shell.text}\n{core.text}",
        top=shell.top,
        drive=drive,
        seconds=counted * board.sample_cycles / clock_hz,
        clock_hz=clock_hz,
    )


def _i2s(board: BoardParameters, samples: Ints) -> tuple[Ints, Ints]:
    """The words that give `samples`, and their bits from a reset on: (clocks, microphones)."""
    words = samples << WORD_BITS - SAMPLE_BITS - board.gain_bits
    bits = np.zeros((board.start_frames + len(words), FRAME_CLOCKS, board.microphones), np.int8)
    bits[board.start_frames :, 1 : 1 + WORD_BITS] = (
        words[:, None] >> np.arange(WORD_BITS)[::-1, None] & 1
    )
    return words, bits.reshape(-1, board.microphones)


def _send(chip: GateSimulator, board: BoardParameters, message: bytes) -> None:
    idle = [1] * 2 * CHARACTER_BITS
    characters = ([0, *(byte >> bit & 1 for bit in range(8)), 1] for byte in message)
    for level in (level for each in (idle, *characters) for level in each):
        chip.set({"rx": level})
        chip.tick(board.baud_cycles)


def _received(line: Sequence[int], per_bit: float) -> bytes:
    """The bytes on a UART's `line`, of which `per_bit` readings make a bit."""
    received, at = bytearray(), 0
    while at + CHARACTER_BITS * per_bit <= len(line):
        if line[at]:
            at += 1
            continue
        *data, stop = (at + int((bit + 0.5) * per_bit) for bit in range(1, CHARACTER_BITS))
        received.append(sum(line[place] << bit for bit, place in enumerate(data)))
        at = stop
    return bytes(received)
