"""Waveform regression: record a case's ports once, then replay its inputs and compare outputs.

A replay needs no model and no bench, so it also catches a change that they both follow.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import FallingEdge, ReadOnly

from stochloc.eda.errors import CheckFailed
from stochloc.hdl.verilog import Verilog

from .build import build
from .case import Case
from .pins import Pins
from .session import simulate
from .traces import Trace, write_vcd


async def _start(dut: Any, inputs: Iterable[str]) -> None:
    pins = Pins(dut)
    for name in inputs:
        pins[name] = 0
    await pins.reset()


async def _sample(dut: Any, ports: Sequence[str]) -> dict[str, str]:
    """The ports once this cycle has settled; returns at the next falling edge."""
    await ReadOnly()
    values = {port: str(dut[port].value).lower() for port in ports}
    await FallingEdge(dut.clk)
    return values


class _Recorder:
    def __init__(self, dut: Any, setup: None) -> None:
        self._dut = dut

    async def run(self, case: Case) -> Trace:
        ports = [*case.verilog.inputs, *case.verilog.outputs]
        trace: list[dict[str, str]] = []

        async def watch() -> None:
            while len(trace) < case.traced_cycles:
                trace.append(await _sample(self._dut, ports))

        await _start(self._dut, case.verilog.inputs)
        watcher = cocotb.start_soon(watch())
        bench = case.bench(self._dut, case.setup)
        for job in case.jobs:
            if not watcher.done():
                await bench.run(job)
        return trace


class _Player:
    def __init__(self, dut: Any, inputs: Sequence[str]) -> None:
        self._dut, self._inputs = dut, inputs

    async def run(self, reference: Trace) -> Trace:
        await _start(self._dut, self._inputs)
        trace = []
        for values in reference:
            for name in self._inputs:
                self._dut[name].value = values[name]
            trace.append(await _sample(self._dut, list(values)))
        return trace


def record(case: Case) -> Trace:
    """The ports while the case's bench runs, and passes. Icarus records it, as it keeps X."""
    with simulate(build(case.verilog, "icarus"), _Recorder) as session:
        trace: Trace = session.ask(case)
    return trace


def replay(verilog: Verilog, reference: Trace, simulator: str, keep: Path) -> None:
    """Raise `CheckFailed` at the first difference, and leave both waveforms in `keep`."""
    widths = {**verilog.inputs, **verilog.outputs}
    if changed := set(widths.items()) ^ {(port, len(v)) for port, v in reference[0].items()}:
        raise CheckFailed(f"port {min(changed)[0]} is not as in the reference trace")
    with simulate(build(verilog, simulator), _Player, list(verilog.inputs), keep=keep) as session:
        trace = session.ask(reference)
    for cycle, (expected, actual) in enumerate(zip(reference, trace, strict=True)):
        for port, value in expected.items():
            # Verilator has no X, so there an unknown reference matches anything.
            if actual[port] != value and not (simulator == "verilator" and "x" in value):
                write_vcd(keep / "reference.vcd", reference, verilog.top)
                write_vcd(keep / "actual.vcd", trace, verilog.top)
                raise CheckFailed(
                    f"{port} differs first on cycle {cycle} under {simulator}: {actual[port]}, "
                    f"not {value}; both waveforms are in {keep}"
                )
