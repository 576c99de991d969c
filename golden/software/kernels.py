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
        for frame in range(len(bars)):
            total += weights[frame] * hinge(fits[point, frame] - bars[frame])
        sums[point] = total
    return sums


@vectorised
def step_gains(fits: Floats, bars: Floats, weights: Floats, steps: Ints, count: int) -> Floats:
    """(steps == arange(count)[:, None]) * weights @ hinge(fits − bars[:, None])"""
    sums = np.zeros((count, fits.shape[1]), np.float32)
    for frame in range(len(fits)):
        row, fit, bar, weight = sums[steps[frame]], fits[frame], bars[frame], weights[frame]
        for point in range(len(row)):
            row[point] += weight * hinge(fit[point] - bar)
    return sums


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
    pooled, (pairs, lags, frames) = evidences.copy(), evidences.shape
    for pair in range(pairs):
        reached = 0
        while reached < spans[pair]:  # each pass nearly trebles the reach
            stride, before = min(2 * reached + 1, spans[pair] - reached), pooled[pair].copy()
            for lag in range(lags):
                low, high = before[max(lag - stride, 0)], before[min(lag + stride, lags - 1)]
                mine = pooled[pair, lag]
                for n in range(frames):
                    mine[n] = max(mine[n], max(low[n], high[n]))
            reached += stride
    return pooled
