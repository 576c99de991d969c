"""The stream chip's workload for power estimation: speech in real time, with the clock running."""

from __future__ import annotations

from collections.abc import Sequence

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Ints
from stochloc.golden.stream import chip as model
from stochloc.golden.stream import packets
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.generate import stream_verilog
from stochloc.hdl.stream import timing

from .hardware import Hardware
from .simulator import GateSimulator


def stream_hardware(machine: StreamParameters, table: Table, blocks: Sequence[Ints]) -> Hardware:
    """The chip and its work on `blocks` of samples, at the clock that it is sized for."""
    golden, clock = model.Chip(machine, table), timing.clock_hz(machine)
    expected = [packets.encode_report(golden.run(block)) for block in blocks]

    def drive(chip: GateSimulator) -> None:
        chip.phase = None
        chip.set({"m_axis_tready": 1})
        chip.tick(timing.segment_cycles(machine))
        _upload(chip, packets.table_packet(machine, table))
        for number, (block, packet) in enumerate(zip(blocks, expected, strict=True)):
            listen(chip, machine, block)
            if _search(chip, machine) != packet:
                raise CheckFailed(f"block {number}: the netlist's packet differs from the model's")

    verilog = stream_verilog(machine, table)
    seconds = len(blocks) * machine.block_samples / machine.sample_rate
    return Hardware(
        verilog=verilog.text, top=verilog.top, drive=drive, seconds=seconds, clock_hz=clock
    )


def _upload(chip: GateSimulator, packet: bytes) -> None:
    """On silicon a RAM starts empty, so the geometry table has to be sent."""
    for count, byte in enumerate(packet, 1):
        chip.set(
            {"s_table_tvalid": 1, "s_table_tdata": byte, "s_table_tlast": count == len(packet)}
        )
        chip.wait("s_table_tready", limit=len(packet))
        chip.tick()
    chip.set({"s_table_tvalid": 0})


def listen(chip: GateSimulator, machine: StreamParameters, block: Ints) -> None:
    """Send as fast as the chip takes. The flow adds the idle cycles."""
    chip.phase, limit = "listen", timing.latency_cycles(machine)
    for word in packets.sample_words(block):
        chip.set({"s_axis_tvalid": 1, "s_axis_tdata": word})
        chip.wait("s_axis_tready", limit=limit)
        chip.tick()
    chip.set({"s_axis_tvalid": 0})


def draining_cycles(machine: StreamParameters) -> int:
    """From the last sample's being taken, into a full buffer, to the packet's end."""
    frames = -(-timing.buffer_instants(machine) // machine.frame_samples)
    backlog = frames * (timing.frame_cycles(machine) + timing.segment_cycles(machine))
    return backlog + timing.latency_cycles(machine)


def _search(chip: GateSimulator, machine: StreamParameters) -> bytes:
    chip.phase = "search"
    packet, limit, last = bytearray(), draining_cycles(machine), False
    while not last and chip.wait("m_axis_tvalid", limit=limit) < limit:
        packet.append(chip.get("m_axis_tdata"))
        last = bool(chip.get("m_axis_tlast"))
        chip.tick()
    return bytes(packet)
