"""Small pieces of arithmetic and control that the stream chip's blocks share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

#: A pulse on `start` begins the work. `busy` is high from the next cycle until it is done.
TASK = wiring.Signature({"start": Out(1), "busy": In(1)})
PROBE_BITS = 32
#: Shows a block's working to the bench. Its `word` is 0 unless `valid`, so that probes can be ORed.
PROBE = wiring.Signature({"word": Out(PROBE_BITS), "valid": Out(1)})


def show(m: Module, probe: Any, valid: Value, word: Value) -> None:
    with m.If(valid):
        m.d.comb += [probe.word.eq(word), probe.valid.eq(1)]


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


def select(values: Sequence[int], index: Value) -> Value:
    """Entry `index` of a short table of constants, as logic."""
    return Value.cast(Array(map(Const, values))[index])


def saturate(m: Module, value: Value, bits: int) -> Value:
    """The signed `value`, held to a signed word of `bits`."""
    value = wire(m, value, "unsaturated")
    excess, negative = value[bits - 1 :], value[-1]
    limit = Cat((~negative).replicate(bits - 1), negative)
    return wire(m, Mux(excess.all() | ~excess.any(), value[:bits], limit).as_signed(), "saturated")


def positive_part(m: Module, value: Value) -> Value:
    """The signed `value`, or 0 if that is greater."""
    value = wire(m, value, "either_sign")
    return wire(m, Mux(value[-1], 0, value[:-1]), "positive")


def greater(first: Value, second: Value) -> Value:
    return Mux(first > second, first, second)


def add_signed(total: Value, value: Value, negate: Value) -> Value:
    """`total + value`, or `total - value` if `negate`, on one carry chain."""
    width = len(total)
    extended = (value + Const(0, signed(width)))[:width]
    return (Cat(1, total) + Cat(negate, extended ^ negate.replicate(width)))[1 : width + 1]


def times(value: Value, factor: int) -> Value:
    """`value` times a small constant, in adders, which leaves an FPGA's multipliers free."""
    terms = [value << bit for bit in range(factor.bit_length()) if abs(factor) >> bit & 1]
    total = sum(terms[1:], terms[0])
    return -total if factor < 0 else total
