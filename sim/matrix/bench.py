"""Drives the matrix in lockstep with its model. RTL and netlists, on either simulator, share it."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cocotb
import numpy as np

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Ints
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.model import counted, joined, run_pieces
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.planes import pack, transfers, unpack
from stochloc.golden.matrix.results import Bank, Load, Votes
from stochloc.golden.matrix.streams import stream_bits
from stochloc.golden.matrix.timing import frame_cycles
from stochloc.hdl.matrix.interfaces import total_layout, transfer_layout, vote_layout

from ..pins import Pins, cycle_now

#: In each cycle at most one of these is high, and the model says which.
_PHASES = ("evidences__ready", "run", "votes__valid", "totals__valid")


@dataclass(frozen=True)
class Job:
    """One block.

    The bench idles an input or stalls an output with probability `stall`. With `abandon`, it
    stops after that many cycles, and the next job starts with a reset, as does one with `reset`.
    """

    load: Load
    stall: float = 0.0
    seed: int = 0
    reset: bool = False
    abandon: int | None = None


class Mismatch(CheckFailed):
    """The RTL differs from the model in `frame`, or in the totals that follow it."""

    frame = 0


class _Abandoned(Exception):
    pass


def _frames(
    machine: MatrixParameters, load: Load, cast: list[Votes]
) -> Iterator[tuple[Ints, Votes]]:
    """Each frame's streams and its own part of the votes, which are also added to `cast`."""
    for streams, votes in run_pieces(machine, load):
        cast.append(votes)
        yield from zip(streams, map(Votes._make, zip(*votes, strict=True)), strict=True)


