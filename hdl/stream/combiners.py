"""The two ways to combine the close pairs' evidence for a line in one frame."""

from __future__ import annotations

from functools import reduce
from operator import and_

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import BANDS, StreamParameters

from ..sliced import Comparators, nonzero
from ..sources import CIRCUITS
from .evidence import evidence_word
from .parts import step


class Combiner(wiring.Component):
    """Hold `enable` and the `evidences` until `done`; each band's total is valid in that cycle.

    Pulse `restart` before a line's first frame. Matches `golden.stream.lines.line_totals`.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "restart": In(1),
                "enable": In(1),
                "evidences": In(data.ArrayLayout(evidence_word(machine), len(machine.close_pairs))),
                "done": Out(1),
                "totals": Out(data.ArrayLayout(machine.frame_range.bit_length(), BANDS)),
            }
        )


class Sums(Combiner):
    """Adds logarithms. Combinational."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.done.eq(1)
        for band, total in enumerate(self.totals):
            m.d.comb += total.eq(sum(word[band] for word in self.evidences))
        return m


class BitStreams(Combiner):
    """Multiplies probabilities as the paper does: comparators, an AND gate and a counter."""

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        pairs, bits = len(machine.close_pairs), machine.evidence_bits
        m.submodules.sources = sources = CIRCUITS[machine.source](pairs, bits, machine.seed)
        m.d.comb += [sources.restart.eq(self.restart), sources.advance.eq(self.enable)]
        streams = []
        for pair, (word, number) in enumerate(zip(self.evidences, sources.numbers, strict=True)):
            m.submodules[f"comparators{pair}"] = comparators = Comparators(bits=bits, lanes=BANDS)
            m.d.comb += [
                comparators.levels.eq(Cat(level[bit] for bit in range(bits) for level in word)),
                comparators.threshold.eq(nonzero(number)),
            ]
            streams.append(comparators.fires)

        cycle, counts = Signal(range(machine.cycles)), Signal.like(self.totals)
        with m.If(self.enable):
            m.d.comb += self.done.eq(step(m, cycle, machine.cycles))
        for count, total, fires in zip(counts, self.totals, reduce(and_, streams), strict=True):
            # The total rests at zero meanwhile, and so does the arithmetic that follows it.
            m.d.comb += total.eq(Mux(self.done, count + fires, 0))
            with m.If(self.done | self.enable & fires):
                m.d.sync += count.eq(Mux(self.done, 0, count + 1))
        return m
