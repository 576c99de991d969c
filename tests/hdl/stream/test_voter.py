from dataclasses import replace

import numpy as np
import pytest
from amaranth.hdl import Module
from amaranth.lib import wiring

from stochloc.golden.stream.chip import Chip
from stochloc.hdl.stream.table import GeometryTable
from stochloc.hdl.stream.voter import Voter
from stochloc.sim.stream.cases import random_table
from tests.hdl.driver import SHAPES, drive, in_turn, plain
from tests.hdl.stream.blocks import random_block

STREAMS = {"arithmetic": "stochastic"}


@pytest.mark.parametrize(
    ("shape", "changes", "stall"),
    [
        ("stressed", {}, 0),
        ("stressed", STREAMS | {"seed": 5}, 0.5),
        ("stressed", {"wide_pairs": (), "lines": 60}, 0),
        ("stressed", STREAMS | {"close_pairs": (), "cycles": 40}, 0),
        ("least", STREAMS | {"cycles": 3}, 0),
        ("odd", {}, 0.5),
    ],
    ids=str,
)
def test_two_blocks_votes_are_the_models(shape, changes, stall):
    machine, rng = replace(SHAPES[shape], **changes), np.random.default_rng(0)
    table, m = random_table(machine, rng), Module()
    m.submodules.voter = dut = Voter(machine)
    m.submodules.table = held = GeometryTable(machine, table)
    wiring.connect(m, dut.table, held.lines)
    m.d.comb += dut.free.eq(1)
    chip, frames = Chip(machine, table), machine.matrix.frames
    blocks = [chip.fuse(random_block(machine, rng)) for _ in range(2)]
    marks, close, wide = [], [], []
    for heard, (live, grades, _), *_ in blocks:
        marks += [{"grade": each} for each in ((grades + 1) * live).tolist()]
        close += in_turn(heard.close[..., np.flatnonzero(live)], 2, 0, 1)
        wide += in_turn(heard.wide, 0, 1, 2)

    async def bank(ctx):
        for block in blocks:
            votes = []
            for frame in range(frames):
                vote, last = await ctx.tick().sample(dut.vote, dut.last).until(dut.voted)
                assert last == (frame == frames - 1)
                votes += [[frame, vote.line, plain(vote)["weight"]]] * bool(vote.weight)
            assert votes and votes == np.transpose(block.cast[:3]).tolist()

    sends = [(dut.marks, marks), (dut.close, close), (dut.wide, wide)]
    cycles = len(marks) * dut.cycles(machine) + len(close) + len(wide)
    drive(m, sends, [], stall=stall, cycles=cycles, beside=bank)