class MatrixBench:
    """Checks every line's bit on every cycle, and every count, vote and total when it is due.

    It answers a job with the clock cycles that it took. While nothing is to be seen it sleeps,
    and any change of a handshake is noted.
    """

    def __init__(self, dut: Any, machine: MatrixParameters) -> None:
        self._pins, self._machine = Pins(dut), machine
        self._layouts = {"votes": vote_layout(machine), "totals": total_layout(machine)}
        self._transfer_bits, self._batches = transfer_layout(machine).size, machine.line_batches
        self._needs_reset, self._checks = True, machine.checks
        #: The phases' ports that are not 0, and what each settled at in the cycles when it moved.
        self._high: dict[str, str] = {}
        self._changes: dict[tuple[int, str], str] = {}
        for name in _PHASES:
            cocotb.start_soon(self._follow(name, dut[name]))

    async def run(self, job: Job) -> int | None:
        pins, machine, (levels, marks) = self._pins, self._machine, job.load
        self._job, self._random = job, random.Random(job.seed)
        self._frame, self._where, self._end, first = 0, "before frame 0", None, pins.cycle
        if self._needs_reset or job.reset:
            await self._reset()
        self._needs_reset, self._end = True, job.abandon and pins.cycle + job.abandon
        cast: list[Votes] = []
        pins["votes__ready"] = pins["totals__ready"] = 1
        try:
            for frame, (streams, vote) in enumerate(_frames(machine, job.load, cast)):
                self._frame, self._where = frame, f"frame {frame}"
                spare = self._random.getrandbits(machine.evidence_bits)
                worth, quiet = int(marks.worths[frame]), bool(marks.quiet[frame])
                loads = transfers(machine, levels[frame], worth, quiet, spare)
                await self._work(loads, streams, vote, quiet)
            self._where = "the fusion map"
            await self._take_totals(tally(joined(cast), marks))
        except _Abandoned:
            return None
        self._needs_reset = False
        return pins.cycle - first

    async def _reset(self) -> None:
        for name in ("evidences__valid", "evidences__payload"):
            self._pins[name] = 0
        self._pins["votes__ready"] = self._pins["totals__ready"] = 0
        await self._pins.reset()
        for name in _PHASES:
            self._pins[name]  # reading it refuses an X
        await self._rest(self._machine.lines + 1)

    async def _work(self, loads: list[list[int]], streams: Ints, vote: Votes, quiet: bool) -> None:
        """One frame, whose lines have `streams`, shape (lines, words)."""
        machine, ended = self._machine, int(vote.cycles)
        self._stalls, start = 0, self._pins.cycle
        for words in loads if machine.sharing else ():
            await self._load(words, machine.stream_bits)
        for number, lines in enumerate(self._batches):
            if not machine.sharing:
                await self._load(loads[number])
            length = ended if lines.stop == machine.lines else machine.stream_bits
            await self._streams(lines, streams[lines.start : lines.stop], length)
        line, weight = int(vote.lines), int(vote.weights)
        place = f"line {line}, cycle {ended}"
        self._expect_counts(lines, vote.counts[lines.start :], ended)
        await self._take("votes", {"line": line, "weight": weight, "quiet": quiet}, place)
        taken, stated = self._pins.cycle - start - self._stalls, frame_cycles(machine, ended)
        if taken != stated:
            self._differ(place, "the frame's length", taken, stated)

    async def _load(self, words: list[int], rest: int = 0) -> None:
        """Offer each of `words`, and then `rest` for so many cycles."""
        pins = self._pins
        for word in words:
            while self._stalling():
                self._offer_noise(valid=0)
                await self._cycle("evidences__ready")
            pins["evidences__valid"], pins["evidences__payload"] = 1, word
            await (
                self._rest(rest, "evidences__ready") if rest else self._cycle("evidences__ready")
            )

    async def _streams(self, lines: range, streams: Ints, length: int) -> None:
        """One batch of `lines`, with its counters at each check, or with stalls on each cycle."""
        bits = stream_bits(streams, length).T.view(np.uint8)
        for cycle, word in enumerate(pack(bits, 1)):
            self._expect_phase("run")
            if wrong := self._pins["bits"] ^ word:
                lane = (wrong & -wrong).bit_length() - 1
                bit, place = word >> lane & 1, f"line {lines.start + lane}, cycle {cycle}"
                self._differ(place, "the line's bit", 1 - bit, bit)
            if self._job.stall and not self._machine.is_log:
                self._expect_counts(lines, counted(self._machine, streams, cycle), cycle)
            await self._cycle("run")
            if cycle + 1 in self._checks:
                self._expect_counts(lines, counted(self._machine, streams, cycle + 1), cycle + 1)
                await self._cycle(None)

    async def _take_totals(self, bank: Bank) -> None:
        await self._rest(2)
        for line, (total, quiet) in enumerate(np.transpose(bank).astype(int).tolist()):
            last = line == self._machine.lines - 1
            fields = {"line": line, "total": total, "last": last, "quiet": quiet}
            await self._take("totals", fields, f"line {line}")
            if total or last:
                await self._cycle(None)

    async def _take(self, stream: str, fields: dict[str, int], place: str) -> None:
        """Accept one transfer, which must hold still while it waits."""
        layout, taken = self._layouts[stream], False
        word = sum(value << layout[name].offset for name, value in fields.items())
        while not taken:
            self._expect_phase(f"{stream}__valid")
            if (seen := self._pins[f"{stream}__payload"]) != word:
                name = next(n for n in fields if layout.from_bits(seen)[n] != fields[n])
                self._differ(place, f"{stream}.{name}", layout.from_bits(seen)[name], +fields[name])
            taken = not self._stalling()
            await self._cycle(f"{stream}__valid", take=taken)

    def _offer_noise(self, valid: int) -> None:
        self._pins["evidences__valid"] = valid
        self._pins["evidences__payload"] = self._random.getrandbits(self._transfer_bits)

    def _stalling(self) -> bool:
        stall = self._random.random() < self._job.stall
        self._stalls += stall
        return stall

    async def _cycle(self, phase: str | None, take: bool = True) -> None:
        """Spend one cycle in `phase`. With stalls, an input that is not due is random."""
        pins = self._pins
        self._expect_phase(phase)
        if self._job.stall:
            self._expect_idle_outputs(phase)
            if phase != "evidences__ready":
                self._offer_noise(valid=self._random.getrandbits(1))
            for stream in self._layouts:
                due = phase == f"{stream}__valid"
                pins[f"{stream}__ready"] = int(take) if due else self._random.getrandbits(1)
        await pins.skip(1)
        if pins.cycle == self._end:
            raise _Abandoned

    async def _rest(self, cycles: int, after: str | None = None) -> None:
        """Spend one cycle in the phase `after`, if one is given, and then `cycles` in none."""
        pins, phases = self._pins, [after] * bool(after) + [None] * cycles
        if self._job.stall or (self._end or np.inf) <= pins.cycle + len(phases):
            for phase in phases:
                await self._cycle(phase)
            return
        self._expect_phase(after)
        self._changes.clear()
        await pins.skip(len(phases))
        last = cycle_now() - 1
        settled = {(last - cycles, after): "1"} | self._changes if after else self._changes
        for (when, name), value in settled.items():
            if when != last and value != "0":
                self._differ(f"clock cycle {pins.cycle - last + when}", name, value, 0)

    async def _follow(self, name: str, port: Any) -> None:
        while True:
            value = self._changes[cycle_now(), name] = str(port.value)  # a netlist can glitch
            if value == "0":
                self._high.pop(name, None)
            else:
                self._high[name] = value
            await port.value_change

    def _expect_phase(self, phase: str | None) -> None:
        if self._high != ({phase: "1"} if phase else {}):
            name = next(name for name in _PHASES if self._pins[name] != (name == phase))
            place = f"clock cycle {self._pins.cycle}"
            self._differ(place, name, int(name != phase), int(name == phase))

    def _expect_idle_outputs(self, phase: str | None) -> None:
        """What is not offered is 0, and nothing is unknown."""
        pins, total = self._pins, self._layouts["totals"].from_bits(self._pins["totals__payload"])
        pins["counts"]
        idle = {"run": pins["bits"], "votes__valid": pins["votes__payload"]}
        for name, value in (idle | {"totals__valid": total["total"] | total["quiet"]}).items():
            if value and phase != name:
                self._differ(f"clock cycle {pins.cycle}", f"what goes with a low {name}", value, 0)

    def _expect_counts(self, lines: range, expected: Any, cycle: int) -> None:
        counts = unpack(self._pins["counts"], self._machine.count_bits, self._machine.line_lanes)
        for lane in np.flatnonzero(counts[: len(lines)] != expected)[:1]:
            place = f"line {lines[lane]}, cycle {cycle}"
            self._differ(place, "the line counter", counts[lane], expected[lane])

    def _differ(self, place: str, what: str, rtl: object, model: object) -> None:
        mismatch = Mismatch(
            f"mismatch in {self._where}, {place}: {what} is {rtl} in the RTL, {model} in the model"
        )
        mismatch.frame = self._frame
        raise mismatch
