import random

import pytest

from stochloc.golden.search import Found
from stochloc.golden.stream.chip import Report, Vote
from stochloc.golden.stream.packets import encode_report
from stochloc.hdl.front.levels import verdict_layout
from stochloc.hdl.stream.bank import kept_vote
from stochloc.hdl.stream.packets import Encoder
from stochloc.hdl.stream.stress import pick_layout
from tests.hdl.driver import drive, shapes, stalls


@shapes
@stalls
@pytest.mark.parametrize("bank", [False, True])
def test_packets_are_the_models(machine, stall, bank):
    dut = Encoder(
        machine.max_talkers,
        pick_layout(machine),
        verdict_layout(machine),
        kept_vote(machine) if bank else None,
    )
    rng, words, picks, votes, expected = random.Random(0), [], [], [], []
    for count in 2 * [*range(machine.max_talkers + 1)]:
        limits = machine.lines, machine.most_score, machine.most_score
        found = [Found(*map(rng.randrange, limits)) for _ in range(machine.max_talkers)]
        levels = [rng.randrange(256) for _ in range(machine.microphones)]
        dead, steady, lost = rng.randrange(machine.microphones), rng.randrange(2), rng.randrange(2)
        picks += [{"line": each.line, "score": each[part]} for part in (1, 2) for each in found]
        cast = [Vote(rng.randrange(machine.lines), 1 + 100 * n, n % 2) for n in range(count % 3)]
        votes += [each._asdict() for each in (*cast, Vote(0, 0, 0))]
        verdict = {"steady": steady, "dead": 1 << dead, "loudest": levels}
        words.append({"count": count, "verdict": verdict, "lost": lost})
        report = Report(
            found=found[:count],
            levels=levels,
            dead=[dead],
            steady=steady,
            lost=lost,
            bank=cast if bank else None,
        )
        packet = encode_report(report)
        expected += [{"data": byte, "last": n == len(packet)} for n, byte in enumerate(packet, 1)]
    sends = [(dut.reports, words), (dut.picks, picks)] + ([(dut.votes, votes)] if bank else [])
    cycles = dut.CYCLES * (len(expected) + 6 * len(picks))
    assert drive(dut, sends, [(dut.packets, len(expected))], stall=stall, cycles=cycles) == [
        expected
    ]
