from dataclasses import replace

import numpy as np
import pytest

from stochloc.hdl.stream import scanner
from stochloc.hdl.stream.scanner import Scanner
from stochloc.hdl.stream.totals import Step
from stochloc.sim.stream.cases import random_table
from tests.hdl.driver import drive, plain, shapes, stalls
from tests.hdl.stream.blocks import table_words

LATE_CYCLES = 3


@shapes
@stalls
@pytest.mark.parametrize("sharing", [1, 4])
def test_a_scan_takes_its_steps_in_order_and_finds_the_first_best_line(
    machine, stall, sharing, monkeypatch
):
    machine = replace(machine, lines=machine.lines * sharing)
    monkeypatch.setattr(scanner, "_OCTAVES", machine.lines // sharing)
    dut, rng, most = Scanner(machine), np.random.default_rng(0), machine.max_talkers
    table, sums = random_table(machine, rng), 4 ** rng.integers(6, size=(2, machine.lines)) + 3
    words, seen = table_words(table), []
    scans = [
        {"lines": rng.integers(machine.lines, size=most).tolist(), "counts": counts}
        for counts in (0, 1 << most - 1, (1 << most) - 1)
    ]

    async def neighbours(ctx):
        """The table, and sums that come some lines late."""
        line, coming, waiting = 0, [None] * LATE_CYCLES, False
        while True:
            ctx.set(dut.lines.ready, ready := rng.random() >= stall)
            ports = dut.table.en, dut.table.addr, dut.lines.valid, dut.lines.payload
            *_, reading, address, valid, offer = await ctx.tick().sample(*ports)
            assert valid or not waiting, "an offer is withdrawn"
            waiting = valid and not ready
            coming.append(None)
            if valid and ready:
                seen.append((offer.step, line))
                assert plain(offer.word)["discount"] == words[line]["discount"]
                if offer.step in (Step.SCORE, Step.QUIET):
                    tag = {name: words[line][name] for name in ("discount", "last")} | {
                        "line": offer.line
                    }
                    coming[-1] = {"sum": int(sums[int(offer.step == Step.QUIET), line]), "tag": tag}
            if reading:
                ctx.set(dut.table.data, words[line := address])
            ctx.set(dut.sums.valid, coming[0] is not None)
            ctx.set(dut.sums.payload, coming.pop(0) or {})

    sends, takes, cycles = [(dut.others, scans)], [(dut.found, 3)], 3 * dut.cycles(machine)
    [found] = drive(dut, sends, takes, stall=stall, cycles=cycles, background=neighbours)
    scores, quiet = sums * (4 - table.discounts) // 4
    best = scores.argmax()
    assert found == 3 * [{"line": best, "score": scores[best], "quiet": quiet[best]}]
    for scan in scans:
        expected = [(Step.FORGET, 0), *((Step.SAMPLE, n) for n in np.flatnonzero(table.sampled))]
        others = enumerate(scan["lines"])
        expected += [(Step.EXPLAIN, line) for n, line in others if scan["counts"] >> n & 1]
        end = seen.index((Step.QUIET, best))
        steps, scored = zip(*seen[len(expected) : end], strict=True)
        assert seen[: len(expected)] == expected
        assert set(steps) == {Step.SCORE}
        assert list(scored) == sorted({*scored, machine.lines - 1})
        for line, score in enumerate(scores[:-1]):
            shared = scores[line - line % sharing :][:sharing].max()
            if not scan["counts"] or score >= scores[: line + 1].max():
                assert line in scored
            elif 2 * max(shared, 8) <= scores[: max(line - LATE_CYCLES, 0)].max(initial=0):
                assert line not in scored
        del seen[: end + 1]
    assert not seen
