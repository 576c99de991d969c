"""The close pairs' evidence, multiplied by bit streams."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import BANDS
from stochloc.golden.stream.bit_streams import PROBABILITY_BITS, logarithms, probabilities
from stochloc.golden.stream.parameters import StreamParameters

from ..parts import select, step, taken, wire
from ..sources import make_sources
from .stores import close_answer


class BitStreams(wiring.Component):
    """A comparator for each pair, an AND gate and a counter, as in the paper, for each band.

    Takes `machine.cycles` cycles a frame. Matches `golden.stream.bit_streams.stream_sums`.

    | Port | Carries |
    |---|---|
    | `restart` | Starts the random sources again; high before each line |
    | `evidence` | A frame of every pair |
    | `sums` | The sum that each band's count stands for |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        sums = data.ArrayLayout(range(machine.most_close + 1), BANDS)
        super().__init__(
            {
                "restart": In(1),
                "evidence": In(stream.Signature(close_answer(machine))),
                "sums": Out(stream.Signature(sums)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, words = Module(), self._machine, self.evidence.payload
        pairs, cycle = len(machine.close_pairs), Signal(range(machine.cycles))
        m.submodules.sources = sources = make_sources(
            machine.source, count=pairs, bits=PROBABILITY_BITS, seed=machine.seed
        )
        last = wire(m, cycle == machine.cycles - 1, "last")
        m.d.comb += [
            self.sums.valid.eq(self.evidence.valid & last),
            self.evidence.ready.eq(taken(self.sums)),
            sources.restart.eq(self.restart),
            sources.advance.eq(self.evidence.valid & (~last | self.sums.ready)),
        ]
        with m.If(sources.advance):
            step(m, cycle, machine.cycles)
        for band, total in enumerate(self.sums.payload):
            levels = (select(probabilities(machine).tolist(), word[band]) for word in words)
            fires = Cat(level >= n for level, n in zip(levels, sources.numbers, strict=True))
            ones = Signal(range(machine.cycles + 1))
            counted = wire(m, ones + fires.all(), "counted")
            with m.If(sources.advance):
                m.d.sync += ones.eq(Mux(last, 0, counted))
            # The table rests at zero meanwhile, and so does the arithmetic that follows it.
            m.d.comb += total.eq(select(logarithms(machine).tolist(), Mux(last, counted, 0)))
        return m
