import numpy as np
import pytest

from stochloc.golden.stream.packets import table_packet
from stochloc.hdl.stream.table import GeometryTable
from stochloc.sim.stream.cases import SMALL, random_table
from tests.hdl.driver import simulate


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
        delays = table.delays(SMALL)
        due = np.vstack([delays.close(SMALL.close_pairs), delays.wide(SMALL.wide_pairs)])
        for line in range(kept):
            ctx.set(dut.lines.addr, line)
            await ctx.tick()
            word = ctx.get(dut.lines.word)
            assert (word.run, word.discount, word.span) == (
                table.runs(SMALL)[line],
                table.discounts[line],
                table.spans[line],
            )
            for pair, delay in enumerate(due[:, line]):
                ctx.set(dut.lines.pair, pair)
                assert ctx.get(dut.lines.delay) == delay
            ctx.set(dut.lines.reached, line + 1)
            assert ctx.get(dut.lines.beyond) == (line == kept - 1)

    simulate(dut, bench)
