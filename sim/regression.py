"""Waveform regression: record a case's ports once, then replay its inputs and compare outputs.

A replay needs no model and no bench, so it also catches a change that they both follow. Python
wakes only when a port changes, so that a trace can hold every job of a case.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import Timer

from stochloc.eda.errors import CheckFailed
from stochloc.hdl.verilog import Verilog

from .build import build
from .case import Case
from .pins import PERIOD_NS, Pins
from .reads import reads_so_far
from .session import simulate
from .traces import Change, Take, Trace, write_vcd


class _Watcher:
    """Notes each change of some ports, by the cycle whose rising edge is the first to see it."""

    def __init__(self, dut: Any, ports: Iterable[str]) -> None:
        self._dut, self._ports = dut, list(ports)
        self._origin = self._start = 0
        self._seen: dict[tuple[int, str], str] = {}
        self._values: dict[str, str] = {}
        for port in self._ports:
            cocotb.start_soon(self._watch(port))

    @property
    def cycle(self) -> int:
        return (round(get_sim_time("ns")) + PERIOD_NS // 2) // PERIOD_NS - self._origin

    async def restart(self, inputs: Iterable[str]) -> None:
        """Reset the design with its inputs low, and count cycles from there."""
        pins = Pins(self._dut)
        for name in inputs:
            pins[name] = 0
        await pins.reset()
        self._origin += self.cycle
        self._start, self._seen = 0, {}
        self._values = {port: str(self._dut[port].value) for port in self._ports}

    def cut(self) -> Take:
        """The whole cycles since the last cut."""
        cycles = range(self._start, self.cycle)
        seen = {(cycles.start, port): bits for port, bits in self._values.items()} | self._seen
        self._start, self._seen, self._values = cycles.stop, {}, {}
        changes = []
        for (cycle, port), bits in sorted(seen.items()):
            if cycle not in cycles:
                self._seen[cycle, port] = bits
            elif bits != self._values.get(port):
                self._values[port] = bits
                changes.append(Change(cycle, port, None if bits.strip("01") else int(bits, 2)))
        return Take(cycles, changes, reads_so_far(self._dut))

    async def _watch(self, port: str) -> None:
        signal = self._dut[port]
        while True:
            await signal.value_change
            self._seen[self.cycle, port] = str(signal.value)


class _Recorder:
    """Runs a case's bench, and answers each job with its take."""

    def __init__(self, dut: Any, case: Case) -> None:
        self._inputs, self._bench = case.verilog.inputs, case.bench(dut, case.setup)
        self._watcher, self._started = _Watcher(dut, _widths(case.verilog)), False

    async def run(self, job: object) -> Take:
        if not self._started:
            await self._watcher.restart(self._inputs)
            self._started = True
        await self._bench.run(job)
        return self._watcher.cut()


class _Player:
    """Drives the inputs of each take, and fails unless all ports then do what it says."""

    def __init__(
        self, dut: Any, setup: tuple[Collection[str], Mapping[str, int], Path | None]
    ) -> None:
        self._dut, (self._inputs, self._widths, self._keep) = dut, setup
        self._watcher = _Watcher(dut, self._widths.keys() - self._inputs)

    async def run(self, reference: Take) -> None:
        if reference.cycles.start == 0:
            await self._watcher.restart(self._inputs)
        driven = [change for change in reference.changes if change.port in self._inputs]
        for cycle, port, value in driven:
            await self._until(cycle)
            self._dut[port].value = value
        await self._until(reference.cycles.stop)
        seen = self._watcher.cut()
        actual = Take(reference.cycles, sorted([*driven, *seen.changes]), seen.reads)
        if actual.changes != reference.changes:
            raise CheckFailed(self._difference(reference, actual))
        if actual.reads != reference.reads:
            raise CheckFailed(
                f"by cycle {reference.cycles.stop} the memories have been read "
                f"{actual.reads} times, not {reference.reads}"
            )

    async def _until(self, cycle: int) -> None:
        if cycles := cycle - self._watcher.cycle:
            await Timer(cycles * PERIOD_NS, "ns")

    def _difference(self, reference: Take, actual: Take) -> str:
        cycle, port = min(change[:2] for change in {*reference.changes} ^ {*actual.changes})
        expected, seen = (
            [each for each in take.changes if each.port == port and each.cycle <= cycle][-1].digits
            for take in (reference, actual)
        )
        difference = f"{port} differs first on cycle {cycle}: it is 'h{seen}, not 'h{expected}"
        if self._keep is None:
            return difference
        self._keep.mkdir(parents=True, exist_ok=True)
        write_vcd(self._keep / "reference.vcd", reference, self._widths)
        write_vcd(self._keep / "actual.vcd", actual, self._widths)
        return f"{difference}; both waveforms are in {self._keep}"


def _widths(verilog: Verilog) -> dict[str, int]:
    return {**verilog.inputs, **verilog.outputs}


def record(case: Case) -> Trace:
    """The ports while the case's bench runs all its jobs, and passes."""
    program = build(case.verilog, "verilator", count_reads=True)
    with simulate(program, _Recorder, case) as session:
        return Trace(_widths(case.verilog), [session.ask(job) for job in case.jobs])


def replay_case(verilog: Verilog, reference: Trace, keep: Path | None = None) -> Case:
    """A case whose jobs are the takes of `reference`. One that fails leaves waveforms in `keep`."""
    if changed := _widths(verilog).items() ^ reference.widths.items():
        raise CheckFailed(f"port {min(changed)[0]} is not as in the reference trace")
    setup = (set(verilog.inputs), reference.widths, keep and keep.absolute())
    return Case(verilog, _Player, setup, reference.takes)


def replay(verilog: Verilog, reference: Trace, simulator: str, keep: Path) -> None:
    """Raise `CheckFailed` at the first difference, and leave both waveforms in `keep`."""
    program = build(verilog, simulator, count_reads=True)
    replay_case(verilog, reference, keep).check(program, keep=keep)
