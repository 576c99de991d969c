"""The core as an instance, so that a shell holds the very Verilog that `stochloc rtl` writes."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import ClockSignal, Instance, ResetSignal, Value, signed
from amaranth.lib import data, stream

from stochloc.golden.front.parameters import SAMPLE_BITS


def beats(microphones: int) -> stream.Signature:
    """A sample of every microphone. `lost` says that some before it were dropped."""
    samples = data.ArrayLayout(signed(SAMPLE_BITS), microphones)
    return stream.Signature(data.StructLayout({"samples": samples, "lost": 1}))


def core_instance(
    name: str, heard: Any, table: Any, packets: Any, talkers: Value, restart: Value | int = 0
) -> Instance:
    """The module `name` on a stream of `beats` and two of `BYTES`. `restart` resets it alone."""
    return Instance(
        name,
        i_clk=ClockSignal(),
        i_rst=ResetSignal() | restart,
        i_talkers=talkers,
        i_s_axis_tdata=heard.payload.samples.as_value(),
        i_s_axis_tuser=heard.payload.lost,
        i_s_axis_tvalid=heard.valid,
        o_s_axis_tready=heard.ready,
        i_s_table_tdata=table.payload.data,
        i_s_table_tlast=table.payload.last,
        i_s_table_tvalid=table.valid,
        o_s_table_tready=table.ready,
        o_m_axis_tdata=packets.payload.data,
        o_m_axis_tlast=packets.payload.last,
        o_m_axis_tvalid=packets.valid,
        i_m_axis_tready=packets.ready,
    )
