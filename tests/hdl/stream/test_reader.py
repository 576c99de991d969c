"""The fusion bank and its reader, together."""

from dataclasses import replace

import numpy as np
import pytest
from amaranth.hdl import Module
from amaranth.lib import wiring

from stochloc.golden.matrix.results import Bank
from stochloc.golden.stream.chip import Chip
from stochloc.hdl.stream.bank import FusionBank
from stochloc.hdl.stream.reader import Reader
from stochloc.hdl.stream.table import GeometryTable
from stochloc.sim.stream.cases import aimed_table
from tests.hdl.driver import SHAPES, drive


@pytest.mark.parametrize(
    ("shape", "votes", "stall"),
    [("stressed", 0, 0), ("stressed", 9, 0.5), ("stressed", 99, 0), ("least", 4, 0), ("odd", 8, 0)],
)
def test_each_pass_finds_the_models_line_and_the_bank_is_then_sent(shape, votes, stall):
    machine, rng = replace(SHAPES[shape], bank=True), np.random.default_rng(votes)
    table, m, most = aimed_table(machine, rng), Module(), machine.max_talkers
    m.submodules.reader = dut = Reader(machine)
    m.submodules.bank = bank = FusionBank(machine)
    m.submodules.table = held = GeometryTable(machine, table)
    wiring.connect(m, dut.table, held.lines)
    wiring.connect(m, dut.bank, bank.port)
    limits = [[machine.lines], [2 * machine.full_weight], [4], [2]]
    lines, weights, levels, bands = rng.integers(limits, size=(4, votes))
    weights, bars = weights.clip(1, machine.full_weight), np.array([1, 3])
    kept = np.array([lines, weights, levels < bars[bands]])[:, : machine.most_votes]
    counters = (np.bincount(kept[0], each, machine.lines) for each in (kept[1], kept[1] * kept[2]))
    reading = Chip(machine, table).reader.open(Bank(*counters))
    passes = [
        {"lines": rng.integers(machine.lines, size=most).tolist(), "counts": counts}
        for counts in (0, (1 << most) - 1, 1 << most - 1)
    ]

    async def voter(ctx):
        ctx.set(bank.bars, bars.tolist())
        ctx.set(bank.voted, 1)
        for vote in np.transpose([lines, weights, levels, bands]).tolist():
            ctx.set(bank.vote, dict(zip(("line", "weight", "level", "band"), vote, strict=True)))
            await ctx.tick()
        ctx.set(bank.vote.weight, 0)
        ctx.set(bank.last, 1)
        await ctx.tick()
        ctx.set(bank.voted, 0)
        for _ in passes:
            await ctx.tick().until(dut.others.ready & dut.others.valid)
        ctx.set(bank.release, 1)
        await ctx.tick()
        ctx.set(bank.release, 0)
        await ctx.tick().until(~bank.full)

    takes = [(dut.found, len(passes)), (bank.sent, kept.shape[1] + 1)]
    cycles = len(passes) * dut.cycles(machine) + 3 * votes + 9
    found, sent = drive(
        m, [(dut.others, passes, bank.full)], takes, stall=stall, cycles=cycles, beside=voter
    )
    for each, asked in zip(found, passes, strict=True):
        others = [line for n, line in enumerate(asked["lines"]) if asked["counts"] >> n & 1]
        assert each == reading.best(others)._asdict()
    assert [list(each.values()) for each in sent] == [*kept.T.tolist(), [0, 0, 0]]
