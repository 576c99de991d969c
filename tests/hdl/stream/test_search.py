import random
from itertools import product

import pytest

from stochloc.golden.search import Found, search
from stochloc.hdl.stream.reader import Reader
from stochloc.hdl.stream.search import Search
from tests.hdl.driver import drive, plain, shapes, stalls


@shapes
@stalls
@pytest.mark.parametrize("seed", range(3))
def test_talkers_are_the_models_in_no_more_scans_than_it_states(machine, seed, stall):
    dut, least, scans = Search(machine), machine.least_chip_score, []

    def best(others):
        rng = random.Random(f"{seed} {sorted(others)}")
        score = rng.choice([0, 1, least, least + 1, *[machine.most_score] * 4])
        return Found(rng.randrange(machine.lines), score, score // 3)

    async def reader(ctx):
        while True:
            *_, valid, others = await ctx.tick().sample(dut.others.valid, dut.others.payload)
            if not valid:
                continue
            lines = enumerate(plain(others.lines))
            scans.append(sorted(line for at, line in lines if others.counts >> at & 1))
            ctx.set(dut.found.payload, best(scans[-1])._asdict())
            ctx.set(dut.found.valid, 1)
            await ctx.tick()
            ctx.set(dut.found.valid, 0)

    asked = list(product(range(machine.max_talkers + 1), (0, 1)))

    async def encoder(ctx):
        for most, guess in asked:
            expected = []

            def noted(others, expected=expected):
                expected.append(sorted(others))
                return best(others)

            found, places = search(noted, least, most, guess=guess), []
            await ctx.tick().until(dut.counts.valid)
            ctx.set(dut.places.ready, 1)
            for _ in range(2 * machine.max_talkers):
                places.append(Found(**plain(ctx.get(dut.places.payload))))
                await ctx.tick()
            ctx.set(dut.places.ready, 0)
            assert places[: ctx.get(dut.counts.payload)] == found
            assert places == 2 * places[: machine.max_talkers]
            assert scans == expected
            assert len(scans) <= machine.max_talkers + 1
            scans.clear()
            ctx.set(dut.counts.ready, 1)
            await ctx.tick()
            ctx.set(dut.counts.ready, 0)

    sends = [(dut.requests, [{"most": most, "guess": guess} for most, guess in asked])]
    own = dut.cycles(machine) - (machine.max_talkers + 1) * (Reader.cycles(machine) - 2)
    cycles = len(asked) * (own + 2 * machine.max_talkers + 2)
    drive(dut, sends, [], stall=stall, cycles=cycles, beside=encoder, background=reader)
