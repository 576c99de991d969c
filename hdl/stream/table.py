"""The geometry table, which starts from the room file and can be reloaded."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.packets import table_packet
from stochloc.golden.stream.parameters import PRIOR_BITS, StreamParameters

from .memories import lookup, memory
from .parts import register, step

#: A byte of a packet.
BYTES = stream.Signature(data.StructLayout({"data": 8, "last": 1}))


def line_layout(machine: StreamParameters) -> data.StructLayout:
    """A line's word, as `golden.stream.packets.table_packet` lays it out, and an end mark."""
    lags = data.StructLayout({"low": machine.wide_lag_bits, "span": machine.wide_span.bit_length()})
    return data.StructLayout(
        {
            "prior": PRIOR_BITS,
            "delays": data.ArrayLayout(machine.delay_bits, len(machine.close_pairs)),
            "lags": data.ArrayLayout(lags, len(machine.wide_pairs)),
            "last": 1,
        }
    )


def line_words(machine: StreamParameters) -> wiring.Signature:
    return lookup(range(machine.lines), line_layout(machine))


class GeometryTable(wiring.Component):
    """A word for each line. A packet on `upload` replaces the table, and may be a shorter one.

    No byte is taken while `locked` is high; `loading` is high from a packet's first byte to its
    last. Words past `machine.lines` are dropped. A reset leaves the table as it is.
    """

    def __init__(self, machine: StreamParameters, table: Table) -> None:
        self._machine, self._table = machine, table
        super().__init__(
            {
                "upload": In(BYTES),
                "locked": In(1),
                "loading": Out(1),
                "lines": In(line_words(machine)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        bits, packet = line_layout(machine).size - 1, table_packet(machine, self._table)
        size = len(packet) // len(self._table)
        init = [
            int.from_bytes(packet[at : at + size], "little") for at in range(0, len(packet), size)
        ]
        init[-1] |= 1 << bits
        m.submodules.words = words = memory(bits + 1, machine.lines, init)
        fetch, put = words.read_port(), words.write_port()
        m.d.comb += [
            fetch.en.eq(self.lines.en),
            fetch.addr.eq(self.lines.addr),
            self.lines.data.eq(fetch.data),
        ]

        byte, line = self.upload.payload, Signal(range(machine.lines + 1))
        earlier, place = register(8 * (size - 1), "earlier"), Signal(range(size))
        word = Cat(earlier, byte.data)
        m.d.comb += [
            self.upload.ready.eq(~self.locked),
            put.addr.eq(line),
            put.data.eq(Cat(word[:bits], byte.last | (line == machine.lines - 1))),
        ]
        with m.If(self.upload.valid & self.upload.ready):
            m.d.sync += [earlier.eq(word[8:]), self.loading.eq(~byte.last)]
            with m.If((step(m, place, size) | byte.last) & (line != machine.lines)):
                m.d.comb += put.en.eq(1)
                m.d.sync += line.eq(line + 1)
            with m.If(byte.last):
                m.d.sync += [place.eq(0), line.eq(0)]
        return m
