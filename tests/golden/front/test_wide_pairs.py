import numpy as np
import pytest

from stochloc.golden.front.wide_pairs import Coincidences, contrast, highest
from tests.golden.front.signals import FRONT, noise, whole


@pytest.mark.parametrize("delay", [-FRONT.wide_reach, -1, 0, 40, FRONT.wide_reach])
def test_the_evidence_peaks_at_the_true_lag_in_every_segment(delay):
    first, second = FRONT.wide_pairs[0]
    bands = whole(noise(4, 2, FRONT.block_samples) * 4)
    bands[first] = np.roll(bands[second], delay, axis=1)
    evidence = contrast(FRONT, Coincidences(FRONT).run(bands))
    assert {*evidence[:, 0].argmax(axis=1)} == {FRONT.wide_reach + delay}
    assert evidence[:, 0].max(axis=1).min() == 7
    assert evidence[:, 1:].mean() < 1


def test_peaks_meet_across_the_join_of_two_blocks_and_opposite_signs_count_against():
    (first, second), pairs = FRONT.wide_pairs[0], Coincidences(FRONT)
    before, after = np.zeros((2, 4, 2, FRONT.block_samples), np.float32)
    before[second, 0, -3], after[first, 0, 4] = 12, -16
    pairs.run(before)
    counts = pairs.run(after)
    assert counts[0, 0, FRONT.wide_reach + 7] == counts.sum() == -2 * 3


def test_a_line_gets_the_highest_evidence_within_its_span():
    evidence = np.float32([[5, 0, 1, 2, 0, 7]])
    found = highest(evidence, np.array([2, 2, 2, 4]), np.array([0, 1, 2, 1]))
    assert found.ravel().tolist() == [1, 2, 5, 7]
