"""Bit-sliced arithmetic: many small numbers held as planes, where plane k is bit k of them all.

Word-wide gates on planes are the same hardware as a circuit for each number, but a generator or
a simulator handles a thousand lanes in one step.
"""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out


def planes(bits: int, lanes: int) -> data.ArrayLayout:
    """`lanes` numbers of `bits` bits, the least significant plane first."""
    return data.ArrayLayout(lanes, bits)


def nonzero(number: Value) -> Value:
    """`number`, but 1 in place of 0: as a threshold, it keeps level 0 from ever firing."""
    return Cat(number[0] | ~number[1:].any(), number[1:])


class Comparators(wiring.Component):
    """`fires` is 1 in each lane whose level is at least `threshold`. Combinational."""

    def __init__(self, *, bits: int, lanes: int) -> None:
        super().__init__(
            {"levels": In(planes(bits, lanes)), "threshold": In(bits), "fires": Out(lanes)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ones = (1 << len(self.fires)) - 1
        at_least = ones
        for plane, bit in zip(self.levels, self.threshold, strict=True):
            # The carry of level + ~threshold + 1: a majority gate for each bit.
            at_least = plane & at_least | (plane | at_least) & Mux(bit, 0, ones)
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
            carry = plane & carry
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
        survivors, best = (1 << self._lanes) - 1, []
        for plane in reversed(list(self.counts)):
            ones = Signal(self._lanes)
            m.d.comb += ones.eq(survivors & plane)
            best.insert(0, ones.any())
            survivors = Mux(best[0], ones, survivors)
        lane, splits = [], []
        for bit in reversed(range(len(self.lane))):
            half = Signal(2 << bit)
            m.d.comb += half.eq(survivors)
            lower, upper = half[: 1 << bit], half[1 << bit :]
            lane.insert(0, ~lower.any())
            splits.append(~lane[0] & upper.any())
            survivors = Mux(lane[0], upper, lower)
        m.d.comb += [
            self.best.eq(Cat(best)),
            self.lane.eq(Cat(lane)),
            self.alone.eq(~Cat(splits).any()),
        ]
        return m
