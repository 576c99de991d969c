"""The way out: packets become frames, and frames become bits on a wire."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC16_GENIBUS
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.framing import CRC_BYTES, END, ESCAPE, ESCAPED, HEADER
from stochloc.golden.board.parameters import CHARACTER_BITS

from ..memories import TwoPort
from ..parts import taken, wire
from ..stream.packets import BYTES


class Queue(wiring.Component):
    """Hold 2^`bits` words of `signature`, so that their sender need not wait for the UART.

    It keeps no count and never reads a word as it is written, so it takes fewer cells than
    Amaranth's `SyncFIFOBuffered`.
    """

    def __init__(self, signature: stream.Signature, bits: int) -> None:
        self._bits = bits
        super().__init__({"words": In(signature), "queued": Out(signature)})

    def elaborate(self, platform: object) -> Module:
        m, words, queued = Module(), self.words, self.queued
        m.submodules.ring = ring = TwoPort(words.payload.shape(), 1 << self._bits)
        head, tail = ring.write_addr, ring.read_addr
        after = wire(m, (head + 1)[: self._bits], "after")
        m.d.comb += [
            words.ready.eq(after != tail),
            ring.write.eq(taken(words)),
            ring.write_data.eq(words.payload),
            ring.read.eq((head != tail) & (queued.ready | ~queued.valid)),
            queued.payload.eq(ring.read_data),
        ]
        with m.If(ring.write):
            m.d.sync += head.eq(after)
        with m.If(ring.read):
            m.d.sync += [tail.eq(tail + 1), queued.valid.eq(1)]
        with m.Elif(queued.ready):
            m.d.sync += queued.valid.eq(0)
        return m


class Sealer(wiring.Component):
    """Put the header before each packet, and the CRC after it. Passes a byte a cycle.

    A packet that is sent as an `aside` stands for no block, so the next has the same number.
    """

    def __init__(self) -> None:
        header = {"fingerprint": In(32), "aside": In(1)}
        super().__init__({"packets": In(BYTES), **header, "sealed": Out(BYTES)})

    def elaborate(self, platform: object) -> Module:
        m, packets, sealed = Module(), self.packets, self.sealed
        m.submodules.crc = crc = CRC16_GENIBUS(data_width=8).create()
        block = Signal(32)
        header = Cat(self.fingerprint, block)
        place = Signal(range(HEADER.size))
        sent = sealed.valid & sealed.ready
        m.d.comb += crc.data.eq(sealed.payload.data)
        with m.FSM():
            with m.State("header"):
                m.d.comb += [
                    sealed.valid.eq(packets.valid),
                    sealed.payload.data.eq(header.word_select(place, 8)),
                    crc.start.eq(place == 0),
                    crc.valid.eq(sent),
                ]
                with m.If(sent):
                    m.d.sync += place.eq(place + 1)
                    with m.If(place == HEADER.size - 1):
                        m.d.sync += place.eq(0)
                        with m.If(~self.aside):
                            m.d.sync += block.eq(block + 1)
                        m.next = "packet"
            with m.State("packet"):
                m.d.comb += [
                    sealed.valid.eq(packets.valid),
                    sealed.payload.data.eq(packets.payload.data),
                    packets.ready.eq(sealed.ready),
                    crc.valid.eq(sent),
                ]
                with m.If(sent & packets.payload.last):
                    m.next = "crc"
            with m.State("crc"):
                m.d.comb += [
                    sealed.valid.eq(1),
                    sealed.payload.data.eq(Mux(place[0], crc.crc[:8], crc.crc[8:])),
                    sealed.payload.last.eq(place == CRC_BYTES - 1),
                ]
                with m.If(sent):
                    m.d.sync += place.eq(place + 1)
                    with m.If(sealed.payload.last):
                        m.d.sync += place.eq(0)
                        m.next = "header"
        return m


class SlipEncoder(wiring.Component):
    """Put `END` on each side of a packet, and escape it inside.

    After `Sealer`, it matches `golden.board.framing.encode_frame`.
    """

    def __init__(self) -> None:
        super().__init__({"packets": In(BYTES), "line": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m, packets, line = Module(), self.packets, self.line
        byte, escaping = packets.payload.data, Signal()
        sent = line.valid & line.ready
        m.d.comb += [line.valid.eq(packets.valid), line.payload.eq(END)]
        with m.FSM():
            with m.State("open"):
                with m.If(sent):
                    m.next = "body"
            with m.State("body"):
                with m.If(escaping):
                    m.d.comb += line.payload.eq(Mux(byte == END, ESCAPED[END], ESCAPED[ESCAPE]))
                    m.d.comb += packets.ready.eq(line.ready)
                with m.Elif(byte.matches(*ESCAPED)):
                    m.d.comb += line.payload.eq(ESCAPE)
                with m.Else():
                    m.d.comb += [line.payload.eq(byte), packets.ready.eq(line.ready)]
                with m.If(sent):
                    m.d.sync += escaping.eq(~packets.ready)
                    with m.If(packets.ready & packets.payload.last):
                        m.next = "close"
            with m.State("close"):
                m.d.comb += line.valid.eq(1)
                with m.If(sent):
                    m.next = "open"
        return m


class UartTransmitter(wiring.Component):
    """Send each byte as a start bit, 8 data bits and a stop bit, each `baud_cycles` long."""

    def __init__(self, baud_cycles: int) -> None:
        self._baud_cycles = baud_cycles
        super().__init__({"line": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        phase = Signal(range(self._baud_cycles))
        # The bits still to go, up to the stop bit; zero once that is on the wire.
        waiting = Signal(CHARACTER_BITS - 1)
        # Between bytes the phase rests at its end, so that nothing needs the clock.
        with m.If(phase != self._baud_cycles - 1):
            m.d.sync += phase.eq(phase + 1)
        with m.Elif(waiting.any()):
            m.d.sync += [phase.eq(0), Cat(self.tx, waiting).eq(waiting)]
        with m.Else():
            m.d.comb += self.line.ready.eq(1)
            with m.If(self.line.valid):
                m.d.sync += [phase.eq(0), Cat(self.tx, waiting).eq(Cat(0, self.line.payload, 1))]
        return m


class Sender(wiring.Component):
    """packets ─► Sealer ─► SlipEncoder ─► UartTransmitter ─► tx."""

    def __init__(self, baud_cycles: int) -> None:
        self._baud_cycles = baud_cycles
        header = {"fingerprint": In(32), "aside": In(1)}
        super().__init__({"packets": In(BYTES), **header, "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.sealer = sealer = Sealer()
        m.submodules.slip = slip = SlipEncoder()
        m.submodules.uart = uart = UartTransmitter(self._baud_cycles)
        wiring.connect(m, wiring.flipped(self.packets), sealer.packets)
        wiring.connect(m, sealer.sealed, slip.packets)
        wiring.connect(m, slip.line, uart.line)
        m.d.comb += [sealer.fingerprint.eq(self.fingerprint), sealer.aside.eq(self.aside)]
        m.d.comb += self.tx.eq(uart.tx)
        return m
