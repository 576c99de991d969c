"""Takes the samples in, and holds them while the chip is busy."""

from __future__ import annotations

from amaranth.hdl import Array, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import SAMPLE_BITS, StreamParameters
from stochloc.golden.stream.timing import buffer_frames

from .memories import SinglePort
from .parts import step

#: While `wanted` is held high, one microphone's frame follows, a sample in each `valid` cycle.
BURST = wiring.Signature({"wanted": In(1), "valid": Out(1), "data": Out(signed(SAMPLE_BITS))})


class FrameBuffer(wiring.Component):
    """A queue of whole frames, written instant by instant and read microphone by microphone.

    An instant takes a cycle for each microphone. It waits while a burst is read or the queue is
    full, so no sample is ever overwritten. `available` says that a whole frame is held.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        instant = data.ArrayLayout(signed(SAMPLE_BITS), machine.microphones)
        super().__init__(
            {"instants": In(stream.Signature(instant)), "available": Out(1), "burst": Out(BURST)}
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        channels, size, frames = machine.microphones, machine.frame_samples, buffer_frames(machine)
        depth = frames * size * channels
        m.submodules.store = store = SinglePort(signed(SAMPLE_BITS), depth)
        held = Signal(range(frames + 1))
        filled, emptied = Signal(), Signal()
        with m.If(filled != emptied):
            m.d.sync += held.eq(held + Mux(filled, 1, -1))
        m.d.comb += self.available.eq(held != 0)

        tail, read_channel = Signal(range(depth)), Signal(range(channels))
        read_index = Signal(range(size))
        finishing = self.burst.valid & (read_index == 0)
        m.d.comb += [
            store.read.eq(self.burst.wanted & ~finishing),
            self.burst.data.eq(store.read_data),
        ]
        m.d.sync += self.burst.valid.eq(store.read)
        with m.If(store.read):
            stride = Signal(range(-depth, depth), init=channels)
            m.d.sync += tail.eq(Mux(tail == depth - 1, 0, tail + stride))
            with m.If(step(m, read_index, size)):
                m.d.comb += emptied.eq(step(m, read_channel, channels))
                m.d.comb += stride.eq(Mux(emptied, 1, 1 - (size - 1) * channels))

        head, channel = Signal(range(depth)), Signal(range(channels))
        index = Signal(range(size))
        in_order = Array(self.instants.payload[microphone] for microphone in machine.order)
        m.d.comb += [
            store.write.eq(self.instants.valid & ~self.burst.wanted & (held != frames)),
            store.write_data.eq(in_order[channel]),
            store.addr.eq(Mux(self.burst.wanted, tail, head)),
        ]
        with m.If(store.write):
            step(m, head, depth)
            m.d.comb += self.instants.ready.eq(step(m, channel, channels))
            with m.If(self.instants.ready):
                m.d.comb += filled.eq(step(m, index, size))
        return m
