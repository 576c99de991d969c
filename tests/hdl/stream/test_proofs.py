"""Unbounded proofs of the stream chip's promises at its ports. Each also fails when it should."""

import pytest
from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.packets import packet_length
from stochloc.hdl.parts import taken
from stochloc.hdl.stream.buffer import Buffer
from stochloc.hdl.stream.packets import Encoder
from stochloc.synth.verify.formal import prove

MICROPHONES, DEPTH, MOST = 2, 4, 2


class Buffered(wiring.Component):
    """Samples that count round come out counting round, and at most `limit` are ever inside."""

    offered: In(1)
    ready: In(1)
    ok: Out(1)

    def __init__(self, limit):
        self._limit = limit
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.submodules.buffer = buffer = Buffer(16, DEPTH, MICROPHONES)
        sent, received, waiting = Signal(3), Signal(4), Signal()
        m.d.comb += [
            buffer.given.valid.eq(self.offered | waiting),
            *(each.eq(Cat(mic, sent)) for mic, each in enumerate(buffer.given.payload)),
            buffer.held.ready.eq(self.ready),
        ]
        m.d.sync += [
            waiting.eq(buffer.given.valid & ~buffer.given.ready),
            sent.eq(sent + taken(buffer.given)),
            received.eq(received + taken(buffer.held)),
        ]
        # An instant's first sample can be out before the instant is taken.
        inside = (Cat(1, sent) - received)[:4]
        in_order = ~buffer.held.valid | (buffer.held.payload == received)
        m.d.comb += self.ok.eq(in_order & (inside <= self._limit + 1))
        return m


class Sent(wiring.Component):
    """An offered byte holds until it is taken, and `last` falls where the header says."""

    offered: In(1)
    count: In(range(MOST + 1))
    word: In(4)
    placed: In(1)
    ready: In(1)
    ok: Out(1)

    def __init__(self, extra):
        self._extra = extra
        super().__init__()

    def elaborate(self, platform):
        m, loudest = Module(), data.ArrayLayout(1, MICROPHONES)
        found = data.StructLayout({"line": 1, "score": 3})
        verdict = data.StructLayout({"steady": 1, "dead": MICROPHONES, "loudest": loudest})
        m.submodules.encoder = encoder = Encoder(MOST, found, verdict)
        reports, packets, byte = encoder.reports, encoder.packets, encoder.packets.payload
        with m.If(~reports.valid | reports.ready):
            m.d.sync += reports.valid.eq(self.offered & (self.count <= MOST))
            m.d.sync += reports.payload.count.eq(self.count)
        m.d.comb += [encoder.picks.valid.eq(self.placed), encoder.picks.payload.eq(self.word)]
        m.d.comb += packets.ready.eq(self.ready)

        stalled, before, left = Signal(), Signal(9), Signal(6)
        m.d.sync += [stalled.eq(packets.valid & ~self.ready), before.eq(byte)]
        empty, one = (packet_length(count, MICROPHONES) for count in (0, 1))
        length = empty + (one - empty + self._extra) * byte.data[:4]
        with m.If(taken(packets)):
            m.d.sync += left.eq(Mux(left == 0, length, left) - 1)
        holds = ~stalled | packets.valid & (Cat(byte) == before)
        m.d.comb += self.ok.eq(holds & (~packets.valid | (byte.last == (left == 1))))
        return m


@pytest.mark.parametrize(("limit", "holds"), [(DEPTH + 1, True), (DEPTH, False)])
def test_the_buffer_loses_repeats_and_reorders_nothing(limit, holds):
    assert (prove(Buffered(limit)) is None) == holds


@pytest.mark.parametrize(("extra", "holds"), [(0, True), (-1, False)])
def test_result_packets_keep_to_the_protocol(extra, holds):
    assert (prove(Sent(extra)) is None) == holds
