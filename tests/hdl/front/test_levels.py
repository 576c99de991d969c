import numpy as np

from stochloc.golden.front import levels as model
from stochloc.golden.front.arithmetic import level
from stochloc.golden.front.onsets import Bands
from stochloc.golden.front.parameters import TICK
from stochloc.hdl.front.levels import Levels
from tests.hdl.driver import bands_of, coded, drive, in_turn, plain, shapes, stalls

KINDS = "dead", "dead", "alike", "silent", "steady", "talkers"


@shapes
@stalls
def test_each_blocks_levels_are_the_models_while_the_next_comes_in(machine, stall):
    dut, bands = Levels(machine), bands_of(machine, *KINDS)
    levels = level(np.maximum(bands.envelopes, 1), False).repeat(TICK, axis=2)
    heard = zip(coded(in_turn(bands.samples, 2, 0, 1)), in_turn(levels, 2, 0, 1), strict=True)
    words = [{"sample": sample, "level": each} for sample, each in heard]
    blocks = zip(*(np.split(each, len(KINDS), axis=2) for each in bands), strict=True)
    expected, before = [], None
    for each in blocks:
        before = model.levels(machine, Bands(*map(np.ascontiguousarray, each)), before)
        expected.append(before)

    async def read_out(ctx):
        for block in expected:
            await ctx.tick().until(dut.verdicts.valid)
            # When it is kept waiting, the next block comes as far as it may.
            await ctx.tick().repeat(len(words) // len(KINDS) * 3 if stall else 1)
            assert plain(ctx.get(dut.bars)) == block.bars.tolist()
            assert plain(ctx.get(dut.verdicts.payload)) == {
                "steady": block.steady,
                "dead": sum(1 << mic for mic in block.dead),
                "loudest": block.loudest.tolist(),
            }
            ctx.set(dut.verdicts.ready, 1)
            await ctx.tick()
            ctx.set(dut.verdicts.ready, 0)

    due = [
        {"peaks": peaks, "level": each}
        for block in expected
        for peaks, each in zip(block.peaks, block.loudness, strict=True)
    ]
    cycles = len(words) + machine.frames * len(KINDS) * dut.cycles(machine) + 5
    sends, takes = [(dut.bands, words)], [(dut.frames, len(due))]
    assert drive(dut, sends, takes, stall=stall, cycles=cycles, beside=read_out) == [due]
