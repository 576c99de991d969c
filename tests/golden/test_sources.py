import numpy as np
import pytest
from scipy.signal import max_len_seq
from scipy.stats import chi2, qmc

from stochloc.golden import sources
from stochloc.golden.sources import LFSR_TAPS, LFSR_WIDTH, SOURCES, seeds


def numbers(source, cycles, columns=90, bits=8, seed=0):
    return sources.numbers(source, sources=columns, bits=bits, seed=seed, cycles=cycles).astype(int)


def test_the_lfsr_has_full_period():
    """x^(2^31) = x modulo the polynomial, so the order of x divides 2^31 - 1, which is prime."""
    polynomial, power = sum(1 << tap for tap in (*LFSR_TAPS, LFSR_WIDTH)), 0b10
    for _ in range(LFSR_WIDTH):
        power = int("0".join(f"{power:b}"), 2)  # squared, over GF(2)
        while power.bit_length() > LFSR_WIDTH:
            power ^= polynomial << power.bit_length() - 1 - LFSR_WIDTH
    assert power == 0b10
    period = 2**LFSR_WIDTH - 1
    assert np.all(period % np.arange(2, int(period**0.5) + 1))


@pytest.mark.parametrize("bits", [2, 8, 13])
def test_lfsr_numbers_are_scipys_sequence(bits):
    state = seeds(0, 2, LFSR_WIDTH)[1] >> np.arange(LFSR_WIDTH) & 1
    sequence, _ = max_len_seq(LFSR_WIDTH, state, 2500 * bits, taps=LFSR_TAPS[1:])
    expected = sequence.reshape(-1, bits) @ (1 << np.arange(bits))
    assert np.array_equal(numbers("lfsr", 2500, 2, bits)[:, 1], expected)


def test_sobol_numbers_are_scipys_points():
    points = (qmc.Sobol(7, scramble=False).random(2048) * 256).astype(int)
    assert np.array_equal(numbers("sobol", 2048, 7), points ^ seeds(0, 7, 8))


@pytest.mark.parametrize("source", SOURCES)
def test_streams_are_unbiased(source):
    cycles = 1 << 14
    histograms = np.array([np.bincount(c, minlength=256) for c in numbers(source, cycles).T])
    statistic = np.sum((histograms - cycles / 256) ** 2 / (cycles / 256), axis=1)
    assert statistic.max() < chi2.ppf(1 - 1e-5, 255)


def test_no_column_is_a_shifted_copy_of_another():
    centred = numbers("lfsr", 4096) - 127.5
    centred /= np.linalg.norm(centred, axis=0)
    for lag in range(32):
        correlations = centred.T @ np.roll(centred, lag, axis=0) - np.eye(90) * (lag == 0)
        assert np.abs(correlations).max() < 5.5 / np.sqrt(4096)
