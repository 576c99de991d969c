from dataclasses import replace

import numpy as np

from stochloc.golden.stream.arithmetic import BitTrue
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.golden.stream.search import Support, Trust
from stochloc.golden.stream.tables import Bars

MACHINE = StreamParameters(microphones=3, close_pairs=((0, 1),), wide_pairs=((0, 2),))


def support(totals, noise=(False, False), knee=1.0):
    bars = Bars(chance=10, noise=20, margin=3)
    machine = replace(MACHINE, knee=knee)
    return Support(machine, BitTrue(), bars, np.array(totals, np.int16), np.array([noise]))


def test_a_line_gets_what_passes_chance_and_the_other_talkers_margin():
    lines = support([[40, 12], [44, 30], [42, 9]])
    assert lines(()).tolist() == [32, 54, 32]
    assert lines((0,)).tolist() == [1, 1 + 15, 1]


def test_what_passes_the_knee_counts_three_times():
    assert support([[25, 0], [40, 0]], knee=20 / 63)(()).tolist() == [15, 20 + 3 * 10]


def test_a_good_fit_to_noise_counts_against_a_line():
    assert support([[40, 18], [40, 35], [12, 60]], noise=(False, True))(()).tolist() == [30, 15, 1]


def test_another_talkers_lags_keep_a_quarter_of_their_counts():
    counts = np.zeros((1, MACHINE.wide_lags), np.int32)
    counts[0, :5] = 400, -900, 30, 80, -5
    lows, spans = np.array([[0, 0, 2, 4]]), np.array([[1, 3, 1, 0]])
    trust = Trust(MACHINE, Table(np.zeros((1, 4), int), lows, spans, np.zeros(4, int)), counts)
    prior = 8 << MACHINE.trust
    assert (trust(()) - prior).tolist() == [400, 400, 80, 0]
    assert (trust((0, 1)) - prior).tolist() == [100, 100, 20, 0]
