"""The whole chip, behind AXI4-Stream ports."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import SAMPLE_BITS, StreamParameters

from .buffer import FrameBuffer
from .evidence import ClosePairs
from .fusion import Support, Trust
from .levels import Levels
from .parts import PROBE_BITS, step
from .search import Search
from .table import GeometryTable
from .whitening import Whitener
from .wide_pairs import WidePairs


def _axi(prefix: str, **payload: int) -> dict[str, Any]:
    """Flat AXI4-Stream ports. Those whose names start with `s` receive."""
    forward, back = (In, Out) if prefix.startswith("s") else (Out, In)
    ports = {f"{prefix}_{name}": forward(bits) for name, bits in {**payload, "tvalid": 1}.items()}
    return {**ports, f"{prefix}_tready": back(1)}


class StreamCore(wiring.Component):
    """Samples in, a packet of lines and scores out for each block. Matches `golden.stream.chip`.

        s_axis ─► FrameBuffer ─► Whitener ─┬► ClosePairs ─► Support ─┬► Search ─► m_axis
                                           ├► Levels ─────────┘      │    ▲
                                           └► WidePairs ──► Trust ───┘    │
        s_table ─► GeometryTable ─────────────────────────────────────────┘

    It works on one frame at a time, and searches after a block's last while the buffer fills.
    `golden.stream.timing` bounds the cycles; docs/stream.md gives the ports and packets.
    """

    def __init__(self, machine: StreamParameters, table: Table) -> None:
        self._machine, self._table = machine, table
        super().__init__(
            {
                **_axi("s_axis", tdata=SAMPLE_BITS * machine.microphones, tuser=1),
                **_axi("s_table", tdata=8, tlast=1),
                **_axi("m_axis", tdata=8, tlast=1),
                "talkers": In(4),
                "probe": Out(PROBE_BITS),
                "probe_valid": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        m.submodules.buffer = buffer = FrameBuffer(machine)
        m.submodules.whitener = whitener = Whitener(machine)
        m.submodules.levels = levels = Levels(machine)
        m.submodules.table = table = GeometryTable(machine, self._table)
        m.submodules.search = search = Search(machine)
        wiring.connect(m, buffer.burst, whitener.burst)
        wiring.connect(m, whitener.levels, levels.levels)
        wiring.connect(m, search.table, table.lines)
        frame = Signal(range(machine.frames))
        m.d.comb += [
            buffer.instants.payload.eq(self.s_axis_tdata),
            buffer.instants.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(buffer.instants.ready),
            table.upload.payload.eq(Cat(self.s_table_tdata, self.s_table_tlast)),
            table.upload.valid.eq(self.s_table_tvalid),
            self.s_table_tready.eq(table.upload.ready),
            Cat(self.m_axis_tdata, self.m_axis_tlast).eq(search.packets.payload),
            self.m_axis_tvalid.eq(search.packets.valid),
            search.packets.ready.eq(self.m_axis_tready),
            table.locked.eq(search.task.start | search.task.busy),
            search.talkers.eq(self.talkers),
            search.steady.eq(levels.steady),
            search.dead.eq(levels.dead),
            levels.frame.eq(frame),
        ]
        gap = self.s_axis_tvalid & self.s_axis_tready & self.s_axis_tuser
        m.d.sync += search.lost.eq(gap | search.lost & ~search.task.start)

        pairs: list[wiring.Component] = []
        probed = Cat(search.probe.word, search.probe.valid)
        if machine.close_pairs:
            m.submodules.close_pairs = close = ClosePairs(machine)
            m.submodules.support = support = Support(machine)
            wiring.connect(m, search.support, support.task)
            wiring.connect(m, support.evidence, close.evidence)
            wiring.connect(m, support.noise, levels.noise)
            pairs.append(close)
            probed |= Cat(close.probe.word, close.probe.valid)
        else:
            m.d.comb += search.support.result.eq(1)
        if machine.wide_pairs:
            m.submodules.wide_pairs = wide = WidePairs(machine)
            m.submodules.trust = trust = Trust(machine)
            wiring.connect(m, search.trust, trust.task)
            wiring.connect(m, trust.counts, wide.counts)
            m.d.comb += wide.first_frame.eq(frame == 0)
            pairs.append(wide)
        wiring.connect(m, whitener.samples, *(each.samples for each in pairs))
        m.d.comb += Cat(self.probe, self.probe_valid).eq(probed)

        with m.FSM():
            with m.State("RESTART"), m.If(~Cat(each.clearing for each in pairs).any()):
                m.d.comb += levels.restart.eq(1)
                m.next = "LISTEN"
            with m.State("LISTEN"), m.If(buffer.available):
                m.d.comb += whitener.task.start.eq(1)
                m.next = "WHITEN"
            with m.State("WHITEN"), m.If(~whitener.task.busy):
                m.d.comb += [each.task.start.eq(1) for each in pairs]
                m.next = "COMPARE"
            with m.State("COMPARE"), m.If(~Cat(each.task.busy for each in pairs).any()):
                m.d.comb += [each.advance.eq(1) for each in (levels, *pairs)]
                m.next = "LISTEN"
                with m.If(step(m, frame, machine.frames)):
                    m.next = "AWAIT_TABLE"
            with m.State("AWAIT_TABLE"), m.If(~table.loading):
                m.d.comb += search.task.start.eq(1)
                m.next = "SEARCH"
            with m.State("SEARCH"), m.If(~search.task.busy):
                m.next = "RESTART"
        return m
