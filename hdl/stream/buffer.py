"""Holds words while what follows is busy."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import Array, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..memories import BULK, SinglePort
from ..parts import register, step, wire


class Buffer(wiring.Component):
    """A queue of `depth` words in one single-port memory. Writing comes before reading.

    | Port | Carries |
    |---|---|
    | `given` | Words of `shape`, or arrays of `together`. Takes a word a cycle, unless full |
    | `held` | Those one by one |
    """

    def __init__(self, shape: Any, depth: int, together: int = 0, bulk: bool = False) -> None:
        self._shape, self._depth, self._together = shape, depth, together
        self._marks: dict[str, Any] = {BULK: 1} if bulk else {}
        given = stream.Signature(data.ArrayLayout(shape, together) if together else shape)
        super().__init__({"given": In(given), "held": Out(stream.Signature(shape))})

    @staticmethod
    def cycles(words: int) -> int:
        """For so many to be written, read and handed on."""
        return 4 * words

    def elaborate(self, platform: object) -> Module:
        m, depth = Module(), self._depth
        m.submodules.queue = queue = SinglePort(self._shape, depth, **self._marks)
        head, tail, written_last = Signal(range(depth)), Signal(range(depth)), Signal()
        met = wire(m, head == tail, "met")  # it is full or empty
        words = self.given.payload if self._together else Array([self.given.payload])
        place, arriving = Signal(range(len(words))), Signal()
        word = register(self._shape, "word")
        m.d.comb += [
            queue.write.eq(self.given.valid & ~(met & written_last)),
            queue.write_data.eq(words[place]),
            queue.read.eq(~queue.write & ~(met & ~written_last) & ~arriving & ~self.held.valid),
            queue.addr.eq(Mux(queue.write, head, tail)),
            self.held.payload.eq(word),
        ]
        m.d.sync += arriving.eq(queue.read)
        with m.If(queue.write | queue.read):
            m.d.sync += written_last.eq(queue.write)
        with m.If(queue.write):
            step(m, head, depth)
            m.d.comb += self.given.ready.eq(step(m, place, len(words)))
        with m.If(queue.read):
            step(m, tail, depth)
        with m.If(arriving):
            m.d.sync += [word.eq(queue.read_data), self.held.valid.eq(1)]
        with m.Elif(self.held.ready):
            m.d.sync += self.held.valid.eq(0)
        return m
