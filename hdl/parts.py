"""Small pieces of arithmetic and control that blocks share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Array, Cat, ClockDomain, ClockSignal, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from .verilog import CLOCK


def taken(port: Any) -> Value:
    """Whether a stream moves a word in this cycle."""
    return port.valid & port.ready


def register(shape: Any, name: str) -> Any:
    """A register that is always written before it is read, so that it needs no reset."""
    return Signal(shape, name=name, reset_less=True)


def wire(m: Module, value: Value, name: str) -> Signal:
    """`value` as a signal, so that it is built once however often it is used."""
    signal = Signal(value.shape(), name=name)
    m.d.comb += signal.eq(value)
    return signal


def step(m: Module, counter: Signal, length: int) -> Value:
    """Count on, round a loop of `length`. Gives whether this step wraps to zero."""
    last = counter == length - 1
    m.d.sync += counter.eq(Mux(last, 0, counter + 1))
    return last


def count(m: Module, *loops: tuple[Signal, int]) -> Value:
    """`step` for nested loops, each a counter and its length, the innermost first."""
    carry: Value = Const(1)
    for counter, length in loops:
        with m.If(carry):
            last = step(m, counter, length)
        carry = carry & last
    return carry


def shift_in(chain: Any, value: Value | int) -> list[Any]:
    """Statements that move each register of `chain` down a place, with `value` entering last.

    State that is used in strict rotation needs no multiplexer if it is kept so.
    """
    return [each.eq(after) for each, after in zip(chain, [*chain, value][1:], strict=True)]


def select(values: Sequence[int], index: Value) -> Value:
    """Entry `index` of a short table of constants, as logic."""
    return Value.cast(Array(map(Const, values))[index])


def lowest(m: Module, bits: Value) -> Signal:
    """The place of the lowest of `bits` that is 1, or 0 if none is."""
    place = Signal(range(len(bits)), name="lowest")
    for each in reversed(range(len(bits))):
        with m.If(bits[each]):
            m.d.comb += place.eq(each)
    return place


def saturate(m: Module, value: Value, bits: int) -> Value:
    """The signed `value`, held to a signed word of `bits`."""
    value = wire(m, value, "unsaturated")
    excess, negative = value[bits - 1 :], value[-1]
    limit = Cat((~negative).replicate(bits - 1), negative)
    return wire(m, Mux(excess.all() | ~excess.any(), value[:bits], limit).as_signed(), "saturated")


def sign_and_size(bits: int) -> data.StructLayout:
    """A number whose `size` has `bits`. In two's complement, each change of sign stirs them all."""
    return data.StructLayout({"size": bits, "negative": 1})


def plus_product(m: Module, total: Value, first: data.View, second: data.View) -> Value:
    """The signed `total` plus the product of two numbers in `sign_and_size`, in one carry chain."""
    size, negative = wire(m, first.size * second.size, "product"), first.negative ^ second.negative
    term = Cat(negative, size ^ negative.replicate(len(size)), negative).as_signed()
    return Cat(1, total).as_signed() + term >> 1


def positive_part(m: Module, value: Value) -> Value:
    """The signed `value`, or 0 if that is greater."""
    value = wire(m, value, "either_sign")
    return wire(m, Mux(value[-1], 0, value[:-1]), "positive")


def greater(first: Value, second: Value) -> Value:
    return Mux(first > second, first, second)


def same_clock(m: Module, name: str) -> ClockDomain:
    """A local domain with a reset of its own. Its modules still call their clock `clk`."""
    domain = ClockDomain(name, local=True)
    domain.clk.name = CLOCK
    m.domains += domain
    m.d.comb += domain.clk.eq(ClockSignal())
    return domain
