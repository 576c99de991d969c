from dataclasses import replace

import numpy as np

from stochloc.golden.front.levels import Levels
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.search import Found
from stochloc.golden.stream.geometry import Table, parameters_for
from stochloc.golden.stream.support import Support

MACHINE = replace(parameters_for(PAPER_ROOM, {}), lines=2)
CHANCE, MARGIN, KNEE = MACHINE.chance, MACHINE.margin, MACHINE.knee


def support(beyond, weights=(1, 1), discounts=0):
    """Two sampled lines with a mean of 10, then lines `beyond` chance. Column 1 is quiet."""
    totals = np.float32([[8, 8], [13, 13], *(np.array(beyond) + 10 + CHANCE)])
    zeros = np.zeros(len(totals), int)
    table = Table(zeros[None], zeros, zeros + discounts, np.arange(len(totals)) < 2)
    levels = Levels(np.float32(weights), np.array([False, True]), np.zeros(0), None)
    return Support(MACHINE, table, totals, levels, False)


def test_a_line_gets_what_passes_chance_and_the_other_talkers_margin():
    lines = support([[3, -4], [MARGIN + 5, 2]])
    assert lines.scores(()).tolist() == [0, 0, 3, MARGIN + 7]
    assert lines.scores([2]).tolist() == [0, 0, 0, 2]


def test_what_passes_the_knee_counts_three_times():
    assert support([[KNEE + 10, 0]]).scores(())[2] == KNEE + 30


def test_the_first_best_line_wins_with_its_weights_its_prior_and_its_quiet_part():
    lines = support([[1, 1], [3, 5], [3, 5]], weights=(4, 2), discounts=1)
    assert lines.best(()) == Found(3, 22 * 3 // 4, 10 * 3 // 4)
