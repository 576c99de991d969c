"""Memories, in forms that both an FPGA's blocks and a foundry's macros offer.

Each is a module of its own. Every word is written before it matters, so none needs contents.
A read's `read_data` comes a cycle later.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Module, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .parts import register

#: Marks a memory whose initial contents are to be left out of the Verilog.
SCRATCH = "scratch"
#: Marks a memory that belongs in the largest kind of RAM that an FPGA has.
BULK = "bulk"
#: Marks a memory that reads and writes at one address, and never does both in a cycle.
SINGLE_PORT = "single_port"
#: Marks a register that, like a memory's contents, has its value from power-up and outlasts resets.
#: On silicon it starts unknown, and the chip's reset clears every register that lacks the mark.
PRESET = "preset"
#: The width of an FPGA's RAMs. A macro of this width is also among the cheapest, by the bit.
RAM_BITS = 16


def _ports(shape: Any, depth: int, *addresses: str, lanes: int = 1) -> dict[str, Any]:
    controls = {"read": In(1), "write": In(lanes), "write_data": In(shape), "read_data": Out(shape)}
    return {**dict.fromkeys(addresses, In(range(max(depth, 2)))), **controls}


def _memory(shape: Any, depth: int, init: Sequence[Any] = (), **marks: int) -> Memory:
    marks |= {"no_rw_check": 1} | ({} if init else {SCRATCH: 1})
    return Memory(shape=shape, depth=max(depth, 2), init=init, attrs=marks)


class TwoPort(wiring.Component):
    """Reads one word and writes another in a cycle. `read_data` holds until the next read.

    It is cut into memories as wide as the FPGA's RAMs, so that a few bits over can go in logic.
    On silicon each is small enough for flip-flops, which cost a seventh of a macro's energy.
    """

    def __init__(self, shape: Any, depth: int) -> None:
        self._depth = depth
        super().__init__(_ports(shape, depth, "read_addr", "write_addr"))

    def elaborate(self, platform: object) -> Module:
        m, new, old = Module(), Value.cast(self.write_data), Value.cast(self.read_data)
        for first in range(0, len(new), RAM_BITS):
            bits = slice(first, first + RAM_BITS)
            m.submodules[f"from_bit{first}"] = words = _memory(len(new[bits]), self._depth)
            writer, reader = words.write_port(), words.read_port()
            m.d.comb += [writer.en.eq(self.write), writer.addr.eq(self.write_addr)]
            m.d.comb += [reader.en.eq(self.read), reader.addr.eq(self.read_addr)]
            m.d.comb += [writer.data.eq(new[bits]), old[bits].eq(reader.data)]
        return m


class SinglePort(wiring.Component):
    """Reads or writes in a cycle, at half the area. `read_data` holds until the next of either.

    With `masked`, `shape` is an array, and `write` has a bit for each of its elements.
    """

    def __init__(
        self, shape: Any, depth: int, init: Sequence[Any] = (), masked: bool = False, **marks: int
    ) -> None:
        marks[SINGLE_PORT] = 1
        self._words, self._masked = _memory(shape, depth, init, **marks), masked
        super().__init__(_ports(shape, depth, "addr", lanes=shape.length if masked else 1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.words = words = self._words
        writer, reader = words.write_port(granularity=self._masked or None), words.read_port()
        m.d.comb += [writer.en.eq(self.write), writer.addr.eq(self.addr)]
        m.d.comb += [reader.en.eq(self.read & ~self.write.any()), reader.addr.eq(self.addr)]
        m.d.comb += [writer.data.eq(self.write_data), self.read_data.eq(reader.data)]
        return m


class Folded(wiring.Component):
    """A `SinglePort` for narrow words that are read in runs: it fetches a row of them at a time."""

    def __init__(self, shape: Any, depth: int) -> None:
        self._shape, self._depth = shape, depth
        super().__init__(_ports(shape, depth, "addr"))

    def elaborate(self, platform: object) -> Module:
        m, bits = Module(), (RAM_BITS // Shape.cast(self._shape).width).bit_length() - 1
        layout = data.ArrayLayout(self._shape, 1 << bits)
        m.submodules.rows = rows = SinglePort(layout, math.ceil(self._depth / 2**bits), masked=True)
        lane, row = self.addr[:bits], self.addr[bits:]
        last_lane, last_row = register(bits, "last_lane"), register(len(row), "last_row")
        fetched = Signal()
        m.d.comb += [
            rows.addr.eq(row),
            rows.read.eq(self.read & ~(fetched & (row == last_row))),
            rows.write.eq(self.write << lane),
            rows.write_data.eq(Value.cast(self.write_data).replicate(layout.length)),
            self.read_data.eq(rows.read_data[last_lane]),
        ]
        with m.If(self.read):
            m.d.sync += last_lane.eq(lane)
        with m.If(rows.read | self.write):
            m.d.sync += [last_row.eq(row), fetched.eq(~self.write)]
        return m
