"""Drives the stream chip's AXI4-Stream ports, and checks its work against the model."""

from __future__ import annotations

import logging
import random
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from itertools import chain, repeat, zip_longest
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge, SimTimeoutError, Timer, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.errors import InputError
from stochloc.golden.front.parameters import TICK
from stochloc.golden.stream import packets
from stochloc.golden.stream.chip import Chip, Report, Working
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.golden.stream.voter import Cast
from stochloc.hdl.stream import timing

from ..pins import PERIOD_NS, Pins, cycle_now
from ..reads import REFETCHES, reads_so_far
from .probe import Probe


@dataclass(frozen=True)
class Job:
    """Whole blocks of `samples`, shape (samples, microphones), after uploading any `table`.

    With `stall`, the samples are offered all at once, so that the buffer fills, and each port idles
    or pushes back with that probability. With `real_time`, they come as they would at the chip's
    slowest clock, and each must be taken before the next. `gap` marks the first as following a lost
    one. With `abandon`, the bench stops after that many cycles, and the next job resets the chip.
    For the first `hold` cycles it takes no result, so the next block has to wait for the search.
    With `slow_table`, the upload of `table` pauses for a block's work, so the voter's queues fill.

    In a job of one block, a `late_table` comes once all but the last segment has voted. It is still
    arriving when the block ends, so the votes must wait for it. A `next_table` is offered during
    the search, so it must wait for that to end.
    """

    samples: Ints | Floats
    talkers: int | None = None
    table: Table | None = None
    stall: float = 0.0
    seed: int = 0
    real_time: bool = False
    gap: bool = False
    reset: bool = False
    abandon: int | None = None
    hold: int = 0
    slow_table: bool = False
    late_table: Table | None = None
    next_table: Table | None = None


@dataclass(frozen=True)
class Outcome:
    """A report for each block, on which the RTL and the model agree, and the cycles simulated."""

    reports: list[Report]
    cycles: int


