"""A trace of a design's ports, and its two forms on disk: text that diffs well, and VCD."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from vcd import VCDWriter

from stochloc.golden.errors import InputError

from .pins import PERIOD_NS

#: For each clock cycle, each port's value just before the rising edge, in binary with x and z.
Trace: TypeAlias = Sequence[Mapping[str, str]]

_HEADER = "# stochloc-trace/1: cycle, port, and its value in binary from that cycle on"


def _changes(trace: Trace) -> Iterator[tuple[int, str, str]]:
    before: Mapping[str, str] = {}
    for cycle, values in enumerate(trace):
        yield from ((cycle, port, v) for port, v in values.items() if before.get(port) != v)
        before = values


def write_trace(path: Path, trace: Trace) -> None:
    lines = (f"{cycle} {port} {value}" for cycle, port, value in _changes(trace))
    path.write_text("\n".join([_HEADER, *lines, f"{len(trace)} end", ""]))


def read_trace(path: Path) -> Trace:
    header, *lines = path.read_text().splitlines()
    if header != _HEADER:
        raise InputError(f"{path} is not a reference trace")
    trace: list[dict[str, str]] = []
    values: dict[str, str] = {}
    for cycle, port, *value in map(str.split, lines):
        trace += [dict(values)] * (int(cycle) - len(trace))
        values.update({port: value[0]} if value else {})
    return trace


def write_vcd(path: Path, trace: Trace, top: str) -> None:
    with path.open("w") as file, VCDWriter(file, timescale="1 ns", date="") as vcd:
        wires = {port: vcd.register_var(top, port, "wire", len(v)) for port, v in trace[0].items()}
        for cycle, port, value in _changes(trace):
            vcd.change(wires[port], cycle * PERIOD_NS, value)
