"""The core behind its registers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth.hdl import Cat, Module, ResetInserter, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import SAMPLE_BITS
from stochloc.golden.stream.parameters import StreamParameters

from ..stream.instance import beats, core_instance
from ..stream.packets import BYTES
from .axi_lite import AXI_LITE, AxiLite
from .registers import IDENTITY, register_map
from .results import Decoder


class Peripheral(wiring.Component):
    """Samples come on `s_axis`, as to the core; all else is in `register_map`.

        s_axis ─► the core ─► Decoder ─► AxiLite ◄─► s_axil
                     ▲                      │
                     └── table, talkers ────┘

    The core is an instance of the module called `core`. A new result replaces the last, so a slow
    processor never costs a sample, and no access waits for longer than a packet takes.
    """

    def __init__(self, machine: StreamParameters, core: str) -> None:
        self._machine, self._core, self._map = machine, core, register_map(machine)
        super().__init__(
            {
                **{f"s_axil_{name}": member for name, member in AXI_LITE.items()},
                "s_axis_tdata": In(SAMPLE_BITS * machine.microphones),
                "s_axis_tuser": In(1),
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                "irq": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, restart, decoder = Module(), Signal(), Decoder(self._machine)
        m.submodules.bus = bus = AxiLite()
        m.submodules.decoder = ResetInserter(restart)(decoder)
        for name, member in AXI_LITE.items():
            outer, inner = getattr(self, f"s_axil_{name}"), getattr(bus, name)
            m.d.comb += inner.eq(outer) if member.flow == In else outer.eq(inner)

        control, events, enabled, blocks = (
            Signal(data.StructLayout(self._map[name].fields), name=name)
            for name in ("control", "events", "irq_enable", "blocks")
        )
        table, table_ready = BYTES.create(), Signal()
        m.d.sync += restart.eq(0)
        with m.If(table.ready):
            m.d.sync += table.valid.eq(0)
        with m.If(bus.write), m.Switch(bus.write_offset):
            for name, target, value, allowed in (
                ("control", control, bus.write_data, 1),
                ("restart", restart, bus.write_data, 1),
                ("events", events, events.as_value() & ~bus.write_data, 1),
                ("irq_enable", enabled, bus.write_data, 1),
                ("table", Cat(table.valid, table.payload), Cat(1, bus.write_data), table_ready),
            ):
                with m.Case(self._map[name].offset), m.If(allowed):
                    m.d.comb += bus.write_ok.eq(1)
                    m.d.sync += target.eq(value)
        with m.If(decoder.ended):
            m.d.sync += [events.result.eq(1), blocks.eq(blocks.blocks + 1)]
            with m.If(events.result):
                m.d.sync += events.missed.eq(1)
        with m.If(restart):
            m.d.sync += Cat(events, blocks, table.valid).eq(0)
        m.d.sync += self.irq.eq((events.as_value() & enabled.as_value()).any())
        m.d.comb += [table_ready.eq(~table.valid), bus.hold.eq(decoder.busy)]

        rows = {
            "id": [IDENTITY],
            "control": [control],
            "events": [events],
            "irq_enable": [enabled],
            "table_status": [table_ready],
            "blocks": [blocks],
            "result": decoder.header,
            "line": [pick.line for pick in decoder.picks],
            "score": [pick.score for pick in decoder.picks],
            "quiet": decoder.quiet,
            "level": decoder.levels,
        }
        self._answer_reads(m, bus, rows)
        heard = beats(self._machine.microphones).create()
        m.d.comb += [
            heard.payload.eq(Cat(self.s_axis_tdata, self.s_axis_tuser)),
            heard.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(heard.ready),
        ]
        streams = heard, table, decoder.packets
        m.submodules.core = core_instance(self._core, *streams, control.talkers, restart)
        return m

    def _answer_reads(self, m: Module, bus: AxiLite, rows: Mapping[str, Sequence[Any]]) -> None:
        with m.Switch(bus.read_offset):
            for name, row in rows.items():
                for offset, value in zip(self._map[name].offsets, row, strict=True):
                    with m.Case(offset):
                        m.d.comb += [bus.read_ok.eq(1), bus.read_data.eq(value)]
