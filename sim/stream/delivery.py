"""The stream chip as IP: its core, with vectors, a data sheet and any wrapper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stochloc.golden.arrays import Ints
from stochloc.golden.front.lines import candidates
from stochloc.golden.front.parameters import SAMPLE_BITS
from stochloc.golden.room import Room
from stochloc.golden.stream import packets
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.generate import stream_ip
from stochloc.hdl.stream import timing

from ..delivery import deliver, write_hex, write_lines
from .datasheet import core_facts
from .wrappers import Wrapper


def write_delivery(
    folder: Path,
    room: Room,
    machine: StreamParameters,
    table: Table,
    blocks: Sequence[Ints],
    wrapper: Wrapper | None = None,
) -> None:
    """Fill `folder`. The bench's vectors are `blocks` of samples, and the model's answers."""
    wrapper = wrapper or Wrapper(machine=machine)
    machine = wrapper.machine
    chip, geometry = Chip(machine, table), packets.table_packet(machine, table)
    answers = [packets.encode_report(chip.run(block)) for block in blocks]
    results = [
        byte | (place == len(packet)) << 8
        for packet in answers
        for place, byte in enumerate(packet, 1)
    ]
    words = (word for block in blocks for word in packets.sample_words(block))
    write_hex(folder / "samples.hex", words, SAMPLE_BITS * machine.microphones)
    write_hex(folder / "results.hex", results, 9)
    write_hex(folder / "table.hex", geometry, 8)
    write_lines(folder, candidates(room)[table.places])
    for name, text in wrapper.headers.items():
        (folder / name).write_text(text)

    core, rams = stream_ip(machine, table)
    facts = core_facts(room, machine, rams) | {
        "wrapper": f"\n\n{wrapper.sheet}".rstrip(),
        "blocks": len(blocks),
        "samples": len(blocks) * machine.block_samples,
        "result_bytes": len(results),
        "table_bytes": len(geometry),
        "cycle_limit": 2 * (len(blocks) * timing.block_cycles(machine) + 2 * len(geometry)),
    }
    deliver(folder, replace(core, files={**core.files, **wrapper.sources}), __package__, facts)
