"""The chip's working, as its `probe` port shows it: every evidence, vote and score."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import cocotb
import numpy as np
from cocotb.triggers import Event, FallingEdge, RisingEdge

from stochloc.eda.errors import CheckFailed
from stochloc.golden.arrays import Bools, Floats, Ints
from stochloc.golden.matrix.reader import WHOLE_SHARE
from stochloc.golden.search import Found
from stochloc.golden.stream.chip import Chip, Report, Working
from stochloc.hdl.stream.core import PROBE

from ..pins import Pins, cycle_now

#: Each word, with where it belongs and what it is.
_Expected: TypeAlias = Iterator[tuple[tuple[int, ...], str, str]]
#: The fields that each of the probe's flags marks as valid.
_FIELDS = {
    "is_close": ("evidence",),
    "is_wide": ("evidence",),
    "is_vote": ("line", "word"),
    "is_score": ("line", "word"),
}


class Probe:
    """Collects each word with its clock cycle, until `check` holds it against the model."""

    def __init__(self, dut: Any) -> None:
        self._words: dict[str, deque[tuple[tuple[int, ...], int]]] = {
            flag: deque() for flag in _FIELDS
        }
        self._dut, self._ticks, self._moved = dut, 0, Event()
        self._task = cocotb.start_soon(self._collect())

    @property
    def left_over(self) -> bool:
        return any(self._words.values())

    def stop(self) -> None:
        self._task.cancel()

    async def ticks(self, count: int) -> None:
        """Wait until the chip has heard `count` ticks."""
        while self._ticks < count:
            await self._news()

    async def votes(self, count: int) -> None:
        """Wait until `count` frames have voted."""
        while len(self._words["is_vote"]) < count:
            await self._news()

    async def _news(self) -> None:
        self._moved.clear()
        await self._moved.wait()

    def check(self, chip: Chip, working: Working, talkers: int | None) -> Report:
        """Take one block's words, and give the model's report if they are the model's too."""
        reading, scans = chip.reader.open(working.bank), []

        def best(others: Sequence[int]) -> Found:
            scores = np.zeros(len(chip.table))
            scores[reading.lines] = reading.scores(others)[0]
            scans.append((scores, chip.reader.bars(others, working.kept.lines) < WHOLE_SHARE))
            return reading.best(others)

        report = chip.report(working, best, talkers)
        due = (
            _close(chip, working),
            _wide(working),
            _votes(working),
            _scores(working.kept.lines, scans),
        )
        for words, expectations in zip(self._words.values(), due, strict=True):
            for expected, place, what in expectations:
                word, cycle = words.popleft() if words else ((), cycle_now())
                if word != expected:
                    ours, theirs = (" with ".join(map(str, each)) for each in (word, expected))
                    raise CheckFailed(
                        f"mismatch {place}, cycle {cycle}: "
                        f"{what} is {ours or 'missing'} in the RTL, {theirs} in the model"
                    )
        return report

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
                for flag, names in _FIELDS.items():
                    if shown[flag]:
                        self._words[flag].append((tuple(shown[n] for n in names), cycle_now()))
                if shown["ticked"] or shown["is_vote"]:
                    self._ticks += shown["ticked"]
                    self._moved.set()
                await middle


def _close(chip: Chip, working: Working) -> _Expected:
    """Of the live frames. A delay is placed at the line nearest to it."""
    machine = chip.machine
    delays = chip.table.delays(machine).close(machine.close_pairs) + machine.close_reach
    lines = np.abs(delays[..., None] - np.arange(machine.delays)).argmin(axis=1)
    for frame in np.flatnonzero(working.marks.live):
        for (pair, delay), word in np.ndenumerate(working.heard.close[..., frame]):
            what = f"close pair {pair}'s evidence for delay {delay}"
            yield (int(word),), f"in frame {frame}, line {lines[pair, delay]}", what


def _wide(working: Working) -> _Expected:
    for (segment, pair, lag), word in np.ndenumerate(working.heard.wide):
        yield (int(word),), f"in segment {segment}", f"wide pair {pair}'s evidence for lag {lag}"


def _votes(working: Working) -> _Expected:
    """A frame with no vote shows line 0 with weight 0."""
    cast, votes = working.cast, np.zeros((len(working.marks.live), 2), int)
    votes[cast.frames] = np.column_stack([cast.lines, cast.weights])
    for frame, (line, weight) in enumerate(votes.tolist()):
        yield (line, weight), f"in frame {frame}, line {line}", "the vote's line with its weight"


def _scores(voted: Ints, scans: Sequence[tuple[Floats, Bools]]) -> _Expected:
    """Each scan has every line's score, and which of the votes for `voted` are not spent."""
    for scan, (scores, unspent) in enumerate(scans):
        for line in dict.fromkeys(voted[unspent].tolist()):
            what = f"the line with its score in scan {scan}"
            yield (line, int(scores[line])), f"after the last frame, line {line}", what
