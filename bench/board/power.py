"""The whole system on a process: PDM microphones, their receiver, sleep and the core."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Ints
from stochloc.golden.board.model import model_packets
from stochloc.golden.board.parameters import FRAME_CLOCKS, BoardParameters
from stochloc.golden.board.pdm import FEWEST_SCK_CYCLES, OVERLAP
from stochloc.golden.board.sleep import ASLEEP, LINGER, SPAN
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.packets import table_packet
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.board.locator import Locator
from stochloc.hdl.generate import generate, stream_verilog
from stochloc.hdl.stream import timing
from stochloc.sim.board.t5838 import bits_for
from stochloc.synth.estimate.hardware import Hardware
from stochloc.synth.estimate.simulator import GateSimulator

#: Watts, at 1.8 V. The T5838 draws 120 µA, and 0.8 µA with its clock off (DS-000383, table 1).
MICROPHONE_AWAKE, MICROPHONE_ASLEEP = 216e-6, 1.44e-6

_SHORT_BLOCK = 4 * SPAN


def system(machine: StreamParameters, table: Table, bits: Ints | None) -> Hardware:
    """The chip during the second block of PDM `bits`, or with None during a block of sleep."""
    frame_hz = FRAME_CLOCKS * machine.sample_rate
    cycles = max(-(-timing.clock_hz(machine) // frame_hz), FEWEST_SCK_CYCLES)
    machine = replace(machine, clock_hz=cycles * frame_hz)
    board = BoardParameters(
        microphones=machine.microphones,
        fingerprint=0,
        block_samples=machine.block_samples,
        pdm=True,
        sck_cycles=cycles,
        start_frames=OVERLAP,
    )
    if bits is None:
        # Short blocks bring sleep sooner. The core waits in mid-block, as idle as between two.
        board, settling = replace(board, block_samples=_SHORT_BLOCK), LINGER + 1
        bits = bits_for(
            np.zeros(((settling + 1) * _SHORT_BLOCK + OVERLAP, board.microphones)), None
        )
        expected = 2 * ASLEEP
    else:
        # The first block's search is in the count, in place of the second's.
        settling, expected = 1, model_packets(board, Chip(machine, table), bits)[0]
    clocks = FRAME_CLOCKS * board.block_samples
    first = clocks * settling + FRAME_CLOCKS * OVERLAP
    planes = (bits[: first + clocks] << range(machine.microphones)).sum(axis=1).tolist()

    def drive(chip: GateSimulator) -> None:
        chip.phase = None
        chip.set({"paused": 1, "packets__ready": 1, "table__valid": 1})
        packet, sent = table_packet(machine, table), bytearray()
        for count, byte in enumerate(packet, 1):
            chip.set({"table__payload": byte | (count == len(packet)) << 8})
            chip.tick()
        chip.set({"paused": 0, "table__valid": 0})
        for clock, plane in enumerate(planes):
            chip.phase = "run" if clock >= first else None
            chip.set({"sd": plane})
            left = cycles
            while left := left - chip.wait("packets__valid", limit=left):
                sent.append(chip.get("packets__payload") & 0xFF)
                chip.tick()
                left -= 1
        if sent != expected:
            raise CheckFailed("the netlist's packets differ from the model's")

    core = stream_verilog(machine, table)
    top = generate(Locator, "stochloc_locator", board, core.top)
    return Hardware(
        verilog=f"{top.text}\n{core.text}",
        top=top.top,
        drive=drive,
        seconds=board.block_samples / machine.sample_rate,
        clock_hz=machine.clock_hz,
    )
