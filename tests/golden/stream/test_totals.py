from dataclasses import replace

import numpy as np

from stochloc.golden.front.front_end import Heard
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream.geometry import make_table, parameters_for
from stochloc.golden.stream.totals import Totals

MACHINE = parameters_for(PAPER_ROOM, {})
DELAYS = make_table(PAPER_ROOM, MACHINE).delays(MACHINE)
RNG = np.random.default_rng(0)
CLOSE = RNG.integers(1 << MACHINE.evidence_bits, size=(2, MACHINE.delays, 100))
WIDE = RNG.integers(8, size=(MACHINE.segments, len(MACHINE.wide_pairs), MACHINE.wide_lags))
HEARD = Heard(None, np.float32(CLOSE), np.float32(WIDE), None)


def test_a_total_is_every_pairs_evidence_at_the_lines_delay():
    totals = Totals(MACHINE, DELAYS).run(HEARD)
    for line, column in RNG.integers([1024, 100], size=(50, 2)):
        delays = DELAYS.close(MACHINE.close_pairs)[:, line] + MACHINE.close_reach
        lags = DELAYS.wide(MACHINE.wide_pairs)[:, line] + MACHINE.wide_reach
        near = np.abs(np.arange(MACHINE.wide_lags) - lags[:, None]) <= DELAYS.spans[line]
        close = CLOSE[[0, 1], delays, column].sum() << MACHINE.rule.close_shift
        assert totals[line, column] == close + (WIDE[column // 10] * near).max(axis=1).sum()


def test_longer_bit_streams_come_closer_to_the_sums():
    sums, short, long = (Totals(replace(MACHINE, cycles=n), DELAYS).run(HEARD) for n in (0, 8, 64))
    assert np.abs(long - sums).mean() < np.abs(short - sums).mean() / 2
    assert np.corrcoef(long.ravel(), sums.ravel())[0, 1] > 0.9
