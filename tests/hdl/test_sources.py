import pytest
from amaranth.sim import Simulator

from stochloc.golden.sources import SOURCES, numbers
from stochloc.hdl.sources import Lfsr, make_sources


def play(dut, output, cycles):
    """`output` over `cycles` steps, and then after a restart."""
    seen = []

    async def bench(ctx):
        ctx.set(dut.advance, 1)
        for cycle in range(cycles + 1):
            seen.append(ctx.get(output))
            ctx.set(dut.restart, cycle == cycles - 1)
            await ctx.tick()

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


@pytest.mark.parametrize("source", SOURCES)
def test_each_circuit_matches_its_model(source):
    dut = make_sources(source, count=3, bits=5, seed=7)
    *seen, restarted = [list(each) for each in play(dut, dut.numbers, 1100)]
    assert seen == numbers(source, sources=3, bits=5, seed=7, cycles=1100).tolist()
    assert restarted == seen[0]


def test_a_leaping_lfsr_walks_its_whole_period():
    dut = Lfsr(bits=7, seed=1, width=7, taps=(0, 6))
    seen = play(dut, dut.state, 128)
    assert sorted(seen[:127]) == list(range(1, 128))
    assert seen[127] == seen[0]
