"""The arithmetic blocks against the model, out to the ends of their ranges."""

import numpy as np
from amaranth.sim import Simulator

from stochloc.golden.stream.arithmetic import BitTrue
from stochloc.hdl.stream.correlation import Divider
from stochloc.hdl.stream.whitening import Butterfly, LevelMeter

MODEL = BitTrue()
RNG = np.random.default_rng(0)
ERRORS = [[-(2**17), 2**17 - 1], [-(2**17)] * 2, [0, 0], [1, 0]]
ERRORS += (RNG.integers(-(2**17), 2**17, (200, 2)) >> RNG.integers(17, size=(200, 1))).tolist()


def run(dut, bench, clocked=True):
    simulator = Simulator(dut)
    if clocked:
        simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def test_the_butterfly_rounds_and_saturates():
    dut = Butterfly()

    async def bench(ctx):
        for errors in np.array(ERRORS, np.int32):
            for k in (-31, -16, 0, 7, 32):
                ctx.set(dut.errors, {"forward": int(errors[0]), "backward": int(errors[1])})
                ctx.set(dut.reflection, k)
                expected = MODEL.saturate(errors - MODEL.rounded_shift(errors[::-1] * k, 5), 18)
                results = ctx.get(dut.results)
                assert [results.forward, results.backward] == expected.tolist()

    run(dut, bench, clocked=False)


def test_the_meter_gives_the_level_of_each_sum():
    dut = LevelMeter(8)

    async def bench(ctx):
        for forward, backward in ERRORS:
            ctx.set(dut.errors, {"forward": forward, "backward": backward})
            for control, cycles in ((dut.clear, 1), (dut.enable, 8)):
                ctx.set(control, 1)
                await ctx.tick().repeat(cycles)
                ctx.set(control, 0)
            for show, term in ((1, forward + backward), (2, forward - backward)):
                ctx.set(dut.show, show)
                assert [ctx.get(dut.level)] == MODEL.level(np.array([8 * abs(term)])).tolist()

    run(dut, bench)


def test_the_divider_truncates_and_saturates_for_every_input():
    dut = Divider(4, 3)

    async def bench(ctx):
        for numerator in range(-16, 16):
            for denominator in range(1, 16):
                ctx.set(dut.numerator, numerator)
                ctx.set(dut.denominator, denominator)
                for control, cycles in ((dut.load, 1), (dut.advance, 4)):
                    ctx.set(control, 1)
                    await ctx.tick().repeat(cycles)
                    ctx.set(control, 0)
                expected = MODEL.fraction(np.array([numerator]), np.array([denominator]), 3)
                assert [ctx.get(dut.quotient)] == expected.tolist()

    run(dut, bench)
