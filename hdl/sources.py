"""The circuits of the random sources in `golden.sources`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import xor

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.sources import (
    LFSR_TAPS,
    LFSR_WIDTH,
    SOBOL_DEPTH,
    column_seeds,
    sobol_directions,
)


class Lfsr(wiring.Component):
    """A Fibonacci LFSR that leaps `bits` steps a cycle, so no two numbers share a bit.

    `number` changes on the edge after `advance`; `restart` returns it to `seed`.
    """

    def __init__(
        self, *, bits: int, seed: int, width: int = LFSR_WIDTH, taps: Sequence[int] = LFSR_TAPS
    ) -> None:
        self._taps = taps
        self._state = Signal(width, init=seed, name="state")
        super().__init__({"restart": In(1), "advance": In(1), "number": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, sequence = len(self.number), list(self._state)
        for step in range(bits):
            sequence.append(reduce(xor, (sequence[step + tap] for tap in self._taps)))
        m.d.comb += self.number.eq(self._state)
        with m.If(self.restart):
            m.d.sync += self._state.eq(self._state.init)
        with m.Elif(self.advance):
            m.d.sync += self._state.eq(Cat(sequence[bits:]))
        return m


class Sources(wiring.Component):
    """A random number for each column, with the controls of `Lfsr`. Matches `golden.sources`."""

    def __init__(self, columns: int, bits: int, seed: int) -> None:
        self._columns, self._bits, self._seed = columns, bits, seed
        super().__init__(
            {"restart": In(1), "advance": In(1), "numbers": Out(data.ArrayLayout(bits, columns))}
        )


class LfsrSources(Sources):
    """An LFSR for each column, each at its own place in a period of 2^31 − 1."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for column, seed in enumerate(column_seeds(self._seed, self._columns, LFSR_WIDTH)):
            m.submodules[f"lfsr{column}"] = lfsr = Lfsr(bits=self._bits, seed=seed)
            m.d.comb += [
                lfsr.restart.eq(self.restart),
                lfsr.advance.eq(self.advance),
                self.numbers[column].eq(lfsr.number),
            ]
        return m


class SobolSources(Sources):
    """A Sobol point in Gray-code order: a step flips the direction of the index's lowest 0."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        layout = self.numbers.shape()
        point = Signal(layout, init=column_seeds(self._seed, self._columns, self._bits))
        index = Signal(SOBOL_DEPTH)
        direction = Signal(layout)
        directions = sobol_directions(self._columns, self._bits).tolist()
        m.d.comb += direction.eq(layout.const(directions[-1]))
        for depth in reversed(range(SOBOL_DEPTH - 1)):
            with m.If(~index[depth]):
                m.d.comb += direction.eq(layout.const(directions[depth]))
        m.d.comb += self.numbers.eq(point)
        with m.If(self.restart):
            m.d.sync += [index.eq(0), point.eq(point.as_value().init)]
        with m.Elif(self.advance):
            m.d.sync += [index.eq(index + 1), point.eq(point.as_value() ^ direction.as_value())]
        return m


CIRCUITS: dict[str, Callable[[int, int, int], Sources]] = {
    "lfsr": LfsrSources,
    "sobol": SobolSources,
}
