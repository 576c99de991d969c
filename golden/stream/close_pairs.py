"""Evidence from close pairs: for each frame and band, how well each fractional delay fits."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import tables
from .arithmetic import BitTrue, Exact, History, Numbers
from .parameters import (
    BANDS,
    COHERENCE_BITS,
    FIT_BITS,
    KERNEL_BITS,
    LOW_PASS,
    LOW_PASS_BITS,
    StreamParameters,
)


class ClosePairs:
    """Splits the bands, correlates at whole lags, interpolates between them, and weighs the fit.

    Two talkers seldom own the same band in the same frame, so most evidence is about one of them.
    """

    def __init__(self, machine: StreamParameters, arithmetic: Exact) -> None:
        self._machine, self._arithmetic = machine, arithmetic
        self._first, self._second = np.transpose(machine.close_pairs)
        self._samples, self._bands = History(len(LOW_PASS) - 1), History(2 * machine.lag_reach)
        self._interpolation, self._table = _constants(machine, isinstance(arithmetic, BitTrue))

    def run(self, samples: Numbers) -> Numbers:
        """The evidence in one block of whitened `samples`: (pairs, delays, frames × bands)."""
        machine, arithmetic = self._machine, self._arithmetic
        coherence = self.coherence(self.split(samples)).astype(arithmetic.products)
        fine = (self._interpolation @ coherence).astype(arithmetic.dtype)
        fine = arithmetic.shift(fine, KERNEL_BITS + COHERENCE_BITS - FIT_BITS)
        if isinstance(arithmetic, BitTrue):
            return np.asarray(self._table.take(fine + (1 << FIT_BITS), mode="clip"))
        return tables.evidence(machine, fine / 2**FIT_BITS)

    def split(self, samples: Numbers) -> Numbers:
        """The low and the high band, shape (microphones, bands, samples)."""
        arithmetic, count = self._arithmetic, samples.shape[1]
        joined = self._samples.extend(samples)
        taps = [joined[:, start : start + count] for start in range(len(LOW_PASS))]
        total = sum(weight * tap for weight, tap in zip(LOW_PASS, taps, strict=True) if weight)
        low = arithmetic.rounded_shift(np.asarray(total), LOW_PASS_BITS)
        bands = np.stack([low, taps[len(taps) // 2] - low], axis=1)
        return arithmetic.saturate(bands, self._machine.band_bits)

    def coherence(self, bands: Numbers) -> Numbers:
        """Each lag's correlation over the pair's energy: (pairs, lags, frames × bands)."""
        machine, size = self._machine, self._machine.frame_samples
        joined = self._bands.extend(bands.astype(self._arithmetic.products))
        # (microphones, bands, frames, lags, samples); a greater lag looks further back.
        spans = sliding_window_view(joined, size + 2 * machine.lag_reach, axis=-1)[:, :, ::size]
        windows = sliding_window_view(spans, size, axis=-1)[..., ::-1, :]
        middles = windows[..., machine.lag_reach, :]
        energies = np.vecdot(middles, middles).astype(float)
        products = [np.vecdot(windows[b], middles[a, :, :, None]) for a, b in machine.close_pairs]
        totals = energies[self._first] + energies[self._second] + machine.damping_energy
        ratios = self._arithmetic.fraction(
            2 * np.array(products), totals[..., None], COHERENCE_BITS
        )
        return ratios.transpose(0, 3, 2, 1).reshape(len(ratios), -1, machine.frames * BANDS)


@lru_cache(maxsize=8)
def _constants(machine: StreamParameters, bit_true: bool) -> tuple[Numbers, Numbers]:
    """The kernel laid out as a matrix (delays, lags), and the table of evidence."""
    arithmetic = BitTrue() if bit_true else Exact()
    positions = tables.first_position(machine) + np.arange(machine.delays)
    starts, fractions = np.divmod(positions, machine.delay_steps)
    matrix = np.zeros((machine.delays, machine.lags), arithmetic.products)
    weights = arithmetic.nearest(tables.kernel(machine))[fractions]
    np.put_along_axis(matrix, starts[:, None] + np.arange(machine.taps), weights, axis=1)
    return matrix, tables.evidence_table(machine)
