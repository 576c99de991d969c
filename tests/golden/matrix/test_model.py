from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stochloc.golden.matrix import streams
from stochloc.golden.matrix.draws import Draws, numbers
from stochloc.golden.matrix.evidence import probabilities
from stochloc.golden.matrix.exact import exact_block
from stochloc.golden.matrix.fusion import tally
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.planes import pack, unpack
from stochloc.golden.matrix.results import Load, Marks
from stochloc.golden.matrix.streams import line_streams, stream_bits
from stochloc.golden.sources import SOURCES
from stochloc.sim.matrix.cases import SHARED, stress_load

MACHINE = MatrixParameters(lines=4, columns=3, frames=1, cycles=64, early_end=True)


def run(machine, levels):
    levels = np.asarray(levels, np.uint16)
    return run_block(replace(machine, frames=len(levels)), Load(levels, Marks.even(len(levels))))


def frame(*lines, machine=MACHINE, frames=1):
    return run(machine, np.broadcast_to(np.c_[[*lines]], (frames, len(lines), machine.columns)))


def line_bits(machine, levels):
    return stream_bits(np.concatenate([*line_streams(machine, levels)]), machine.stream_bits)


@given(st.integers(1, 9), st.integers(2, 10), st.integers(1, 150), st.sampled_from(list(SOURCES)))
def test_bits_are_the_and_of_comparators(columns, bits, cycles, source):
    machine = MatrixParameters(
        lines=5, columns=columns, frames=2, evidence_bits=bits, cycles=cycles, source=source
    )
    levels = np.random.default_rng(cycles).integers(1 << bits, size=(2, 5, columns), dtype="u2") | 2
    levels[:, 0] = 0
    drawn = numbers(Draws.of(machine), range(2), cycles)
    expected = np.all((levels[..., None] >= drawn[:, None]) & (levels[..., None] > 0), axis=2)
    assert np.array_equal(line_bits(machine, levels), expected)
    assert np.array_equal(run(machine, levels).counts, expected.sum(axis=2))


def test_working_in_pieces_changes_nothing(monkeypatch):
    load = stress_load(SHARED, np.random.default_rng(0))
    whole = run_block(SHARED, load)
    monkeypatch.setattr(streams, "_PIECE", 200)
    assert len([*line_streams(SHARED, load.levels)]) > 2
    np.testing.assert_equal(run_block(SHARED, load), whole)


@pytest.mark.parametrize("arithmetic", ["stochastic", "log"])
@given(st.integers(0, 1000))
def test_sharing_changes_no_count_and_no_vote(arithmetic, seed):
    shared = replace(SHARED, arithmetic=arithmetic)
    load = stress_load(shared, np.random.default_rng(seed))
    spread = load._replace(levels=shared.sharing.spread(load.levels))
    np.testing.assert_equal(
        run_block(shared, load), run_block(replace(shared, sharing=None), spread)
    )


def spread_of_counts(**settings):
    """The mean and the spread of 90-column counts' errors, where independent bits have 0 and 1."""
    machine, rng = MatrixParameters(lines=8, **settings), np.random.default_rng(0)
    levels = 255 - rng.poisson(rng.uniform(0.5, 6, (60, 8, 1)), (60, 8, 90))
    product = probabilities(machine)[levels].prod(axis=2)
    errors = (run(machine, levels).counts - 1024 * product) / np.sqrt(
        1024 * product * (1 - product)
    )
    return errors.mean(), errors.std()


@pytest.mark.parametrize("settings", [{}, {"source": "sobol"}, {"sources": 30}], ids=str)
def test_counts_are_as_close_to_the_product_as_independent_bits(settings):
    bias, spread = spread_of_counts(**settings)
    assert abs(bias) < 0.3
    assert spread < 1.15


def test_one_source_for_all_columns_biases_the_product():
    assert abs(spread_of_counts(sources=1)[0]) > 0.3


def test_the_papers_tie_goes_to_the_lowest_line_after_a_full_run():
    tied = frame(0, 255, 10, 255, machine=replace(MACHINE, ties="lowest"), frames=20)
    assert ({*tied.lines}, {*tied.cycles}, {*tied.weights}) == ({1}, {64}, {64})


