"""The whole machine: evidences in, votes and the fused map out."""

from __future__ import annotations

from amaranth.hdl import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters

from ..parts import taken
from .draws import RandomDraws
from .fusion import FusionBank
from .interfaces import counts_layout, total_layout, transfer_layout, vote_layout
from .voter import Voter

TOP = "matrix"


class Matrix(wiring.Component):
    """The stochastic machine of Frisch et al., section II-C.

                      draws
                        ▼
        evidences ─▶  grid ─▶ judge ─┬─▶ fusion ─▶ totals
                      (the voter)    └─▶ votes

    `evidences` takes a frame's transfers in order, and `votes` offers one for each frame. After a
    block's last vote, `totals` offers every line's sum. `run` and `bits` show the streams of the
    batch of lines at work, and `counts` holds its counters from then until the vote is taken.
    """

    def __init__(self, machine: MatrixParameters, **more: wiring.Member) -> None:
        self._machine, self._voter = machine, Voter(machine)
        super().__init__(
            {
                "evidences": In(stream.Signature(transfer_layout(machine))),
                "votes": Out(stream.Signature(vote_layout(machine))),
                "totals": Out(stream.Signature(total_layout(machine))),
                "counts": Out(counts_layout(machine)),
                "run": Out(1),
                "bits": Out(machine.line_lanes),
                **more,
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        m.submodules.draws = draws = RandomDraws(machine)
        m.submodules.voter = voter = self._voter
        m.submodules.fusion = fusion = FusionBank(machine)
        wiring.connect(m, voter.draws, draws)
        wiring.connect(m, wiring.flipped(self.evidences), voter.evidences)
        wiring.connect(m, voter.votes, wiring.flipped(self.votes))
        wiring.connect(m, fusion.totals, wiring.flipped(self.totals))
        m.d.comb += [
            voter.fresh.eq(fusion.fresh),
            self.counts.eq(voter.counts),
            self.run.eq(voter.steps.run),
            self.bits.eq(voter.bits),
            # A frame outlasts the bank's addition, so the bank is ready whenever a vote is valid.
            fusion.votes.valid.eq(taken(self.votes)),
            fusion.votes.payload.eq(self.votes.payload),
        ]
        return m
