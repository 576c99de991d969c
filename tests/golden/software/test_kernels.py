"""Each compiled loop equals its NumPy."""

import numpy as np
import pytest
from scipy import ndimage, special

from stochloc.golden.software import kernels
from stochloc.golden.software.network import trained

RNG = np.random.default_rng(0)
TABLE = RNG.normal(0, 3, (40, 21)).astype(np.float32)


def test_the_hinge_is_close_to_softplus():
    excess = np.linspace(-9, 9, 181, dtype=np.float32)
    assert np.abs(kernels.hinge(excess) - np.logaddexp(0, excess)).max() < 0.2


def test_gains_and_supports():
    expected = kernels.hinge(TABLE - TABLE[0]) * TABLE[1]
    np.testing.assert_allclose(kernels.supports(TABLE, *TABLE[:2]), expected, atol=1e-4)
    np.testing.assert_allclose(kernels.gains(TABLE, *TABLE[:2]), expected.sum(axis=1), atol=1e-3)


@pytest.mark.parametrize("terms", [2, 6, 10])
def test_totals(terms):
    rows = RNG.integers(40, size=(7, terms), dtype=np.uint32)
    weights = RNG.normal(size=rows.shape).clip(0).astype(np.float32)
    np.testing.assert_allclose(kernels.totals(TABLE, rows), TABLE[rows].sum(axis=1), atol=1e-4)
    expected = (TABLE[rows] * weights[..., None]).sum(axis=1)
    np.testing.assert_allclose(kernels.weighted_totals(TABLE, rows, weights), expected, atol=1e-4)


def test_highest():
    evidences = TABLE.reshape(2, 20, 21)
    pooled = kernels.highest(evidences, np.array([0, 3]))
    assert np.array_equal(pooled, [evidences[0], ndimage.maximum_filter1d(evidences[1], 7, axis=0)])


@pytest.mark.parametrize("name", ["gain", "sitters", "walkers"])
def test_a_network(name):
    hidden, biases, output, offset = network = trained(name)
    features = RNG.normal(size=(hidden.shape[1], 300))
    logits = output @ np.maximum(hidden @ features + biases[:, None], 0) + offset
    np.testing.assert_allclose(network.chances(features), special.expit(logits), atol=1e-4)
