"""The matrix's workload for power estimation: whole blocks, loaded and run back to back."""

from __future__ import annotations

from collections.abc import Sequence

from stochloc.eda.errors import CheckFailed
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.planes import transfers
from stochloc.golden.matrix.results import Load
from stochloc.golden.matrix.timing import frame_cycles
from stochloc.hdl.generate import matrix_verilog
from stochloc.hdl.matrix.interfaces import total_layout

from .hardware import Hardware
from .simulator import GateSimulator

_MOST_FLAT_OP_BLOCKS = 8192


def matrix_hardware(machine: MatrixParameters, blocks: Sequence[Load]) -> Hardware:
    """The chip and its work on `blocks`. Its clock runs only while it has work."""

    def drive(chip: GateSimulator) -> None:
        chip.phase = None
        chip.set({"votes__ready": 1, "totals__ready": 1})
        for load in blocks:
            chip.wait("evidences__ready", limit=machine.lines + 2)
            _send(chip, machine, load)
            _read_totals(chip, machine, load)

    verilog = matrix_verilog(machine)
    seconds = len(blocks) * machine.block_seconds
    small = machine.op_lanes * machine.factor_columns <= _MOST_FLAT_OP_BLOCKS
    return Hardware(
        verilog=verilog.text, top=verilog.top, drive=drive, seconds=seconds, small=small
    )


def _send(chip: GateSimulator, machine: MatrixParameters, load: Load) -> None:
    limit = frame_cycles(machine)
    for frame in zip(load.levels, *load.marks, strict=True):
        for batch in transfers(machine, *frame):
            chip.phase = "load"
            for word in batch:
                chip.set({"evidences__valid": 1, "evidences__payload": word})
                chip.tick()
            chip.set({"evidences__valid": 0})
            chip.phase = "run"
            chip.wait("evidences__ready", "votes__valid", limit=limit)
        chip.tick()


def _read_totals(chip: GateSimulator, machine: MatrixParameters, load: Load) -> None:
    chip.phase, layout = "read out", total_layout(machine)
    for line, sums in enumerate(zip(*tally(run_block(machine, load), load.marks), strict=True)):
        chip.wait("totals__valid", limit=2)
        offered = layout.from_bits(chip.get("totals__payload"))
        if (offered.total, offered.quiet) != sums:
            raise CheckFailed(f"the netlist's total for line {line} differs from the model's")
        chip.tick()