@pytest.mark.parametrize("first", [0, 3, 14, 21])
def test_a_fair_tie_has_no_lean(first):
    levels = np.zeros(25)
    levels[first : first + 4] = 255
    lines = frame(*levels, machine=replace(MACHINE, lines=25), frames=2000).lines
    assert {*lines} == {*range(first, first + 4)}
    assert np.mean(lines < first + 2) == pytest.approx(0.5, abs=0.3)
    pairs = frame(
        *np.isin(range(25), [first, 24 - first]) * 255,
        machine=replace(MACHINE, lines=25),
        frames=2000,
    )
    assert np.mean(pairs.lines) == pytest.approx(12, abs=0.8)


def test_a_clear_winner_ends_the_frame_and_is_weighed_by_the_cycle():
    won = frame(0, 10, 255, 10)
    assert np.ravel([won.lines, won.cycles, won.counts[:, 2], won.weights]).tolist() == [
        2,
        8,
        8,
        64,
    ]


@pytest.mark.parametrize(
    "settings", [{}, {"weighted_votes": False}, {"arithmetic": "log"}], ids=str
)
def test_counters_at_zero_cast_no_vote(settings):
    machine = replace(MACHINE, **settings)
    assert frame(0, 0, 0, 0, machine=machine).weights == 0
    assert exact_block(machine, [np.full((1, 4, 3), -np.inf)], Marks.even(1)).weights == 0


def test_logarithms_vote_and_weigh_as_the_product_does():
    machine = MatrixParameters(lines=9, columns=4, frames=50, arithmetic="log", cycles=4096)
    levels = np.random.default_rng(0).integers(200, 256, (50, 9, 4))
    products, votes = probabilities(machine)[levels].prod(axis=2), run(machine, levels)
    assert products[range(50), votes.lines] == pytest.approx(products.max(axis=1), rel=1e-5)
    assert votes.weights == pytest.approx(4096 * products.max(axis=1), rel=0.07)
    assert np.allclose(votes.posteriors, products / products.sum(axis=1, keepdims=True))


def test_every_block_draws_the_same_numbers_and_every_frame_its_own():
    first, second = (frame(200, 220, 240, 250, frames=9).counts for _ in range(2))
    assert np.array_equal(first, second)
    assert len(np.unique(first, axis=0)) > 4


@pytest.mark.parametrize("cycles", [16, 200])
def test_streams_flip_at_the_rate_given(cycles):
    machine = MatrixParameters(lines=50, columns=3, frames=40, cycles=cycles)
    levels = np.random.default_rng(0).integers(128, 256, (40, 50, 3), np.uint8)
    flipped = line_bits(machine, levels) ^ line_bits(replace(machine, stream_flips=0.1), levels)
    assert flipped.mean() == pytest.approx(0.1, rel=0.05)
    assert flipped.mean(axis=(0, 1)) == pytest.approx(np.full(cycles, 0.1), abs=0.03)


def test_stored_levels_flip_at_the_rate_given_and_the_callers_stay_whole():
    machine = MatrixParameters(lines=500, columns=1, arithmetic="log", level_flips=0.05)
    levels = np.full((20, 500, 1), 0x5A, np.uint16)
    flipped = run(machine, levels).counts ^ 0x5A
    assert np.mean(flipped[..., None] >> np.arange(8) & 1, axis=(0, 1)) == pytest.approx(
        0.05, abs=0.01
    )
    assert np.all(levels == 0x5A)


def test_the_bank_sums_votes_by_their_worth_and_quiet_ones_apart():
    machine = replace(MACHINE, frames=3, worth_bits=3)
    marks = Marks(np.array([5, 2, 0]), np.array([False, True, True]))
    levels = np.zeros((3, 4, 3), np.uint8)
    levels[:, 2] = 255
    bank = tally(run_block(machine, Load(levels, marks)), marks)
    assert np.array_equal(bank, [[0, 0, 7 * 64, 0], [0, 0, 2 * 64, 0]])


def test_the_exact_posterior_is_the_normalised_product():
    exact = exact_block(MACHINE, [np.log([[[0.5, 0.5, 1], [1, 1, 0.75]]])], Marks.even(1))
    assert np.allclose(exact.posteriors, [0.25, 0.75])
    assert (exact.lines, exact.weights) == (1, pytest.approx(48))


def test_planes_hold_bit_k_of_lane_s_at_k_times_lanes_plus_s():
    assert pack(np.array([[1, 0, 2], [0, 0, 3]], np.uint8), 2) == [0b100_001, 0b100_100]
    assert unpack(0b100_001, 2, 3).tolist() == [1, 0, 2]
