"""The circuits of the random sources in `golden.sources`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import xor

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.sources import (
    LFSR_TAPS,
    LFSR_WIDTH,
    SOBOL_DEPTH,
    SOURCES,
    seeds,
    sobol_directions,
)


class Lfsr(wiring.Component):
    """A Fibonacci LFSR that leaps `bits` steps a cycle, so no two numbers share a bit.

    `state` changes on the edge after `advance`. `restart` sets it to `seed` XOR `mix`.
    """

    def __init__(
        self, *, bits: int, seed: int, width: int = LFSR_WIDTH, taps: Sequence[int] = LFSR_TAPS
    ) -> None:
        self._bits, self._taps = bits, taps
        controls = {"restart": In(1), "advance": In(1), "mix": In(width)}
        super().__init__({**controls, "state": Out(width, init=seed)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, sequence = self._bits, list(self.state)
        for step in range(bits):
            sequence.append(reduce(xor, (sequence[step + tap] for tap in self._taps)))
        with m.If(self.restart):
            m.d.sync += self.state.eq(self.mix ^ self.state.init)
        with m.Elif(self.advance):
            m.d.sync += self.state.eq(Cat(sequence[bits:]))
        return m


class Sources(wiring.Component):
    """`count` sources of one kind, with the controls of `Lfsr`. Matches `golden.sources`.

    A state has `width` bits, of which `numbers` shows the low `shown`.
    """

    def __init__(self, count: int, bits: int, seed: int, width: int, shown: int) -> None:
        self._bits, self._seeds = bits, seeds(seed, count, width)
        mixes, numbers = (data.ArrayLayout(each, count) for each in (width, shown))
        super().__init__(
            {"restart": In(1), "advance": In(1), "mixes": In(mixes), "numbers": Out(numbers)}
        )


class LfsrSources(Sources):
    """LFSRs, each at its own place in a period of 2^31 − 1."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for index, seed in enumerate(self._seeds):
            m.submodules[f"lfsr{index}"] = lfsr = Lfsr(bits=self._bits, seed=seed)
            m.d.comb += [
                lfsr.restart.eq(self.restart),
                lfsr.advance.eq(self.advance),
                lfsr.mix.eq(self.mixes[index]),
                self.numbers[index].eq(lfsr.state),
            ]
        return m


class SobolSources(Sources):
    """A Sobol point in Gray-code order: a step flips the direction of the index's lowest 0."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        layout = self.mixes.shape()
        point = Signal(layout, init=self._seeds)
        index = Signal(SOBOL_DEPTH)
        direction = Signal(layout)
        directions = sobol_directions(len(self._seeds), self._bits).tolist()
        m.d.comb += direction.eq(layout.const(directions[-1]))
        for depth in reversed(range(SOBOL_DEPTH - 1)):
            with m.If(~index[depth]):
                m.d.comb += direction.eq(layout.const(directions[depth]))
        m.d.comb += self.numbers.eq(point)
        with m.If(self.restart):
            m.d.sync += [index.eq(0), point.eq(self.mixes.as_value() ^ point.as_value().init)]
        with m.Elif(self.advance):
            m.d.sync += [index.eq(index + 1), point.eq(point.as_value() ^ direction.as_value())]
        return m


CIRCUITS: dict[str, type[Sources]] = {"lfsr": LfsrSources, "sobol": SobolSources}


def make_sources(source: str, *, count: int, bits: int, seed: int, shown: int = 0) -> Sources:
    """By default they show `bits` bits: just those that are new in each cycle."""
    return CIRCUITS[source](count, bits, seed, SOURCES[source].width(bits), shown or bits)
