"""The matrix as IP: its AXI4-Stream core, with vectors and the facts for its data sheet."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.planes import transfers
from stochloc.golden.matrix.results import Load
from stochloc.hdl.generate import matrix_core
from stochloc.hdl.matrix import core
from stochloc.hdl.matrix.interfaces import total_layout, transfer_layout, vote_layout

from ..delivery import deliver, filled, write_hex, write_lines


def write_delivery(
    folder: Path,
    machine: MatrixParameters,
    blocks: Iterable[Load],
    positions: Floats | None = None,
) -> None:
    """Fill `folder`. The bench's vectors are `blocks`, and the model's answers.

    `positions`, shape (lines, 3), is for a matrix whose lines are places in a room.
    """
    verilog, count = matrix_core(machine), 0
    for count, load in enumerate(blocks, 1):
        _write_vectors(folder / f"block{count - 1}", machine, load)
    purpose = "A line is a hypothesis, and a column is an observation."
    if positions is not None:
        write_lines(folder, positions)
        purpose = (
            "A line is a place in the room: `lines.csv` gives each one's position in metres. The "
            "host computes the evidences from the microphones, as `docs/matrix.md` in stochloc "
            f"says. A block is {machine.block_seconds:g} s of sound, so real time needs about "
            f"{core.core_cycles(machine) / machine.block_seconds / 1e6:.2g} MHz."
        )
    if machine.sharing:
        names = ",".join(f"factor{each}" for each in range(len(machine.factor_rows)))
        table = np.column_stack([np.arange(machine.lines), *machine.sharing.taken])
        np.savetxt(folder / "rows.csv", table, "%d", ",", header=f"line,{names}", comments="")
    facts = _facts(machine) | {"purpose": purpose, "blocks": count}
    form = filled(__package__, "shared.md" if machine.sharing else "unshared.md", facts)
    deliver(folder, verilog, __package__, facts | {"form": form.rstrip()})


def _write_vectors(folder: Path, machine: MatrixParameters, load: Load) -> None:
    """The transfers, and the votes and totals to expect, as `matrix.v` has its ports."""
    votes, vote, bits = (
        run_block(machine, load),
        vote_layout(machine),
        machine.full_total.bit_length(),
    )
    frames = (transfers(machine, *frame) for frame in zip(load.levels, *load.marks, strict=True))
    words = (word for frame in frames for batch in frame for word in batch)
    cast = (
        vote.const({"line": int(line), "weight": int(weight), "quiet": int(quiet)}).as_bits()
        for line, weight, quiet in zip(votes.lines, votes.weights, load.marks.quiet, strict=True)
    )
    sums = zip(*tally(votes, load.marks), strict=True)
    totals = (int(total) | int(quiet) << bits for total, quiet in sums)
    folder.mkdir()
    write_hex(folder / "evidences.hex", words, transfer_layout(machine).size)
    write_hex(folder / "votes.hex", cast, vote.size)
    write_hex(folder / "totals.hex", totals, bits + total_layout(machine)["quiet"].width)


def _facts(machine: MatrixParameters) -> dict[str, object]:
    beat, vote, levels = core.beat_layout(machine), vote_layout(machine), 1 << machine.evidence_bits
    early = ", or sooner once the winner is clear or no line has fired" * (len(machine.checks) > 1)
    arithmetic = (
        f"Bit streams of {machine.cycles:,} cycles{early}. The OP block is `{machine.op_block}`. "
        f"There are {machine.source_count} random sources, of the kind `{machine.source}`, and "
        "every block draws the same numbers"
    )
    level = f"(L + 1)/{levels}"
    if machine.is_log:
        arithmetic = f"Sums of logarithms, in {machine.stream_bits} cycles: a binary digit in each"
        level = f"2^({machine.log_octaves} × (L − {levels - 1})/{levels})"
    scaled = f"the winner's probability, times {machine.cycles:,}"
    loads = len(machine.row_batches) * machine.factor_columns // machine.transfer_columns
    return {
        "description": f"A stochastic Bayesian matrix of {machine.lines} by {machine.columns}",
        "lines": machine.lines,
        "columns": machine.columns,
        "frames": machine.frames,
        "evidence_bits": machine.evidence_bits,
        "level": level,
        "arithmetic": arithmetic,
        "weight": scaled if machine.weighted_votes else "1",
        "tie": "the lowest line" if machine.ties == "lowest" else "any of the lines, with no lean",
        "factor_rows": ", ".join(str(len(rows)) for rows in machine.factor_rows),
        "factor_columns": machine.factor_columns,
        "lanes": machine.op_lanes,
        "transfers": loads,
        "transfer_columns": machine.transfer_columns,
        "transfer_bits": transfer_layout(machine).size,
        "transfer_beats": core.transfer_beats(machine),
        "beat_levels": beat.length,
        "level_pitch": beat.elem_shape,
        "column_beats": core.column_beats(machine),
        "worth_bits": machine.worth_bits,
        "votes_sent": machine.frames * core.sends_votes(machine),
        "line_bits": vote["line"].width,
        "weight_bits": vote["weight"].width,
        "total_bits": machine.full_total.bit_length(),
        "word_bits": machine.full_total.bit_length() + total_layout(machine)["quiet"].width,
        "quiet_bit": core.RESULT["value"].offset + core.QUIET_BIT,
        "block_cycles": core.core_cycles(machine),
    }
