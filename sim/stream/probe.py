"""The chip's working, as its `probe` port shows it: every evidence, and the lines' scores."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import cocotb
import numpy as np
from cocotb.triggers import Event, FallingEdge, RisingEdge

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Floats
from stochloc.golden.front.front_end import Heard
from stochloc.golden.front.parameters import BANDS
from stochloc.golden.search import Found
from stochloc.golden.stream.chip import Chip, Report
from stochloc.hdl.stream.core import PROBE

from ..pins import Pins, cycle_now

#: Each word, with where it belongs and what it is.
_Expected: TypeAlias = Iterator[tuple[int, str, str]]
#: The field that each of the probe's flags marks as valid.
_FIELDS = {"is_close": "word", "is_wide": "wide", "is_score": "word"}


class Probe:
    """Collects each word with its clock cycle, until `check` holds it against the model."""

    def __init__(self, dut: Any) -> None:
        self._words: dict[str, deque[tuple[int, int]]] = {flag: deque() for flag in _FIELDS}
        self._lines: deque[int] = deque()
        self._dut, self._ticks, self._ticked = dut, 0, Event()
        self._task = cocotb.start_soon(self._collect())

    @property
    def left_over(self) -> bool:
        return any(self._words.values())

    def stop(self) -> None:
        self._task.cancel()

    async def ticks(self, count: int) -> None:
        """Wait until the chip has heard `count` ticks."""
        while self._ticks < count:
            self._ticked.clear()
            await self._ticked.wait()

    def check(self, chip: Chip, heard: Heard, talkers: int | None) -> Report:
        """Take one block's words, and give the model's report if they are the model's too."""
        support, scans = chip.support(heard), []

        def best(others: Sequence[int]) -> Found:
            scans.append(support.scores(others))
            return support.best(others)

        report = chip.report(heard, best, talkers)
        for words, due in zip(
            self._words.values(),
            (_close(chip, heard), _wide(heard), self._scores(scans)),
            strict=True,
        ):
            for expected, place, what in due:
                word, cycle = words.popleft() if words else ("missing", cycle_now())
                if word != expected:
                    raise CheckFailed(
                        f"mismatch {place}, cycle {cycle}: "
                        f"{what} is {word} in the RTL, {expected} in the model"
                    )
        return report

    def _scores(self, scans: Sequence[Floats]) -> _Expected:
        """A later scan may pass over a line that could not lead even alone, but not the last."""
        for scan, scores in enumerate(scans):
            due = (scans[0] >= np.maximum.accumulate(scores)) | (scan == 0)
            due[-1] = True
            for line, score in enumerate(scores.astype(int).tolist()):
                if self._lines and self._lines[0] == line:
                    self._lines.popleft()
                    yield score, f"after the last frame, line {line}", f"its score in scan {scan}"
                elif due[line]:
                    raise CheckFailed(f"line {line} is not scored in its turn in scan {scan}")

    async def _collect(self) -> None:
        dut = self._dut
        pins, rise, middle = Pins(dut), RisingEdge(dut.probe_valid), FallingEdge(dut.clk)
        fields = {name: (field.offset, (1 << field.width) - 1) for name, field in PROBE}
        while True:
            await rise
            await middle
            while pins["probe_valid"]:  # a netlist can glitch, and words can follow each other
                bits = pins["probe"]
                shown = {name: bits >> offset & mask for name, (offset, mask) in fields.items()}
                for flag, field in _FIELDS.items():
                    if shown[flag]:
                        self._words[flag].append((shown[field], cycle_now()))
                if shown["is_score"]:
                    self._lines.append(shown["line"])
                if shown["ticked"]:
                    self._ticks += 1
                    self._ticked.set()
                await middle


def _close(chip: Chip, heard: Heard) -> _Expected:
    """Both bands as one word, the low one lowest. A delay is placed at the line nearest to it."""
    machine = chip.machine
    bands = heard.close.reshape(-1, machine.delays, machine.frames, BANDS)
    words = np.moveaxis(bands @ (1 << machine.evidence_bits * np.arange(BANDS)), -1, 0)
    delays = chip.table.delays(machine).close(machine.close_pairs) + machine.close_reach
    lines = np.abs(delays[..., None] - np.arange(machine.delays)).argmin(axis=1)
    for (frame, pair, delay), word in np.ndenumerate(words):
        what = f"close pair {pair}'s evidence for delay {delay}"
        yield int(word), f"in frame {frame}, line {lines[pair, delay]}", what


def _wide(heard: Heard) -> _Expected:
    for (segment, pair, lag), word in np.ndenumerate(heard.wide):
        yield int(word), f"in segment {segment}", f"wide pair {pair}'s evidence for lag {lag}"
