"""Each compiled loop equals its NumPy."""

import numpy as np
import pytest
from scipy import ndimage

from stochloc.golden.software import kernels

RNG = np.random.default_rng(0)
TABLE = RNG.normal(0, 3, (40, 21)).astype(np.float32)


def test_the_hinge_is_close_to_softplus():
    excess = np.linspace(-9, 9, 181, dtype=np.float32)
    assert np.abs(kernels.hinge(excess) - np.logaddexp(0, excess)).max() < 0.2


def test_gains():
    expected, steps = kernels.hinge(TABLE - TABLE[0]) * TABLE[1], RNG.integers(4, size=21)
    np.testing.assert_allclose(kernels.gains(TABLE, *TABLE[:2]), expected.sum(axis=1), atol=1e-3)
    by_step = kernels.step_gains(TABLE.T.copy(), *TABLE[:2], steps, 4)
    np.testing.assert_allclose(by_step, np.eye(4)[steps].T @ expected.T, atol=1e-3)


@pytest.mark.parametrize("terms", [2, 6, 10])
def test_totals(terms):
    rows = RNG.integers(40, size=(7, terms), dtype=np.uint32)
    weights = RNG.normal(size=rows.shape).clip(0).astype(np.float32)
    np.testing.assert_allclose(kernels.totals(TABLE, rows), TABLE[rows].sum(axis=1), atol=1e-4)
    expected = (TABLE[rows] * weights[..., None]).sum(axis=1)
    np.testing.assert_allclose(kernels.weighted_totals(TABLE, rows, weights), expected, atol=1e-4)


@pytest.mark.parametrize("span", [1, 3, 6, 15])
def test_highest(span):
    evidences = TABLE.reshape(2, 20, 21)
    pooled = kernels.highest(evidences, np.array([0, span]))
    expected = ndimage.maximum_filter1d(evidences[1], 2 * span + 1, axis=0)
    assert np.array_equal(pooled, [evidences[0], expected])
