"""The mixture's inner loops, compiled. Each docstring gives the same in NumPy."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..jit import inlined, vectorised


@inlined
def hinge(excess: Floats) -> Floats:
    """Softplus, with a parabola for its bend: within 0.2 of it, and 0 below −2."""
    bend = np.maximum(np.float32(2) - np.abs(excess), np.float32(0))
    bent: Floats = np.maximum(excess, np.float32(0)) + bend * bend * np.float32(0.125)
    return bent


@vectorised
def gains(fits: Floats, bars: Floats, weights: Floats) -> Floats:
    """hinge(fits − bars) @ weights"""
    sums = np.empty(len(fits), np.float32)
    for point in range(len(fits)):
        total = np.float32(0)
        for column in range(len(bars)):
            total += weights[column] * hinge(fits[point, column] - bars[column])
        sums[point] = total
    return sums


@vectorised
def supports(fits: Floats, bars: Floats, weights: Floats) -> Floats:
    """hinge(fits − bars) * weights"""
    each = np.empty_like(fits)
    for point in range(len(fits)):
        for column in range(len(bars)):
            each[point, column] = weights[column] * hinge(fits[point, column] - bars[column])
    return each


@vectorised
def totals(table: Floats, rows: Ints) -> Floats:
    """table[rows].sum(axis=1)"""
    sums, terms = np.zeros((len(rows), table.shape[1]), np.float32), rows.shape[1]
    for point in range(len(rows)):
        for term in range(0, terms - 2, 3):  # three rows a pass save two stores
            a, b, c = rows[point, term], rows[point, term + 1], rows[point, term + 2]
            for n in range(table.shape[1]):
                sums[point, n] += table[a, n] + table[b, n] + table[c, n]
        for term in range(terms - terms % 3, terms):
            a = rows[point, term]
            for n in range(table.shape[1]):
                sums[point, n] += table[a, n]
    return sums


@vectorised
def weighted_totals(table: Floats, rows: Ints, weights: Floats) -> Floats:
    """(table[rows] * weights[..., None]).sum(axis=1), for an even number of terms"""
    sums = np.zeros((len(rows), table.shape[1]), np.float32)
    for point in range(len(rows)):
        for term in range(0, rows.shape[1], 2):
            a, b = rows[point, term], rows[point, term + 1]
            u, v = weights[point, term], weights[point, term + 1]
            if u or v:
                for n in range(table.shape[1]):
                    sums[point, n] += u * table[a, n] + v * table[b, n]
    return sums


@vectorised
def highest(evidences: Floats, spans: Ints) -> Floats:
    """For each pair, scipy.ndimage.maximum_filter1d over its lags, `spans` each way."""
    pooled, (pairs, lags, columns) = evidences.copy(), evidences.shape
    for pair in range(pairs):
        for lag in range(lags):
            for other in range(max(lag - spans[pair], 0), min(lag + spans[pair] + 1, lags)):
                mine, theirs = pooled[pair, lag], evidences[pair, other]
                for n in range(columns):
                    mine[n] = max(mine[n], theirs[n])
    return pooled
