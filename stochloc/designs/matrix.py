"""The `matrix` and `paper` designs, on every back end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.matrix.evidence import probabilities, quantise
from stochloc.golden.matrix.exact import exact_frame
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.host import Host
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.pair_host import PairHost
from stochloc.golden.matrix.paper import PaperHost
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.results import Frame
from stochloc.golden.results import BlockResult
from stochloc.golden.room import Room

from .base import Design, Run

if TYPE_CHECKING:
    from stochloc.synth.estimate.hardware import Hardware


class MatrixDesign(Design):
    """The host computes the evidences; the chip multiplies them, votes and fuses."""

    def __init__(self, name: str, room: Room, settings: Mapping[str, object]) -> None:
        super().__init__(name, room, settings)
        self.host: Host = (PaperHost if name == "paper" else PairHost)(room, settings)
        self.machine, self.gauges_echo = self.host.machine, name != "paper"

    @property
    def sample_rate(self) -> float:
        return self.machine.sample_rate

    @property
    def block_samples(self) -> int:
        return self.host.block_samples

    @property
    def candidates(self) -> Floats:
        return self.host.candidates

    @property
    def pairs(self) -> Sequence[tuple[int, int]]:
        return self.host.pairs

    def locate(self, blocks: Iterable[Floats], run: Run) -> Iterator[BlockResult]:
        asked, questions = tee(self.host.questions(blocks, run.on == "exact"))
        results = run_matrix(self.machine, (each.frames for each in asked), run)
        for result, question in zip(results, questions, strict=True):
            yield BlockResult(
                picks=question.read(result.arrays, run.talkers),
                levels=question.levels,
                cycles=result.cycles,
                arrays=result.arrays if run.detail else {},
            )

    def write_rtl(self, folder: Path, blocks: Iterable[Floats]) -> None:
        from stochloc.sim.matrix.delivery import write_delivery

        write_delivery(folder, self.machine, self._levels(blocks), self.candidates)

    def hardware(self, blocks: Sequence[Floats]) -> Hardware:
        from stochloc.synth.estimate.matrix import matrix_hardware

        return matrix_hardware(self.machine, list(self._levels(blocks)))

    def _levels(self, blocks: Iterable[Floats]) -> Iterator[list[Ints]]:
        return (_levels(self.machine, each.frames) for each in self.host.questions(blocks, False))


def run_matrix(
    machine: MatrixParameters, blocks: Iterable[Iterable[Floats]], run: Run
) -> Iterator[BlockResult]:
    """Run blocks of log evidences, each frame of shape (lines, columns). Picks are left empty."""
    if run.on == "exact":
        for block in blocks:
            logs = list(block) if run.detail else block
            frames = [exact_frame(machine, frame) for frame in logs]
            detail = {"evidences": np.exp(np.array(logs))} if run.detail else {}
            yield BlockResult(picks=(), arrays=_arrays(machine, frames) | detail)
        return
    for levels, frames, cycles in _run_chip(machine, (_levels(machine, b) for b in blocks), run):
        arrays = _arrays(machine, frames)
        if run.detail:
            arrays["evidences"] = probabilities(np.array(levels), machine.evidence_bits)
        yield BlockResult(picks=(), cycles=cycles, arrays=arrays)


def _run_chip(
    machine: MatrixParameters, blocks: Iterable[list[Ints]], run: Run
) -> Iterator[tuple[Sequence[Ints], list[Frame], int | None]]:
    if run.on == "model":
        return ((levels, run_block(machine, levels), None) for levels in blocks)
    from stochloc.sim.matrix.running import run_rtl

    return run_rtl(machine, blocks, run.on, count=run.blocks, keep=run.keep, waves=run.waves)


def _levels(machine: MatrixParameters, log_evidences: Iterable[Floats]) -> list[Ints]:
    return [quantise(np.exp(frame), machine.evidence_bits) for frame in log_evidences]


def _arrays(machine: MatrixParameters, frames: Sequence[Frame]) -> dict[str, NDArray[Any]]:
    return {
        "counts": np.array([frame.counts for frame in frames]),
        "posteriors": np.array([frame.posterior for frame in frames]),
        "frame_cycles": np.array([frame.cycles for frame in frames]),
        "votes": np.array([frame.line if frame.weight else -1 for frame in frames]),
        "weights": np.array([frame.weight for frame in frames]),
        "fused": tally(machine, frames),
    }
