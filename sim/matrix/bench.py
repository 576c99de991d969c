"""Drives the matrix in lockstep with its model. RTL and netlists, on either simulator, share it."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Bools, Floats, Ints
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.model import MatrixModel, total_cycles, vote_cycles
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.planes import pack_columns, unpack
from stochloc.golden.matrix.results import Frame
from stochloc.hdl.matrix.interfaces import total_layout, vote_layout

from ..pins import Pins

#: In each cycle at most one of these is high, and the model says which.
_PHASES = ("evidences__ready", "run", "votes__valid", "totals__valid")
_PAYLOADS = ("votes__payload", "counts", "bits")


@dataclass(frozen=True)
class Job:
    """One block: the levels of each frame, shape (lines, columns).

    The bench idles an input or stalls an output with probability `stall`. With `abandon`, it
    stops after that many cycles, and the next job starts with a reset, as does one with `reset`.
    """

    frames: Sequence[Ints]
    stall: float = 0.0
    seed: int = 0
    reset: bool = False
    abandon: int | None = None


@dataclass(frozen=True)
class Outcome:
    """A block on which the RTL and the model agree, and the clock cycles that it took."""

    frames: list[Frame]
    cycles: int


class _Abandoned(Exception):
    pass


class MatrixBench:
    """Checks every line's bit on every cycle, and every count, vote and total as it arrives."""

    def __init__(self, dut: Any, machine: MatrixParameters) -> None:
        self._pins, self._machine = Pins(dut), machine
        self._vote, self._total = vote_layout(machine), total_layout(machine)
        self._needs_reset = True

    async def run(self, job: Job) -> Outcome | None:
        pins, machine = self._pins, self._machine
        self._job, self._random, self._where = job, random.Random(job.seed), "before frame 0"
        self._start, self._stalls, first = None, 0, pins.cycle
        if self._needs_reset or job.reset:
            await self._reset()
        self._needs_reset = True
        self._start = pins.cycle
        model = MatrixModel(machine)
        frames: list[Frame] = []
        try:
            for number, levels in enumerate(job.frames):
                self._where = f"frame {number}"
                bits = model.line_bits(levels)
                frames.append(model.frame(levels))
                await self._load(levels)
                await self._streams(bits[: frames[-1].cycles])
                await self._take_vote(frames)
            self._where = "the fusion map"
            await self._take_totals(frames)
        except _Abandoned:
            return None
        self._needs_reset = False
        return Outcome(frames, pins.cycle - first)

    async def _reset(self) -> None:
        for name in ("evidences__valid", "evidences__payload", "votes__ready", "totals__ready"):
            self._pins[name] = 0
        await self._pins.reset()
        for _ in range(self._machine.lines + 1):
            await self._cycle(None)

    async def _load(self, levels: Ints) -> None:
        pins = self._pins
        for word in pack_columns(levels, self._machine.evidence_bits):
            while self._stalling():
                self._offer_noise(valid=0)
                await self._cycle("evidences__ready")
            pins["evidences__valid"], pins["evidences__payload"] = 1, word
            await self._cycle("evidences__ready")
        pins["evidences__valid"] = 0

    async def _streams(self, bits: Bools) -> None:
        """`bits` has shape (cycles, lines). A stalled job also watches the counters as they go."""
        for cycle, word in enumerate(pack_columns(bits.T.view(np.uint8), 1)):
            self._expect_phase("run")
            if self._job.stall:
                self._expect_counts(bits[:cycle].sum(axis=0), cycle)
            if wrong := self._pins["bits"] ^ word:
                line = (wrong & -wrong).bit_length() - 1
                bit = word >> line & 1
                self._differ(f"line {line}, cycle {cycle}", "the line's bit", 1 - bit, bit)
            await self._cycle("run")
            if cycle + 1 in self._machine.checks:
                await self._cycle(None)

    async def _take_vote(self, frames: Sequence[Frame]) -> None:
        machine, frame = self._machine, frames[-1]
        self._expect_phase("votes__valid")
        self._expect_arrival(vote_cycles(machine, frames)[-1])
        self._expect_counts(frame.counts, frame.cycles)
        vote = {"line": frame.line, "weight": int(frame.weight)}
        await self._take("votes", self._vote, vote, f"line {frame.line}, cycle {frame.cycles}")

    async def _take_totals(self, frames: Sequence[Frame]) -> None:
        machine = self._machine
        arrivals = total_cycles(machine, int(vote_cycles(machine, frames)[-1]))
        await self._cycle(None)
        await self._cycle(None)
        for line, total in enumerate(tally(machine, frames)):
            self._expect_arrival(arrivals[line])
            fields = {"line": line, "total": int(total), "last": int(line == machine.lines - 1)}
            await self._take("totals", self._total, fields, f"line {line}, cycle {arrivals[line]}")
        await self._cycle(None)

    async def _take(self, stream: str, layout: Any, fields: dict[str, int], place: str) -> None:
        """Accept one transfer, which must hold still while it waits."""
        taken = False
        while not taken:
            self._expect_phase(f"{stream}__valid")
            payload = layout.from_bits(self._pins[f"{stream}__payload"])
            for name, expected in fields.items():
                if payload[name] != expected:
                    self._differ(place, f"{stream}.{name}", payload[name], expected)
            taken = not self._stalling()
            await self._cycle(f"{stream}__valid", take=stream if taken else None)

    def _offer_noise(self, valid: int) -> None:
        width = self._machine.lines * self._machine.evidence_bits
        self._pins["evidences__valid"] = valid
        self._pins["evidences__payload"] = self._random.getrandbits(width)

    def _stalling(self) -> bool:
        stall = self._random.random() < self._job.stall
        self._stalls += stall
        return stall

    async def _cycle(self, phase: str | None, take: str | None = None) -> None:
        """Spend one cycle in `phase`. With stalls, an input that is not due is random."""
        pins = self._pins
        self._expect_phase(phase)
        if self._job.stall:
            for name in _PAYLOADS:
                pins[name]  # reading it refuses an X
            total = self._total.from_bits(pins["totals__payload"])["total"]
            if total and phase != "totals__valid":
                self._differ(f"clock cycle {pins.cycle}", "the idle totals.total", total, 0)
            if phase != "evidences__ready":
                self._offer_noise(valid=self._random.getrandbits(1))
        for stream in ("votes", "totals"):
            if phase == f"{stream}__valid":
                pins[f"{stream}__ready"] = int(take == stream)
            elif self._job.stall:
                pins[f"{stream}__ready"] = self._random.getrandbits(1)
        await pins.tick()
        if self._start is not None and pins.cycle - self._start == self._job.abandon:
            raise _Abandoned

    def _expect_phase(self, phase: str | None) -> None:
        for name in _PHASES:
            if self._pins[name] != (name == phase):
                place = f"clock cycle {self._pins.cycle}"
                self._differ(place, name, int(name != phase), int(name == phase))

    def _expect_counts(self, expected: Ints | Floats, cycle: int) -> None:
        counts = unpack(self._pins["counts"], self._machine.count_bits, self._machine.lines)
        for line in np.flatnonzero(counts != expected)[:1]:
            place = f"line {line}, cycle {cycle}"
            self._differ(place, "the line counter", counts[line], expected[line])

    def _expect_arrival(self, expected: int) -> None:
        arrival = self._pins.cycle - (self._start or 0) - self._stalls
        if arrival != expected:
            self._differ(f"clock cycle {self._pins.cycle}", "the arrival", arrival, expected)

    def _differ(self, place: str, what: str, rtl: object, model: object) -> None:
        raise CheckFailed(
            f"mismatch in {self._where}, {place}: {what} is {rtl} in the RTL, {model} in the model"
        )
