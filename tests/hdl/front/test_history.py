from itertools import product

import numpy as np
import pytest

from stochloc.hdl.front.history import History
from tests.hdl.driver import simulate


@pytest.mark.parametrize("choices", [((2, 0, 2), (1, 1, 1)), ((0, 0, 1), (1, 2, 2))])
def test_each_ring_recalls_its_microphones_and_zeros_from_before_the_reset(choices):
    length = 4
    dut, past = History(6, 3, length, *choices), [np.zeros((3, 2), int)] * length

    async def bench(ctx):
        for instant in np.random.default_rng(0).integers(1, 64, (10, 3, 2)):
            for number, sample in enumerate(instant.ravel().tolist(), 1):
                assert ctx.get(dut.last) == (number == instant.size)
                ctx.set(dut.write, 1)
                ctx.set(dut.sample, sample)
                await ctx.tick()
            ctx.set(dut.write, 0)
            past.append(instant)
            for ring, mics in zip(dut.rings, choices, strict=True):
                for choice, band, ago in product(range(3), range(2), range(length)):
                    ctx.set(dut.choice, choice)
                    ctx.set(dut.band, band)
                    ctx.set(ring.ago, ago)
                    ctx.set(ring.read, 1)
                    await ctx.tick()
                    assert ctx.get(ring.recalled) == past[-1 - ago][mics[choice], band]
                ctx.set(ring.read, 0)

    simulate(dut, bench)
