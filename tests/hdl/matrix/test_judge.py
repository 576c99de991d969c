from dataclasses import replace

import numpy as np
import pytest

from stochloc.golden.matrix.model import strengths, winners
from stochloc.golden.matrix.planes import pack
from stochloc.hdl.matrix.judge import Judge
from stochloc.sim.matrix.cases import SHARED
from tests.hdl.driver import simulate


@pytest.mark.parametrize("changes", [{}, {"arithmetic": "log"}, {"weighted_votes": False}], ids=str)
def test_the_leader_over_the_batches_and_its_strength_are_the_models(changes):
    machine, rng = replace(SHARED, **changes), np.random.default_rng(0)
    dut, most = Judge(machine), machine.full_count
    # Counts from a narrow range often tie, and some frames have none at all.
    counts = rng.integers(most + 1, size=(60, 1)) - rng.integers(3, size=(60, machine.lines))
    counts = counts.clip(0) * (rng.random((60, 1)) < 0.9)
    keys, best = rng.integers(8, size=60), counts.max(axis=1)
    lines = winners(counts, keys) * (best > 0)
    due = np.transpose([lines, strengths(machine, best, machine.checks[-1])]).tolist()

    async def bench(ctx):
        ctx.set(dut.check, len(machine.checks) - 1)
        ctx.set(dut.keep, 1)
        for frame, key, vote in zip(counts, keys.tolist(), due, strict=True):
            ctx.set(dut.key, key)
            for batch, own in enumerate(machine.line_batches):
                lanes = np.pad(frame[own], (0, machine.line_lanes - len(own)))
                ctx.set(dut.counts.as_value(), *pack(lanes[None], machine.count_bits))
                ctx.set(dut.batch, batch)
                seen = [ctx.get(dut.line), ctx.get(dut.strength)]
                await ctx.tick()
            assert seen == vote

    simulate(dut, bench)
