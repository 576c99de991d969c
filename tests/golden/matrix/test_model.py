from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stochloc.golden.matrix.evidence import probabilities
from stochloc.golden.matrix.exact import exact_frame
from stochloc.golden.matrix.model import MatrixModel, run_block
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.planes import pack_columns, unpack
from stochloc.golden.sources import SOURCES, Tape

MACHINE = MatrixParameters(lines=4, columns=3, cycles=64)


def frame(*lines, machine=MACHINE):
    return MatrixModel(machine).frame(np.repeat(lines, machine.columns).reshape(len(lines), -1))


@given(st.integers(1, 9), st.integers(2, 10), st.integers(1, 150), st.sampled_from(list(SOURCES)))
def test_bits_are_the_and_of_comparators(columns, bits, cycles, source):
    machine = MatrixParameters(
        lines=5, columns=columns, evidence_bits=bits, cycles=cycles, source=source, early_end=False
    )
    levels = np.random.default_rng(cycles).integers(1 << bits, size=(2, 5, columns)) | 2
    levels[:, 0] = 0
    numbers = Tape(source, columns=columns, bits=bits, seed=0).peek(2 * cycles)
    model = MatrixModel(machine)
    for each, drawn in zip(levels, np.split(numbers, 2), strict=True):
        expected = np.all((each >= drawn[:, None]) & (each > 0), axis=2)
        assert np.array_equal(model.line_bits(each), expected)
        assert np.array_equal(model.frame(each).counts, expected.sum(axis=0))


@pytest.mark.parametrize("source", SOURCES)
def test_counts_are_as_close_to_the_product_as_independent_bits(source):
    rng, errors = np.random.default_rng(0), []
    for seed in range(60):
        machine = MatrixParameters(lines=8, cycles=1024, early_end=False, source=source, seed=seed)
        levels = 255 - rng.poisson(rng.uniform(0.5, 6, (8, 1)), (8, 90))
        product = probabilities(levels, 8).prod(axis=1)
        counts = MatrixModel(machine).frame(levels).counts
        errors.append((counts - 1024 * product) / np.sqrt(1024 * product * (1 - product)))
    assert abs(np.mean(errors)) < 0.3
    assert np.std(errors) < 1.15


def test_a_tie_goes_to_the_lowest_line_after_a_full_run():
    tied = frame(0, 255, 10, 255)
    assert (tied.line, tied.cycles, tied.weight) == (1, 64, 64)


def test_a_clear_winner_ends_the_frame_and_is_weighed_by_the_cycle():
    won = frame(0, 10, 255, 10)
    assert (won.line, won.cycles, won.counts[2], won.weight) == (2, 8, 8, 64)


def test_counters_at_zero_cast_no_vote():
    for weighted in (True, False):
        assert frame(0, 0, 0, 0, machine=replace(MACHINE, weighted_votes=weighted)).weight == 0
    assert exact_frame(MACHINE, np.full((4, 3), -np.inf)).weight == 0


def test_every_block_draws_the_same_numbers():
    levels = np.random.default_rng(0).integers(200, 256, (3, 4, 3))
    first, second = (run_block(MACHINE, levels) for _ in range(2))
    assert all(np.array_equal(a.counts, b.counts) for a, b in zip(first, second, strict=True))


def test_the_exact_posterior_is_the_normalised_product():
    exact = exact_frame(MACHINE, np.log([[0.5, 0.5, 1], [1, 1, 0.75]]))
    assert np.allclose(exact.posterior, [0.25, 0.75])
    assert (exact.line, exact.weight) == (1, pytest.approx(48))


def test_planes_hold_bit_k_of_line_s_at_k_times_lines_plus_s():
    levels = np.array([[1, 0], [0, 0], [2, 3]], np.uint8)
    assert pack_columns(levels, 2) == [0b100_001, 0b100_100]
    assert unpack(0b100_001, 2, 3).tolist() == [1, 0, 2]
