"""The random numbers of every column, and the key that settles ties."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.draws import Draws
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.sources import LFSR_WIDTH

from ..sources import Lfsr, make_sources
from .interfaces import index, numbers_layout


def draws_signature(machine: MatrixParameters) -> wiring.Signature:
    """Seen by the user of the numbers. Each control takes effect on the next edge.

    `restart` goes to a block's first frame, and `next_frame` on by one. `rewind` then goes to the
    frame's first `numbers`, and `advance` on by one.
    """
    controls = dict.fromkeys(("restart", "next_frame", "rewind", "advance"), Out(1))
    return wiring.Signature(
        {**controls, "numbers": In(numbers_layout(machine)), "key": In(index(machine.lines))}
    )


class RandomDraws(wiring.Component):
    """A seeder and the sources. Matches `golden.matrix.draws`. Logarithms need only the key."""

    def __init__(self, machine: MatrixParameters) -> None:
        self._machine = machine
        super().__init__(draws_signature(machine).flip())

    def elaborate(self, platform: object) -> Module:
        m, machine, draws = Module(), self._machine, Draws.of(self._machine)
        m.submodules.seeder = seeder = Lfsr(bits=LFSR_WIDTH, seed=draws.seeder_start)
        m.d.comb += [seeder.restart.eq(self.restart), seeder.advance.eq(self.next_frame)]
        if machine.ties == "fair":
            m.d.comb += self.key.eq(seeder.state)
        if machine.is_log:
            return m
        turns, masks = draws.rotations.tolist(), draws.masks.tolist()
        shown = min(max(turns) + draws.bits, draws.width)
        m.submodules.sources = sources = make_sources(
            draws.source, count=draws.sources, bits=draws.bits, seed=draws.seed, shown=shown
        )
        m.d.comb += [
            sources.restart.eq(self.rewind),
            sources.advance.eq(self.advance),
            sources.mixes.eq(Cat(seeder.state[bit] for bit in draws.mixes.ravel().tolist())),
        ]
        for column, number in enumerate(self.numbers):
            state = Value.cast(sources.numbers[column % draws.sources])
            m.d.comb += number.eq(state.rotate_right(turns[column])[: draws.bits] ^ masks[column])
        return m
