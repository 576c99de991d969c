"""The steps from samples to evidence, each against what it should measure."""

import numpy as np
import pytest
from scipy import signal

from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream.arithmetic import BitTrue, Exact
from stochloc.golden.stream.close_pairs import ClosePairs
from stochloc.golden.stream.geometry import parameters_for
from stochloc.golden.stream.whitening import Whitener
from stochloc.golden.stream.wide_pairs import WidePairs

MACHINE = parameters_for(PAPER_ROOM, {})


def noise(seed=0, size=5000):
    return np.random.default_rng(seed).standard_normal((4, size))


@pytest.mark.parametrize("level", [3, 300])
def test_a_resonance_comes_out_white_at_the_same_size_whatever_its_level(level):
    coloured = signal.lfilter([1], [1, -1.3, 0.85], noise()[[0, 0, 2, 2]] * level)
    white = Whitener(MACHINE, BitTrue()).run(np.rint(coloured).astype(np.int32)).samples[:, 1000:]
    _, power = signal.welch(white[0], nperseg=32)
    assert power[2:-1].max() < 2 * power[2:-1].min()
    assert 0.6 < np.abs(white).mean() / MACHINE.nominal < 1.6
    assert np.array_equal(white[0], white[1])


def test_the_integer_whitener_follows_the_exact_one():
    samples = np.rint(signal.lfilter([1], [1, -0.9], noise() * 200))
    ours = Whitener(MACHINE, BitTrue()).run(samples.astype(np.int32)).samples
    exact = Whitener(MACHINE, Exact()).run(samples).samples
    assert np.corrcoef(ours[0], exact[0])[0, 1] > 0.95


@pytest.mark.parametrize("steps", [-75, -9, 0, 23, 70])
def test_the_evidence_peaks_at_the_true_fractional_delay(steps):
    spectrum = np.fft.rfft(noise()[0] * 10) * (np.arange(2501) < 2200)
    later = np.fft.irfft(spectrum * np.exp(-2j * np.pi * np.arange(2501) / 5000 * steps / 16))
    samples = np.rint([later, np.fft.irfft(spectrum)] * 2).astype(np.int32)
    evidence = ClosePairs(MACHINE, BitTrue()).run(samples)
    assert evidence.sum(axis=2).argmax(axis=1).tolist() == [MACHINE.close_reach + steps] * 2


def test_wide_counts_are_plain_sums_across_the_join_of_two_blocks():
    samples, reach = np.rint(noise(size=10_000) * 15), MACHINE.wide_reach
    pairs = WidePairs(MACHINE)
    _, counts = (pairs.run(block) for block in np.split(samples, 2, axis=1))
    signs = (samples >= MACHINE.clip_level) * 1 - (samples < -MACHINE.clip_level)
    for (first, second), row in zip(MACHINE.wide_pairs, counts, strict=True):
        still = signs[first, 5000 - reach : -reach]
        sums = [still @ signs[second, 5000 - lag :][:5000] for lag in range(2 * reach + 1)]
        assert row.tolist() == sums


def test_a_block_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="not a block"):
        Whitener(MACHINE, Exact()).run(noise(size=4000))
