"""The chip's working, as its `probe` port shows it: every evidence, then every line's score."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypeAlias

import cocotb
import numpy as np
from cocotb.triggers import FallingEdge, RisingEdge

from stochloc.eda.errors import CheckFailed
from stochloc.golden.stream.arithmetic import Numbers
from stochloc.golden.stream.chip import Chip, Heard
from stochloc.golden.stream.parameters import BANDS
from stochloc.golden.stream.search import search

from ..pins import Pins, cycle_now

#: Each word, with where it belongs and what it is.
_Expected: TypeAlias = Iterator[tuple[int, str, str]]


class Probe:
    """Collects each word with its clock cycle, until `check` holds it against the model."""

    def __init__(self, dut: Any) -> None:
        self.words: deque[tuple[int, int]] = deque()
        self._dut = dut
        self._task = cocotb.start_soon(self._collect())

    def stop(self) -> None:
        self._task.cancel()

    def check(self, chip: Chip, heard: Heard, talkers: int | None) -> None:
        """Take one block's words, and raise `CheckFailed` at the first that is not the model's."""
        for expected, place, what in chain(_evidences(chip, heard), _scores(chip, heard, talkers)):
            word, cycle = self.words.popleft() if self.words else ("missing", cycle_now())
            if word != expected:
                raise CheckFailed(
                    f"mismatch {place}, cycle {cycle}: "
                    f"{what} is {word} in the RTL, {expected} in the model"
                )

    async def _collect(self) -> None:
        dut = self._dut
        pins, rise, middle = Pins(dut), RisingEdge(dut.probe_valid), FallingEdge(dut.clk)
        while True:
            await rise
            await middle
            if pins["probe_valid"]:  # a netlist can glitch
                self.words.append((pins["probe"], cycle_now()))


def _evidences(chip: Chip, heard: Heard) -> _Expected:
    """Both bands as one word, the low one lowest. A delay is placed at the line nearest to it."""
    if heard.evidence is None:
        return
    machine = chip.machine
    bands = heard.evidence.reshape(-1, machine.delays, machine.frames, BANDS)
    words = np.moveaxis(bands @ (1 << machine.evidence_bits * np.arange(BANDS)), -1, 0)
    lines = np.abs(chip.table.delays[..., None] - np.arange(machine.delays)).argmin(axis=1)
    for (frame, pair, delay), word in np.ndenumerate(words):
        what = f"close pair {pair}'s evidence for delay {delay}"
        yield int(word), f"in frame {frame}, line {lines[pair, delay]}", what


def _scores(chip: Chip, heard: Heard, talkers: int | None) -> _Expected:
    """Those of all lines, each time that the search asks for them."""
    fuse, scans, last = chip.fusion(heard), [], chip.machine.frames - 1

    def noted(others: tuple[int, ...], lively: bool) -> Numbers:
        scans.append(fuse(others, lively))
        return scans[-1]

    if not heard.steady:
        search(chip.machine, noted, talkers)
    for scan, scores in enumerate(scans):
        for line, score in enumerate(scores.tolist()):
            yield score, f"after frame {last}, line {line}", f"its score in scan {scan}"
