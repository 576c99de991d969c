from dataclasses import replace

import pytest

from stochloc.golden.matrix.draws import Draws, numbers, tie_keys
from stochloc.golden.sources import SOURCES
from stochloc.hdl.matrix.draws import RandomDraws
from stochloc.sim.matrix.cases import SMALL
from tests.hdl.driver import plain, simulate


@pytest.mark.parametrize("sources", [0, 2])
@pytest.mark.parametrize("source", SOURCES)
def test_each_batch_of_each_block_draws_the_models_numbers_and_key(source, sources):
    machine = replace(SMALL, source=source, sources=sources, frames=3)
    dut, drawn = RandomDraws(machine), numbers(Draws.of(machine), range(3), machine.cycles)

    async def pulse(ctx, control):
        ctx.set(control, 1)
        await ctx.tick()
        ctx.set(control, 0)

    async def bench(ctx):
        for _block in range(2):
            await pulse(ctx, dut.restart)
            for frame, key in zip(drawn, tie_keys(machine), strict=True):
                assert ctx.get(dut.key) == key % machine.lines
                for _batch in range(2):
                    await pulse(ctx, dut.rewind)
                    for columns in frame.T.tolist():
                        assert plain(ctx.get(dut.numbers)) == columns
                        await pulse(ctx, dut.advance)
                await pulse(ctx, dut.next_frame)

    simulate(dut, bench)
