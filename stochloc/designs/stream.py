"""The `stream` and `stream-stochastic` designs, on every back end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.front.front_end import digitised
from stochloc.golden.front.lines import candidates
from stochloc.golden.front.parameters import BANDS
from stochloc.golden.results import BlockResult
from stochloc.golden.room import Room
from stochloc.golden.stream.chip import Chip, Report, Working
from stochloc.golden.stream.geometry import make_table, parameters_for
from stochloc.golden.stream.packets import block_result
from stochloc.golden.stream.parameters import STOCHASTIC, StreamParameters
from stochloc.golden.stream.products import gains

from . import SIMULATORS
from .base import Design, Run

if TYPE_CHECKING:
    from stochloc.sim.stream.wrappers import Wrapper
    from stochloc.synth.estimate.hardware import Hardware


class StreamDesign(Design):
    """Samples in, lines and scores out: the chip does it all."""

    def __init__(self, name: str, room: Room, settings: Mapping[str, object]) -> None:
        super().__init__(name, room, settings)
        preset = STOCHASTIC if name == "stream-stochastic" else {}
        self.machine = parameters_for(room, {**preset, **settings})
        self.table = make_table(room, self.machine)
        self._candidates = candidates(room)

    @property
    def sample_rate(self) -> float:
        return self.machine.sample_rate

    @property
    def block_samples(self) -> int:
        return self.machine.block_samples

    @property
    def candidates(self) -> Floats:
        return self._candidates

    @property
    def pairs(self) -> Sequence[tuple[int, int]]:
        return self.machine.pairs

    def locate(self, blocks: Iterable[Floats], run: Run) -> Iterator[BlockResult]:
        most = max(self.machine.max_talkers, run.talkers or 0)
        machine = replace(self.machine, max_talkers=most)
        chip = Chip(machine, self.table, exact=(exact := run.on == "exact"))
        for samples, checked, cycles in self._checked(machine, digitised(blocks, exact), run):
            working = chip.work(samples)
            report = checked or chip.report(
                working, chip.reader.open(working.bank).best, run.talkers
            )
            result = block_result(report, machine.half_score, self.table.places)
            if cycles or run.detail:
                arrays = _arrays(chip, working) if run.detail else {}
                result = replace(result, cycles=cycles, arrays=arrays)
            yield result

    def write_rtl(
        self, folder: Path, blocks: Iterable[Floats], wrapper: Wrapper | None = None
    ) -> None:
        from stochloc.sim.stream.delivery import write_delivery

        write_delivery(folder, self.room, self.machine, self.table, self.samples(blocks), wrapper)

    def hardware(self, blocks: Sequence[Floats]) -> Hardware:
        from stochloc.synth.estimate.stream import stream_hardware

        return stream_hardware(self.machine, self.table, self.samples(blocks))

    def samples(self, blocks: Iterable[Floats]) -> list[Ints]:
        """`blocks` as the chip takes them."""
        return [block.astype(np.int32) for block in digitised(blocks)]

    def _checked(
        self, machine: StreamParameters, blocks: Iterable[Floats], run: Run
    ) -> Iterator[tuple[Floats, Report | None, int | None]]:
        """Each block, with the RTL's report and cycles on a run that has them."""
        if run.on not in SIMULATORS:
            return ((samples, None, None) for samples in blocks)
        from stochloc.sim.stream.running import run_rtl

        files = {"keep": run.keep, "waves": run.waves}
        machine = replace(machine, probe=True)
        return run_rtl(machine, self.table, blocks, run.on, run.talkers, count=run.blocks, **files)


def _arrays(chip: Chip, working: Working) -> dict[str, NDArray[Any]]:
    """The working of one block, with the lines in the order of the design's candidates."""
    heard, kept, places = working.heard, working.kept, chip.table.places
    lines = np.argsort(places)
    votes, weights = np.full(len(working.marks.live), -1), np.zeros(len(working.marks.live))
    votes[kept.frames], weights[kept.frames] = places[kept.lines], kept.weights
    chances = np.exp(-chip.machine.slope * chip.voter.shortfalls(heard) @ gains(chip.machine))
    return {
        "fused": working.bank.totals[lines],
        "counts": chip.voter.counts(heard)[:, lines],
        "posteriors": chances[:, lines] / chances.sum(axis=1, keepdims=True),
        "votes": votes,
        "weights": weights,
        "evidences": heard.close,
        "coincidences": heard.wide,
        "noise": heard.levels.quiet.reshape(-1, BANDS),
    }
