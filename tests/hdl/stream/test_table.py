import numpy as np
import pytest
from amaranth.sim import Simulator

from stochloc.golden.stream.packets import table_packet
from stochloc.hdl.stream.table import GeometryTable
from stochloc.sim.stream.cases import SMALL, random_table


@pytest.mark.parametrize("lines", [1, SMALL.lines, SMALL.lines + 7])
def test_an_upload_of_any_length_leaves_a_table_with_an_end(lines):
    rng = np.random.default_rng(lines)
    dut, table = GeometryTable(SMALL, random_table(SMALL, rng)), random_table(SMALL, rng, lines)
    packet, kept = table_packet(SMALL, table), min(lines, SMALL.lines)

    async def bench(ctx):
        ctx.set(dut.upload.valid, 1)
        ctx.set(dut.locked, 1)
        await ctx.tick().repeat(3)
        ctx.set(dut.locked, 0)
        for place, byte in enumerate(packet, 1):
            assert ctx.get(dut.loading) == (place > 1)
            ctx.set(dut.upload.payload, {"data": byte, "last": place == len(packet)})
            await ctx.tick()
        ctx.set(dut.upload.valid, 0)
        ctx.set(dut.lines.en, 1)
        for line in range(kept):
            ctx.set(dut.lines.addr, line)
            await ctx.tick()
            word = ctx.get(dut.lines.data)
            assert (word.prior, word.last) == (table.priors[line], line == kept - 1)
            assert list(word.delays) == table.delays[:, line].tolist()
            assert [lags.span for lags in word.lags] == table.spans[:, line].tolist()

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
