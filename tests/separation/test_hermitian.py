import numpy as np
import pytest
from numpy.testing import assert_allclose

from stochloc.separation import hermitian
from stochloc.separation.hermitian import adjoint
from tests.mixing import complex_noise

pytestmark = pytest.mark.parametrize("size", [2, 3, 8])


def positive_definite(size):
    factors = complex_noise(5, 2, size, 4 * size)
    return factors @ adjoint(factors) / size


def test_packed_products_give_quadratic_forms_and_scatter(size):
    x, matrices = complex_noise(5, size, 7), positive_definite(size)
    products, weights = hermitian.outer_products(x), np.abs(complex_noise(5, 2, 7))
    forms = np.einsum("bit,bnij,bjt->bnt", x.conj(), matrices, x).real
    assert_allclose(hermitian.quadratic_forms(matrices, products), forms, rtol=1e-4)
    sums = np.einsum("bnt,bit,bjt->bnij", weights, x, x.conj())
    assert_allclose(hermitian.scatter(weights, products), sums, atol=1e-4)


def test_invert_agrees_with_lapack(size):
    matrices = positive_definite(size)
    inverses, log_determinants = hermitian.invert(matrices)
    assert_allclose(inverses, np.linalg.inv(matrices), atol=1e-5)
    assert_allclose(log_determinants, np.linalg.slogdet(matrices)[1], rtol=1e-5)


def test_diagonalise_does_both_matrices_at_once(size):
    matrices = positive_definite(size)
    part, whole = matrices[:, 0], matrices.sum(axis=1)
    rows, values = hermitian.diagonalise(part, whole)
    assert_allclose(rows @ whole @ adjoint(rows) - np.eye(size), 0, atol=1e-5)
    assert_allclose(rows @ part @ adjoint(rows), values[..., None] * np.eye(size), atol=1e-5)
