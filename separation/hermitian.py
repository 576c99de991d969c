"""Algebra on thousands of small Hermitian matrices at once.

A Hermitian matrix A is packed as the real vector Re A + Im A. Packing keeps inner products, so
both the quadratic forms xᴴAx and the weighted sums of xxᴴ become one real matrix product a bin.
"""

from __future__ import annotations

import math

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .spectra import TINY, groups, power


def adjoint(matrices: Complexes) -> Complexes:
    return matrices.conj().mT


def outer_products(spectra: Complexes) -> Floats:
    """Each xxᴴ, packed: from (bins, channels, frames) to (bins, channels², frames)."""
    bins, channels, frames = spectra.shape
    products = np.empty((bins, channels, channels, frames), spectra.real.dtype)
    for group in groups(bins, 2 * channels**2 * frames):
        real, imaginary = spectra[group].real.copy(), spectra[group].imag.copy()
        np.multiply((real + imaginary)[:, :, None], real[:, None], out=products[group])
        products[group] += (imaginary - real)[:, :, None] * imaginary[:, None]
    return products.reshape(bins, channels**2, frames)


def directions(spectra: Complexes) -> Floats:
    """The same for each x scaled to unit length."""
    return outer_products(spectra * (power(spectra).sum(axis=1, keepdims=True) + TINY) ** -0.5)


def quadratic_forms(matrices: Complexes, products: Floats) -> Floats:
    """xᴴAx for each A of `matrices` (bins, n, channels, channels): shape (bins, n, frames)."""
    packed = (matrices.real + matrices.imag).reshape(*matrices.shape[:2], -1)
    return np.asarray(packed.astype(products.dtype, copy=False) @ products)


def scatter(weights: Floats, products: Floats) -> Complexes:
    """Σ w xxᴴ over the frames, for `weights` (bins, n, frames): (bins, n, channels, channels)."""
    channels = math.isqrt(products.shape[1])
    packed = (weights @ products.mT).reshape(*weights.shape[:2], channels, channels)
    return np.asarray(packed * (0.5 + 0.5j) + packed.mT * (0.5 - 0.5j))


def weighted_covariances(weights: Floats, spectra: Complexes) -> Complexes:
    """What `scatter` gives, straight from the `spectra`: the quicker way to get it only once."""
    bins, channels, frames = spectra.shape
    sums = np.empty((*weights.shape[:2], channels, channels), spectra.dtype)
    for group in groups(bins, weights[0].size * channels):
        weighted = weights[group, :, None].astype(spectra.dtype) * spectra[group, None]
        products = weighted.reshape(len(weighted), -1, frames) @ adjoint(spectra[group])
        sums[group] = products.reshape(sums[group].shape)
    return sums


def conditioned(matrices: Complexes, loading: float) -> Complexes:
    """`matrices` scaled to a mean diagonal of one, with `loading` added to the diagonal."""
    size = matrices.shape[-1]
    traces = np.einsum("...ii->...", matrices.real)[..., None, None]
    return np.asarray(matrices * (size / (traces + TINY)) + np.eye(size, dtype="f4") * loading)


def invert(matrices: Complexes) -> tuple[Complexes, Floats]:
    """The inverses and log determinants of positive definite `matrices`.

    Gauss-Jordan elimination across the whole stack; LAPACK's overhead for each matrix outweighs
    the arithmetic at these sizes.
    """
    work = np.moveaxis(matrices, (-2, -1), (0, 1)).copy()
    log_determinants = np.zeros_like(work[0, 0].real)
    for k in range(len(work)):
        pivot, factors = work[k, k].real.copy(), work[:, k].copy()
        log_determinants += np.log(pivot)
        factors[k], work[:, k] = 0, 0
        work[k, k] = 1
        work[k] *= 1 / pivot
        work -= factors[:, None] * work[k]
    return np.moveaxis(work, (0, 1), (-2, -1)), log_determinants


def diagonalise(part: Complexes, whole: Complexes) -> tuple[Complexes, Floats]:
    """Rows Q and ascending values λ such that Q `whole` Qᴴ = I and Q `part` Qᴴ = diag λ."""
    whitener = np.linalg.inv(np.linalg.cholesky(whole))
    values, vectors = np.linalg.eigh(whitener @ part @ adjoint(whitener))
    return adjoint(vectors) @ whitener, values
