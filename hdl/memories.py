"""Memories, in forms that both an FPGA's blocks and a foundry's macros offer.

Each is a module of its own. Every word is written before it matters, so none needs contents.
A read's `read_data` comes a cycle later.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Const, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .parts import register, wire

#: Marks a memory whose initial contents are to be left out of the Verilog.
SCRATCH = "scratch"
#: Marks a memory that belongs in the largest kind of RAM that an FPGA has.
BULK = "bulk"
#: Marks a memory so often accessed that, on silicon, its energy matters as much as its area.
BUSY = "busy"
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
    """A `SinglePort` for narrow words that are read in runs: it fetches a row of them at a time.

    | Port | Carries |
    |---|---|
    | `write`, `write_addr`, `write_data` | A word, in a cycle with no read |
    | `readers` | Each has a `read` at `addr`, whose `data` holds until its next, or a write |
    | `ready` | Low while two readers want a new row. All must then ask again |
    """

    def __init__(self, shape: Any, depth: int, readers: int = 1) -> None:
        self._shape, self._depth, places = shape, depth, range(max(depth, 2))
        reader = wiring.Signature({"read": Out(1), "addr": Out(places), "data": In(shape)})
        writer = {"write": In(1), "write_addr": In(places), "write_data": In(shape)}
        super().__init__({**writer, "readers": In(reader).array(readers), "ready": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, bits = Module(), (RAM_BITS // Shape.cast(self._shape).width).bit_length() - 1
        layout = data.ArrayLayout(self._shape, 1 << bits)
        m.submodules.rows = rows = SinglePort(layout, math.ceil(self._depth / 2**bits), masked=True)
        m.d.comb += [
            rows.addr.eq(self.write_addr[bits:]),
            rows.write.eq(self.write << self.write_addr[:bits]),
            rows.write_data.eq(Value.cast(self.write_data).replicate(layout.length)),
            self.ready.eq(1),
        ]
        busy: Value = Const(0)
        for reader in self.readers:
            lane, row, fetched = reader.addr[:bits], reader.addr[bits:], Signal()
            last_lane, last_row = register(bits, "last_lane"), register(len(row), "last_row")
            missing = wire(m, reader.read & ~(fetched & (row == last_row)), "missing")
            fetching = wire(m, missing & ~busy, "fetching")
            with m.If(fetching):
                m.d.comb += [rows.read.eq(1), rows.addr.eq(row)]
                m.d.sync += [last_row.eq(row), fetched.eq(1)]
            with m.Elif(missing):
                m.d.comb += self.ready.eq(0)
            with m.If(self.write):
                m.d.sync += fetched.eq(0)
            with m.If(reader.read):
                m.d.sync += last_lane.eq(lane)
            own = rows.read_data if len(self.readers) == 1 else _kept(m, rows.read_data, fetching)
            m.d.comb += reader.data.eq(own[last_lane])
            busy |= missing
        return m


def _kept(m: Module, read_data: data.View, read: Value) -> data.View:
    """What `read` last fetched, though others read the same memory."""
    fresh, copy = Signal(), register(read_data.shape(), "copy")
    m.d.sync += fresh.eq(read)
    with m.If(fresh):
        m.d.sync += copy.eq(read_data)
    return data.View(read_data.shape(), Mux(fresh, read_data, copy))
