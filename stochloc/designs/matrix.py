"""The `matrix` and `paper` designs, on every back end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stochloc.golden.arrays import Floats
from stochloc.golden.matrix.evidence import probabilities
from stochloc.golden.matrix.exact import exact_block
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.host import Host, Question
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.pair_host import PairHost
from stochloc.golden.matrix.paper import PaperHost
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.results import Bank, Load, Votes
from stochloc.golden.results import BlockResult
from stochloc.golden.room import Room

from . import SIMULATORS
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
        questions = self.host.questions(blocks, run.on == "exact")
        for question, bank, result in run_matrix(self.machine, questions, run):
            picks = self.host.read(bank, run.talkers)
            arrays = result.arrays if run.detail else {}
            yield replace(result, picks=picks, levels=question.levels, arrays=arrays)

    def write_rtl(self, folder: Path, blocks: Iterable[Floats]) -> None:
        from stochloc.sim.matrix.delivery import write_delivery

        write_delivery(folder, self.machine, self._loads(blocks), self.candidates)

    def hardware(self, blocks: Sequence[Floats]) -> Hardware:
        from stochloc.synth.estimate.matrix import matrix_hardware

        return matrix_hardware(self.machine, list(self._loads(blocks)))

    def _loads(self, blocks: Iterable[Floats]) -> Iterator[Load]:
        return (each.load(self.machine) for each in self.host.questions(blocks, False))


def run_matrix(
    machine: MatrixParameters, questions: Iterable[Question], run: Run
) -> Iterator[tuple[Question, Bank, BlockResult]]:
    """Each question with its fusion bank, and a result that has no picks yet."""
    if run.on != "model":
        machine.require_no_flips()
    with ExitStack() as stack:
        if run.on in SIMULATORS:
            from stochloc.sim.matrix.running import running

            files = {"keep": run.keep, "waves": run.waves}
            rtl = running(machine, run.on, count=run.blocks, watch=run.watch, **files)
            simulate = stack.enter_context(rtl)
        for question in questions:
            cycles = None
            if run.on == "exact":
                pieces = list(question.evidences) if run.detail else question.evidences
                cast = exact_block(machine, pieces, question.marks)
                held = np.exp(np.concatenate(list(pieces))) if run.detail else None
            else:
                load = question.load(machine)
                cast = run_block(machine, load)
                cycles = simulate(load, cast) if run.on in SIMULATORS else None
                held = probabilities(machine)[load.levels] if run.detail else None
            bank = tally(cast, question.marks)
            arrays = _arrays(cast, bank)
            if held is not None:
                arrays["evidences"] = machine.sharing.spread(held) if machine.sharing else held
            yield question, bank, BlockResult(picks=(), cycles=cycles, arrays=arrays)


def _arrays(votes: Votes, bank: Bank) -> dict[str, NDArray[Any]]:
    return {
        "counts": votes.counts,
        "posteriors": votes.posteriors,
        "frame_cycles": votes.cycles,
        "votes": np.where(votes.weights > 0, votes.lines, -1),
        "weights": votes.weights,
        "fused": bank.totals,
    }
