import numpy as np

from stochloc.golden.board import sleep as model
from stochloc.golden.board.parameters import BoardParameters
from stochloc.hdl.board.sleep import Sleeper
from tests.hdl.driver import plain, simulate

SIZE = 5 * model.SPAN + 10
#: The loudness of each block's first half and of its second.
LOUDNESS = [*[(3, 3)] * 3, (3, 9), *[(3, 3)] * 3, (900, 3), *[(3, 3)] * 3]


def test_the_core_hears_what_the_model_does_and_each_other_block_is_marked():
    dut = Sleeper(BoardParameters(microphones=2, fingerprint=0, block_samples=SIZE, pdm=True))
    scale = np.repeat(LOUDNESS, SIZE // 2)[:, None]
    samples = np.rint(np.random.default_rng(0).normal(1000, scale, (len(scale), 2))).astype(int)
    blocks = [*map(model.Sleeper().run, np.split(samples, len(LOUDNESS)))]
    assert "".join("z" if block is None else "-" for block in blocks) == "--zz--z---z"

    heard, slept = [], []

    async def bench(ctx):
        ctx.set(dut.heard.ready, 1)
        ctx.set(dut.slept.ready, 1)
        for place, instant in enumerate(samples.tolist()):
            ctx.set(dut.beats.payload.samples, instant)
            ctx.set(dut.beats.valid, 1)
            heard.extend([plain(ctx.get(dut.heard.payload.samples))] * ctx.get(dut.heard.valid))
            await ctx.tick()
            ctx.set(dut.beats.valid, 0)
            slept.extend([(place + 1) / SIZE] * ctx.get(dut.slept.valid))
            await ctx.tick()

    simulate(dut, bench)
    expected = np.vstack([block for block in blocks if block is not None]).tolist()
    assert heard[: -model.lead(SIZE)] == expected
    assert slept == [3, 4, 7, 11]
