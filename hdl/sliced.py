"""Bit-sliced arithmetic: many small numbers held as planes, where plane k is bit k of them all.

Word-wide gates on planes are the same hardware as a circuit for each number, but a generator or
a simulator handles a thousand lanes in one step.
"""

from __future__ import annotations

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out


def planes(bits: int, lanes: int) -> data.ArrayLayout:
    """`lanes` numbers of `bits` bits, the least significant plane first."""
    return data.ArrayLayout(lanes, bits)


def nonzero(number: Value) -> Value:
    """`number`, but 1 in place of 0: as a threshold, it keeps level 0 from ever firing."""
    return Cat(number[0] | ~number[1:].any(), number[1:])


def _wire(m: Module, value: Value) -> Signal:
    """`value` as a signal. Amaranth copies an expression wherever it is used, and chains grow."""
    wire = Signal(len(value))
    m.d.comb += wire.eq(value)
    return wire


class Comparators(wiring.Component):
    """`fires` is 1 in each lane whose level is at least `threshold`. Combinational."""

    def __init__(self, *, bits: int, lanes: int) -> None:
        super().__init__(
            {"levels": In(planes(bits, lanes)), "threshold": In(bits), "fires": Out(lanes)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ones = (1 << len(self.fires)) - 1
        at_least = Mux(self.threshold[0], self.levels[0], ones)
        for plane, bit in zip(self.levels[1:], self.threshold[1:], strict=True):
            # The carry of level + ~threshold + 1: a majority gate for each bit.
            at_least = _wire(m, Mux(bit, plane & at_least, plane | at_least))
        m.d.comb += self.fires.eq(at_least)
        return m


class Counters(wiring.Component):
    """While `enable` is high, add each lane of `increments` to its count, on the next edge."""

    def __init__(self, *, bits: int, lanes: int) -> None:
        super().__init__(
            {
                "clear": In(1),
                "enable": In(1),
                "increments": In(lanes),
                "counts": Out(planes(bits, lanes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        carry, sums = self.increments, []
        for plane in self.counts:
            sums.append(plane ^ carry)
            carry = _wire(m, plane & carry)
        with m.If(self.clear):
            m.d.sync += self.counts.eq(0)
        with m.Elif(self.enable):
            m.d.sync += self.counts.eq(Cat(sums))
        return m


class Argmax(wiring.Component):
    """The highest count, the lowest lane that holds it, and whether no other does. Combinational.

    From the top plane down, lanes with a 0 drop out if any other has a 1. The survivors are then
    halved, the lower half first, until one is left.
    """

    def __init__(self, *, bits: int, lanes: int) -> None:
        self._lanes = lanes
        super().__init__(
            {
                "counts": In(planes(bits, lanes)),
                "best": Out(bits),
                "lane": Out(range(max(lanes, 2))),
                "alone": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        survivors = Const((1 << self._lanes) - 1)
        best: list[Value] = []
        for plane in reversed(list(self.counts)):
            ones = _wire(m, survivors & plane)
            best.insert(0, _wire(m, ones.any()))
            survivors = _wire(m, Mux(best[0], ones, survivors))
        lane: list[Value] = []
        splits = []
        for bit in reversed(range(len(self.lane))):
            lower, upper = survivors[: 1 << bit], survivors[1 << bit :]
            lane.insert(0, _wire(m, ~lower.any()))
            splits.append(~lane[0] & upper.any() if len(upper) else 0)
            survivors = _wire(m, Mux(lane[0], upper, lower))
        m.d.comb += [
            self.best.eq(Cat(best)),
            self.lane.eq(Cat(lane)),
            self.alone.eq(~Cat(splits).any()),
        ]
        return m
