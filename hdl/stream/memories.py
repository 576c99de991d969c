"""Memories, in the forms that both an FPGA's blocks and a foundry's macros offer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Shape, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

#: Smaller than this, a memory would be built of flip-flops, whose clock pins cost far more.
SMALLEST_BITS = 1024
#: Marks a memory whose words are all written before they matter, so that it needs no contents.
SCRATCH = "scratch"
_HUGE_BITS = 1 << 13


def memory(shape: Any, depth: int, init: Sequence[Any] = (), **attributes: Any) -> Memory:
    """A memory in which no word is read in the cycle that writes it."""
    depth = max(depth, -(-SMALLEST_BITS // Shape.cast(shape).width))
    attributes |= {"no_rw_check": 1} | ({} if init else {SCRATCH: 1})
    return Memory(shape=shape, depth=depth, init=init, attrs=attributes)


def lookup(address: Any, shape: Any) -> wiring.Signature:
    """A read port, seen by the reader: `data` comes one cycle after `en`, and then holds."""
    return wiring.Signature({"en": Out(1), "addr": Out(address), "data": In(shape)})


class SinglePort(wiring.Component):
    """A memory that reads or writes in a cycle, as the iCE40's SPRAM does.

    `read_data` comes one cycle after `read`, and holds until the next access.
    """

    def __init__(self, shape: Any, depth: int) -> None:
        huge = Shape.cast(shape).width * depth >= _HUGE_BITS
        self._memory = memory(shape, depth, **({"ram_style": "huge"} if huge else {}))
        ports = {"addr": In(range(depth)), "read": In(1), "write": In(1)}
        super().__init__({**ports, "write_data": In(shape), "read_data": Out(shape)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.words = self._memory
        writer, reader = self._memory.write_port(), self._memory.read_port()
        m.d.comb += [
            writer.addr.eq(self.addr),
            writer.en.eq(self.write),
            writer.data.eq(self.write_data),
            reader.addr.eq(self.addr),
            reader.en.eq(self.read & ~self.write),
            self.read_data.eq(reader.data),
        ]
        return m


def frame_samples(shape: Any, channels: int, frame: int) -> wiring.Signature:
    """Sample `index` of the present frame of `channel`, in each cycle that `valid` is high."""
    members = {"channel": range(channels), "index": range(frame), "data": shape, "valid": 1}
    return wiring.Signature({name: Out(each) for name, each in members.items()})


class Ring(wiring.Component):
    """A frame of each channel, and the `history` samples before it. Matches `arithmetic.History`.

    A tap's `offset` counts from the oldest of those. `advance` moves on by a frame. After a reset
    the ring is `clearing` for a cycle a word.
    """

    def __init__(self, shape: Any, *, channels: int, frame: int, history: int, taps: int) -> None:
        self._shape, self._channels, self._frame, self._history = shape, channels, frame, history
        place = {"channel": Out(range(channels)), "offset": Out(range(history + frame))}
        tap = wiring.Signature({"en": Out(1), **place, "data": In(shape)})
        #: The ports that a block built round a ring offers as its own.
        self.upstream = {
            "samples": In(frame_samples(shape, channels, frame)),
            "advance": In(1),
            "clearing": Out(1, init=1),
        }
        super().__init__({**self.upstream, "taps": In(tap).array(taps)})

    def attach(self, m: Module, owner: wiring.Component) -> None:
        """Make this ring a part of `owner`, behind its `upstream` ports."""
        m.submodules.ring = self
        wiring.connect(m, wiring.flipped(owner.samples), self.samples)
        m.d.comb += [self.advance.eq(owner.advance), owner.clearing.eq(self.clearing)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits = ceil_log2(self._history + self._frame)
        m.submodules.words = words = memory(self._shape, self._channels << bits)
        oldest, sweep = Signal(bits), Signal(range(self._channels))

        with m.If(self.clearing):
            m.d.sync += Cat(oldest, sweep).eq(Cat(oldest, sweep) + 1)
            with m.If(oldest.all() & (sweep == self._channels - 1)):
                m.d.sync += self.clearing.eq(0)
        with m.Elif(self.advance):
            m.d.sync += oldest.eq(oldest + self._frame)

        writer, samples = words.write_port(), self.samples
        channel = Mux(self.clearing, sweep, samples.channel)
        m.d.comb += [
            writer.addr.eq(Cat((oldest + self._history + samples.index)[:bits], channel)),
            writer.en.eq(self.clearing | samples.valid),
        ]
        with m.If(samples.valid):
            m.d.comb += writer.data.eq(samples.data)

        for tap in self.taps:
            reader = words.read_port()
            m.d.comb += [
                reader.addr.eq(Cat((oldest + tap.offset)[:bits], tap.channel)),
                reader.en.eq(tap.en),
                tap.data.eq(reader.data),
            ]
        return m
