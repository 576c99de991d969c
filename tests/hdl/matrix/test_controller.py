from collections import Counter

import pytest

from stochloc.golden.matrix.timing import frame_cycles
from stochloc.hdl.matrix.controller import Controller
from stochloc.sim.matrix.cases import SHARED, SMALL
from tests.hdl.driver import simulate


@pytest.mark.parametrize("machine", [SMALL, SHARED], ids=["whole", "shared and folded"])
@pytest.mark.parametrize("decided", [0, 1])
def test_a_frame_takes_its_stated_cycles_and_a_block_waits_for_the_bank(machine, decided):
    dut, ended = Controller(machine), machine.checks[0 if decided else -1]
    runs = (len(machine.line_batches) - 1) * machine.stream_bits + ended

    async def bench(ctx):
        for high in dut.transfers.valid, dut.votes.ready, dut.fresh:
            ctx.set(high, 1)
        ctx.set(dut.decided, decided)
        assert ctx.get(dut.restart)
        await ctx.tick()
        ctx.set(dut.fresh, 0)
        for _ in range(machine.frames):
            seen = Counter()
            for _ in range(frame_cycles(machine, ended)):
                assert not seen["vote"]
                seen.update(run=ctx.get(dut.steps.run), vote=ctx.get(dut.votes.valid))
                await ctx.tick()
            assert seen == {"run": runs, "vote": 1}
        await ctx.tick().repeat(3)
        assert not ctx.get(dut.transfers.ready)

    simulate(dut, bench)
