"""The whole system on a process: PDM microphones, their receiver, sleep, the core and the UART."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from stochloc.golden.arrays import Ints
from stochloc.golden.board.loading import description
from stochloc.golden.board.parameters import BAUD, FRAME_CLOCKS, BoardParameters
from stochloc.golden.board.pdm import FEWEST_SCK_CYCLES, OVERLAP
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.stream import timing
from stochloc.sim.board.t5838 import bits_for
from stochloc.synth.estimate.hardware import Hardware
from stochloc.synth.estimate.wrapped import pin_hardware

#: Watts, at 1.8 V. The T5838 draws 120 µA, and 0.8 µA with its clock off (DS-000383, table 1).
MICROPHONE_AWAKE, MICROPHONE_ASLEEP = 216e-6, 1.44e-6


def system(machine: StreamParameters, table: Table, blocks: Sequence[Ints]) -> Hardware:
    """The chip during the last of `blocks`, on the slowest clock that gives its sample rate."""
    frame_hz = FRAME_CLOCKS * machine.sample_rate
    cycles = max(-(-timing.clock_hz(machine) // frame_hz), FEWEST_SCK_CYCLES)
    machine = replace(machine, clock_hz=cycles * frame_hz)
    board = BoardParameters(
        microphones=machine.microphones,
        fingerprint=0,
        block_samples=machine.block_samples,
        description=description(machine),
        pdm=True,
        sck_cycles=cycles,
        baud_cycles=round(machine.clock_hz / BAUD),
        start_frames=OVERLAP + 1,
    )
    modulate = partial(bits_for, spl_db=None)
    return pin_hardware(
        board, machine, table, blocks, machine.clock_hz, modulate, uncounted=len(blocks) - 1
    )
