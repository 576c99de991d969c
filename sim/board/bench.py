"""Plays the microphones' part on the board's pins, and listens to its UART."""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import Event, FallingEdge, First, RisingEdge, Timer

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Ints
from stochloc.golden.board.framing import END
from stochloc.golden.board.parameters import CLOCK_HZ

from ..pins import PERIOD_NS, Pins
from .inmp441 import Microphones

# The simulator's clock is not the board's, so time is scaled.
_SECONDS_A_NS = 1 / (PERIOD_NS * CLOCK_HZ)


@dataclass(frozen=True, kw_only=True)
class Job:
    """From reset, play `words` until `results` frames have come, or `seconds` have passed."""

    words: Ints
    start_clocks: int
    baud: float
    results: int
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The UART's bytes, when each of its frames ended, and when each I2S frame began."""

    received: bytes
    result_times: list[float]
    frame_times: list[float]
    overrun: bool
    heartbeat: int


class BoardBench:
    def __init__(self, dut: Any, setup: None) -> None:
        self._dut, self._pins = dut, Pins(dut)

    async def run(self, job: Job) -> Outcome:
        self._pins["sd"] = 0
        await self._pins.reset()
        microphones = Microphones(job.words, job.start_clocks)
        received, times = bytearray(), list[float]()
        failures: list[CheckFailed] = []
        done = Event()

        async def until_done(part: Any) -> None:
            try:
                await part
            except CheckFailed as failure:
                failures.append(failure)
            done.set()

        parts = self._speak(microphones), self._watch_ws(microphones)
        tasks = [
            cocotb.start_soon(until_done(part))
            for part in (*parts, self._receive(job, received, times))
        ]
        await First(done.wait(), _after(job.seconds))
        for task in tasks:
            task.cancel()
        if failures:
            raise failures[0]
        if len(times) < job.results:
            raise CheckFailed(f"{len(times)} of {job.results} results came in {job.seconds:.3f} s")
        return Outcome(
            received=bytes(received),
            result_times=times,
            frame_times=microphones.frame_times,
            overrun=bool(self._pins["overrun"]),
            heartbeat=self._pins["heartbeat"],
        )

    async def _speak(self, microphones: Microphones) -> None:
        """A floating line reads as random bits, which a two-state simulator cannot ignore."""
        sd, ws, floating = self._dut.sd, self._dut.ws, random.Random(0)
        rise, fall, width = RisingEdge(self._dut.sck), FallingEdge(self._dut.sck), len(sd)
        while True:
            await rise
            microphones.sck_rises(_now(), int(ws.value))
            await fall
            bits = microphones.sck_falls(_now())
            sd.value = floating.getrandbits(width) if bits is None else bits

    async def _watch_ws(self, microphones: Microphones) -> None:
        while True:
            await self._dut.ws.value_change
            microphones.ws_changes(_now())

    async def _receive(self, job: Job, received: bytearray, times: list[float]) -> None:
        """Read each bit in its middle, by the receiver's own clock."""
        while len(times) < job.results:
            await FallingEdge(self._dut.tx)
            character = 0
            for place in range(10):
                await _after((1 if place else 0.5) / job.baud)
                character |= self._pins["tx"] << place
            if character & 1 or not character >> 9:
                raise CheckFailed(f"byte {len(received)} lacks its start bit or its stop bit")
            received.append(character >> 1 & 0xFF)
            if received[-1] == END and received.count(END) % 2 == 0:
                times.append(_now() + 0.5 / job.baud)


def _now() -> float:
    return get_sim_time("ns") * _SECONDS_A_NS


def _after(seconds: float) -> Timer:
    return Timer(round(seconds / _SECONDS_A_NS), "ns")
