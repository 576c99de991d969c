"""Runs blocks of samples on the stream chip's RTL."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from stochloc.eda.errors import CheckFailed
from stochloc.eda.progress import log
from stochloc.golden.arrays import Floats
from stochloc.golden.stream.chip import Report
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.generate import stream_verilog
from stochloc.hdl.stream import timing

from ..build import build
from ..session import simulate, warn_of_long_run

#: Seconds a cycle: rough, and only to warn of a long run.
_CYCLE_SECONDS = {"verilator": 2e-6, "icarus": 1e-4}


def run_rtl(
    machine: StreamParameters,
    table: Table,
    blocks: Iterable[Floats],
    simulator: str,
    talkers: int | None = None,
    *,
    count: int | None = None,
    keep: Path | None = None,
    waves: Path | None = None,
) -> Iterator[tuple[Floats, Report, int]]:
    """Check about `count` blocks against the model; yield each with its report and cycles."""
    from .bench import Job, StreamBench  # cocotb is slow to import, and only a run needs it

    cycles = (count or 1) * timing.block_cycles(machine)
    warn_of_long_run(cycles * _CYCLE_SECONDS[simulator], simulator)
    program = build(stream_verilog(machine, table), simulator, waves=waves)
    with simulate(program, StreamBench, (machine, table), keep=keep, waves=waves) as session:
        for number, samples in enumerate(blocks):
            log.info("simulating block %d of %s", number + 1, count or "the recording")
            try:
                outcome = session.ask(Job(samples, talkers))
            except CheckFailed as failure:
                raise CheckFailed(f"block {number}: {failure}") from None
            yield samples, outcome.reports[0], outcome.cycles
