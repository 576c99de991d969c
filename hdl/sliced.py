"""Bit-sliced arithmetic: many small numbers held as planes, where plane k is bit k of them all.

Word-wide gates on planes are the same hardware as a circuit for each number, but a generator or
a simulator handles a thousand lanes in one step.
"""

from __future__ import annotations

from collections import deque

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .parts import wire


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
        at_least = Mux(self.threshold[0], self.levels[0], ones)
        for plane, bit in zip(self.levels[1:], self.threshold[1:], strict=True):
            # The carry of level + ~threshold + 1: a majority gate for each bit.
            at_least = wire(m, Mux(bit, plane & at_least, plane | at_least), "at_least")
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
            carry = wire(m, plane & carry, "carry")
        with m.If(self.clear):
            m.d.sync += self.counts.eq(0)
        with m.Elif(self.enable):
            m.d.sync += self.counts.eq(Cat(sums))
        return m


class SerialAdders(wiring.Component):
    """Each lane's sum of `terms` numbers, whose digits come a cycle apart, the lowest first.

    `digits` is combinational, and `enable` keeps the carries for the next. They are zero again
    once the whole sum is out.
    """

    def __init__(self, *, terms: int, lanes: int) -> None:
        super().__init__(
            {"enable": In(1), "terms": In(data.ArrayLayout(lanes, terms)), "digits": Out(lanes)}
        )

    def elaborate(self, platform: object) -> Module:
        m, lanes = Module(), len(self.digits)
        carries = [Signal(lanes, name="carry") for _ in range((len(self.terms) - 1).bit_length())]
        sums: list[Value] = []
        addends = deque(self.terms)
        for weight in range(len(carries) + 1):
            addends += carries[weight : weight + 1]
            doubled: deque[Value] = deque()
            while len(addends) > 1:  # a tree of full adders
                a, b, c = addends.popleft(), addends.popleft(), addends.popleft() if addends else 0
                either = wire(m, a ^ b, "either")
                addends.append(wire(m, either ^ c, "sum"))
                doubled.append(wire(m, a & b | either & c, "doubled"))
            sums.append(addends.pop())
            addends = doubled
        m.d.comb += self.digits.eq(sums[0])
        with m.If(self.enable):
            m.d.sync += [carry.eq(digit) for carry, digit in zip(carries, sums[1:], strict=True)]
        return m


class Argmax(wiring.Component):
    """The highest count, a lane that holds it, and whether no other does. Combinational.

    From the top plane down, lanes with a 0 drop out if any other has a 1. The survivors are then
    halved until one is left: the one whose number XOR `key` is lowest.
    """

    def __init__(self, *, bits: int, lanes: int) -> None:
        self._lanes, lane = lanes, range(max(lanes, 2))
        super().__init__(
            {
                "counts": In(planes(bits, lanes)),
                "key": In(lane),
                "best": Out(bits),
                "lane": Out(lane),
                "alone": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        survivors = Const((1 << self._lanes) - 1)
        best: list[Value] = []
        for plane in reversed(list(self.counts)):
            ones = wire(m, survivors & plane, "ones")
            best.insert(0, wire(m, ones.any(), "any_one"))
            survivors = wire(m, Mux(best[0], ones, survivors), "survivors")
        lane: list[Value] = []
        splits = []
        for bit in reversed(range(len(self.lane))):
            lower, upper = survivors[: 1 << bit], survivors[1 << bit :]
            low, high = wire(m, lower.any(), "low"), wire(m, upper.any(), "high")
            lane.insert(0, wire(m, Mux(self.key[bit], high, ~low), "half"))
            splits.append(low & high)
            survivors = wire(m, Mux(lane[0], upper, lower), "survivors")
        m.d.comb += [
            self.best.eq(Cat(best)),
            self.lane.eq(Cat(lane)),
            self.alone.eq(~Cat(splits).any()),
        ]
        return m
