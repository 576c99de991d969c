"""An AXI4-Lite subordinate."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..parts import register
from .registers import ADDRESS_BITS, DATA_BITS, WORD_BYTES

#: The five channels, as the subordinate sees them.
AXI_LITE = {
    **{"awaddr": In(ADDRESS_BITS), "awprot": In(3), "awvalid": In(1), "awready": Out(1)},
    **{"wdata": In(DATA_BITS), "wstrb": In(WORD_BYTES), "wvalid": In(1), "wready": Out(1)},
    **{"bresp": Out(2), "bvalid": Out(1), "bready": In(1)},
    **{"araddr": In(ADDRESS_BITS), "arprot": In(3), "arvalid": In(1), "arready": Out(1)},
    **{"rdata": Out(DATA_BITS), "rresp": Out(2), "rvalid": Out(1), "rready": In(1)},
}
_OKAY, _SLVERR = 0, 2


class AxiLite(wiring.Component):
    """Turns transfers into accesses of one cycle. Every output to the bus comes from a register.

    | Port | Carries |
    |---|---|
    | `write` | High for a cycle, with `write_offset` and `write_data` |
    | `write_ok` | In that cycle: the write was taken. If not, the answer is SLVERR |
    | `read_offset` | Is answered at once, by `read_data` and `read_ok` |
    | `hold` | No read is answered while this is high |

    Offsets are rounded down to a word. The lowest byte holds a part of every writable field, so a
    write with no strobe on it gets SLVERR (AMBA AXI, B1.1.3). Any other such byte is written as 0.
    """

    def __init__(self) -> None:
        writes = {"write": Out(1), "write_offset": Out(ADDRESS_BITS), "write_data": Out(DATA_BITS)}
        reads = {"read_offset": Out(ADDRESS_BITS), "read_data": In(DATA_BITS), "hold": In(1)}
        super().__init__({**AXI_LITE, **writes, **reads, "write_ok": In(1), "read_ok": In(1)})

    def elaborate(self, platform: object) -> Module:
        m, taking = Module(), Signal()
        # The address and the data are taken together, a cycle after both are there.
        m.d.sync += taking.eq(self.awvalid & self.wvalid & ~taking & ~self.bvalid)
        m.d.comb += [
            self.awready.eq(taking),
            self.wready.eq(taking),
            self.write.eq(taking & self.wstrb[0]),
            self.write_offset.eq(self.awaddr & -WORD_BYTES),
            self.write_data.eq(self.wdata & Cat(strobe.replicate(8) for strobe in self.wstrb)),
        ]
        with m.If(taking):
            response = Mux(self.write & self.write_ok, _OKAY, _SLVERR)
            m.d.sync += [self.bvalid.eq(1), self.bresp.eq(response)]
        with m.Elif(self.bready):
            m.d.sync += self.bvalid.eq(0)

        asked, offset = Signal(), register(ADDRESS_BITS, "offset")
        m.d.comb += [self.arready.eq(~asked & ~self.rvalid), self.read_offset.eq(offset)]
        with m.If(self.arvalid & self.arready):
            m.d.sync += [asked.eq(1), offset.eq(self.araddr & -WORD_BYTES)]
        with m.If(asked & ~self.hold):
            m.d.sync += [asked.eq(0), self.rvalid.eq(1), self.rdata.eq(self.read_data)]
            m.d.sync += self.rresp.eq(Mux(self.read_ok, _OKAY, _SLVERR))
        with m.Elif(self.rready):
            m.d.sync += self.rvalid.eq(0)
        return m