class StreamBench:
    """One driver and one scoreboard, for RTL and netlists on either simulator.

    On a chip with no probe, it sees the packets alone.
    """

    def __init__(self, dut: Any, setup: tuple[StreamParameters, Table]) -> None:
        self._dut, self._pins, self._chip = dut, Pins(dut), Chip(*setup)
        self._needs_reset = True
        self._ports: list[Any] = []

    async def run(self, job: Job) -> Outcome | None:
        if self._needs_reset or job.reset:
            await self._reset()
        self._needs_reset, start, machine = True, cycle_now(), self._chip.machine
        blocks = np.split(job.samples.astype(int), len(job.samples) // machine.block_samples)
        limit = job.abandon or _cycle_limit(machine, job)
        probe = Probe(self._dut) if machine.probe else None
        try:
            sent = await with_timeout(self._exchange(job, probe), limit * PERIOD_NS, "ns")
        except SimTimeoutError:
            if job.abandon:
                return None
            raise CheckFailed(f"no whole packet by clock cycle {cycle_now()}, as is due") from None
        finally:
            if probe:
                probe.stop()

        reports = []
        for number, (block, (packet, cycle)) in enumerate(zip(blocks, sent, strict=True)):
            working = self._work(block, job)
            if probe:
                report = probe.check(self._chip, working, job.talkers)
            else:
                best = self._chip.reader.open(working.bank).best
                report = self._chip.report(working, best, job.talkers)
            reports.append(replace(report, lost=job.gap and number == 0))
            if packet != packets.encode_report(reports[-1]):
                raise CheckFailed(f"{_difference(packet, reports[-1])}, by clock cycle {cycle}")
        if job.next_table is not None:
            self._adopt(job.next_table)
        reads = reads_so_far(self._dut)
        await self._pins.tick()
        await self._pins.tick()
        if reads_so_far(self._dut) != reads:
            raise CheckFailed(f"a memory is read at rest, on clock cycle {cycle_now()}")
        if reads_so_far(self._dut, REFETCHES):
            raise CheckFailed(f"a ring fetches the row that it holds, by clock cycle {cycle_now()}")
        unread = not self._ports[-1].empty() or (probe and probe.left_over)
        if self._pins["m_axis_tvalid"] or unread:
            raise CheckFailed(f"a byte or a probed word is left over on clock cycle {cycle_now()}")
        self._needs_reset = False
        return Outcome(reports, cycle_now() - start)

    def _work(self, block: Ints, job: Job) -> Working:
        """A `late_table` casts the last segment's votes, and only those stay in the bank."""
        if job.late_table is None:
            return self._chip.work(block)
        before, since = self._chip.voter, _last_segment(self._chip.machine)
        self._adopt(job.late_table)
        late = self._chip.work(block, since)
        early = before.run(late.heard, late.marks)
        parts = early.only(early.frames < since), late.cast.only(late.cast.frames >= since)
        joined: list[Any] = [np.concatenate(each) for each in zip(*parts, strict=True)]
        return late._replace(cast=Cast(*joined))

    async def _reset(self) -> None:
        dut, pins = self._dut, self._pins
        if not self._ports:
            for name in ("tdata", "tuser", "tvalid"):
                pins[f"s_axis_{name}"] = 0
            for name in ("s_table_tdata", "s_table_tlast", "s_table_tvalid", "m_axis_tready"):
                pins[name] = 0
            pins["talkers"] = 0
            await pins.reset()
            logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
            samples, table, results = (
                _bus(dut, prefix) for prefix in ("s_axis", "s_table", "m_axis")
            )
            self._ports = [
                AxiStreamSource(samples, dut.clk, dut.rst, byte_lanes=1),
                AxiStreamSource(table, dut.clk, dut.rst),
                AxiStreamSink(results, dut.clk, dut.rst),
            ]
            for name in ("s_axis_tdata", "s_axis_tuser", "s_table_tdata", "s_table_tlast"):
                pins[name] = 0
        for port in self._ports:
            port.clear()
        await pins.tick()
        await pins.reset()
        self._chip = Chip(self._chip.machine, self._chip.table)

    async def _exchange(self, job: Job, probe: Probe | None) -> list[tuple[bytes, int]]:
        """Send the job, and give each packet that comes back with the cycle on which it ended."""
        machine, (samples, table, results) = self._chip.machine, self._ports
        self._pins["talkers"] = job.talkers or 0
        for number, port in enumerate(self._ports):
            port.set_pause_generator(_pauses(job.stall, job.seed + number) if job.stall else None)
            port.pause = False
        if job.hold:
            results.pause = True
            cocotb.start_soon(_resume(results, job.hold))
        if job.slow_table:
            table.set_pause_generator(_one_pause(timing.block_cycles(machine)))
        if job.table is not None:
            self._adopt(job.table)
            await table.send(packets.table_packet(machine, job.table))
        words = packets.sample_words(job.samples)
        size = 1 if job.real_time else TICK
        for start in range(0, len(words), size):
            if job.real_time and not samples.idle():
                raise CheckFailed(
                    f"sample {start - 1} is still waiting on clock cycle {cycle_now()}"
                )
            if (
                job.late_table is not None
                and start == len(words) * (machine.segments - 1) // machine.segments
            ):
                await samples.wait()
                await Timer(timing.block_cycles(machine) * PERIOD_NS, "ns")
                table.set_pause_generator(_one_pause(_late_cycles(machine)))
                await table.send(packets.table_packet(machine, job.late_table))
            marks = [int(job.gap and start == 0), 0]
            await samples.send(AxiStreamFrame(words[start : start + size], tuser=marks))
            if job.real_time:
                await Timer(_period(machine) * PERIOD_NS, "ns")
            elif probe and not job.stall:
                # Python wakes on every cycle while a beat waits, so do not run ahead of the chip.
                await probe.ticks(start // size + 1)
        if job.next_table is not None:
            if probe:
                await probe.votes(machine.matrix.frames)
            elif results.empty() and not self._pins["m_axis_tvalid"]:
                await RisingEdge(self._dut.m_axis_tvalid)
            await table.send(packets.table_packet(machine, job.next_table))
        received = []
        for _ in range(len(words) // machine.block_samples):
            received.append((bytes((await results.recv()).tdata), cycle_now()))
        await table.wait()
        return received

    def _adopt(self, table: Table) -> None:
        """Give the model `table`, less any lines that the chip has no room for."""
        lines = self._chip.machine.lines
        self._chip.load(Table(*(field[..., :lines] for field in astuple(table))))


def _cycle_limit(machine: StreamParameters, job: Job) -> int:
    """The bound that the clock and the buffer are sized by, and time for the job's own delays."""
    blocks = len(job.samples) // machine.block_samples
    tables = sum(table is not None for table in (job.table, job.late_table, job.next_table))
    beats = job.samples.size + 64 * (blocks + machine.lines * tables)
    delays = beats / (1 - job.stall) ** 2 + job.real_time * len(job.samples) * _period(machine)
    delays += job.slow_table * timing.block_cycles(machine)
    delays += job.hold + (job.late_table is not None) * (
        _late_cycles(machine) + timing.block_cycles(machine)
    )
    return timing.segment_cycles(machine) + blocks * timing.block_cycles(machine) + round(delays)


def _late_cycles(machine: StreamParameters) -> int:
    """Enough for the chip to hear a segment."""
    return machine.segment_frames * timing.frame_cycles(machine) + timing.segment_cycles(machine)


def _last_segment(machine: StreamParameters) -> int:
    """Its first frame of the matrix."""
    return machine.matrix.frames * (machine.segments - 1) // machine.segments


def _period(machine: StreamParameters) -> int:
    return -(-timing.clock_hz(machine) // machine.sample_rate)


def _bus(dut: Any, prefix: str) -> Any:
    return AxiStreamBus.from_prefix(dut, prefix, case_insensitive=False)


async def _resume(port: Any, cycles: int) -> None:
    await Timer(cycles * PERIOD_NS, "ns")
    port.pause = False


def _one_pause(cycles: int) -> Iterator[bool]:
    """Once a packet has begun."""
    return chain([False] * 4, repeat(True, cycles), repeat(False))


def _pauses(chance: float, seed: int) -> Iterator[bool]:
    generator = random.Random(seed)
    while True:
        yield generator.random() < chance


def _difference(packet: bytes, expected: Report) -> str:
    try:
        report = packets.decode_report(packet)
    except InputError as error:
        return str(error)
    for number, picks in enumerate(zip_longest(report.found, expected.found), 1):
        if picks[0] != picks[1]:
            ours, theirs = (f"line {p.line} with score {p.score}" if p else "absent" for p in picks)
            return f"talker {number} is {ours} in the RTL, but {theirs} in the model"
    return f"the RTL sends {report}, but the model {expected}"
