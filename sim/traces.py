"""A trace of a design's ports, and its two forms on disk: compressed text, and VCD."""

from __future__ import annotations

import lzma
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vcd import VCDWriter

from stochloc.golden.errors import InputError

from .pins import PERIOD_NS

_HEADER = "# stochloc-trace/3: cycles since the line before, port, and its new value in hex"
_END = "end-of-job"


class Change(NamedTuple):
    """`port` has `value` just before the rising edge of `cycle`, and from then on. None is X."""

    cycle: int
    port: str
    value: int | None

    @property
    def digits(self) -> str:
        return "x" if self.value is None else f"{self.value:x}"


@dataclass(frozen=True)
class Take:
    """The ports during one job, on `cycles` counted from the trace's start.

    `changes` are in order of cycle and port, and begin with the value of every port. By its end,
    the memories have had so many `reads` since the last reset.
    """

    cycles: range
    changes: Sequence[Change]
    reads: int


@dataclass(frozen=True)
class Trace:
    """The width of each port, and a take for each job."""

    widths: Mapping[str, int]
    takes: Sequence[Take]

    @property
    def cycles(self) -> int:
        return self.takes[-1].cycles.stop


def _lines(trace: Trace) -> Iterator[str]:
    yield _HEADER
    yield " ".join(f"{port}:{width}" for port, width in trace.widths.items())
    for take in trace.takes:
        now = take.cycles.start
        for change in take.changes:
            yield f"{change.cycle - now} {change.port} {change.digits}"
            now = change.cycle
        yield f"{take.cycles.stop - now} {_END} {take.reads:x}"


def write_trace(path: Path, trace: Trace) -> None:
    path.write_bytes(lzma.compress("".join(f"{line}\n" for line in _lines(trace)).encode()))


def read_trace(path: Path) -> Trace:
    header, ports, *lines = lzma.decompress(path.read_bytes()).decode().splitlines()
    if header != _HEADER:
        raise InputError(f"{path} is not a reference trace")
    widths = {port: int(width) for port, width in (each.split(":") for each in ports.split())}
    takes: list[Take] = []
    changes: list[Change] = []
    start = now = 0
    for wait, port, digits in map(str.split, lines):
        now += int(wait)
        if port == _END:
            takes.append(Take(range(start, now), changes, int(digits, 16)))
            start, changes = now, []
        else:
            changes.append(Change(now, port, None if digits == "x" else int(digits, 16)))
    return Trace(widths, takes)


def write_vcd(path: Path, take: Take, widths: Mapping[str, int]) -> None:
    start = take.cycles.start * PERIOD_NS
    with (
        path.open("w") as file,
        VCDWriter(file, timescale="1 ns", date="", init_timestamp=start) as vcd,
    ):
        wires = {port: vcd.register_var("top", port, "wire", bits) for port, bits in widths.items()}
        for cycle, port, value in take.changes:
            vcd.change(wires[port], cycle * PERIOD_NS, "x" if value is None else value)
