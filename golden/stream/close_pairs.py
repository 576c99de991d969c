"""Evidence from close pairs: for each frame and band, how well each fractional delay fits."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..arrays import Ints
from ..jit import inlined, vectorised
from . import tables
from .arithmetic import (
    BitTrue,
    Exact,
    History,
    Number,
    Numbers,
    fraction,
    rounded_shift,
    saturate,
    word,
)
from .parameters import (
    BANDS,
    COHERENCE_BITS,
    FIT_BITS,
    KERNEL_BITS,
    LOW_PASS,
    LOW_PASS_BITS,
    StreamParameters,
)

#: The fraction bits that an interpolated coherence has beyond a fit's.
_SPARE_BITS = KERNEL_BITS + COHERENCE_BITS - FIT_BITS
#: A frame is led by zeros up to a multiple of this, since a ragged end costs as much as the rest.
_VECTOR = 32


class ClosePairs:
    """Splits the bands, correlates at whole lags, interpolates between them, and weighs the fit.

    Two talkers seldom own the same band in the same frame, so most evidence is about one of them.
    """

    def __init__(self, machine: StreamParameters, arithmetic: Exact) -> None:
        self._machine, self._arithmetic = machine, arithmetic
        self._pairs = np.array(machine.close_pairs)
        padding = -machine.frame_samples % _VECTOR
        self._frame = np.zeros(padding + machine.frame_samples, arithmetic.short)
        self._samples = History(len(LOW_PASS) - 1)
        self._bands = History(padding + 2 * machine.lag_reach)
        self._interpolation, self._table = _constants(machine, isinstance(arithmetic, BitTrue))

    def run(self, samples: Numbers) -> Numbers:
        """The evidence in one block of whitened `samples`: (pairs, delays, frames × bands)."""
        fine = self._interpolation @ self.coherence(self.split(samples))
        if not isinstance(self._arithmetic, BitTrue):
            return tables.evidence(self._machine, fine / 2 ** (_SPARE_BITS + FIT_BITS))
        evidence = np.empty(fine.shape, self._table.dtype)
        _look_up(self._table, fine.ravel(), evidence.ravel())
        return evidence

    def split(self, samples: Numbers) -> Numbers:
        """The low and the high band, shape (microphones, bands, samples)."""
        bands = np.empty((len(samples), BANDS, samples.shape[1]), self._arithmetic.short)
        _split(self._samples.extend(samples), self._machine.band_bits, bands)
        return bands

    def coherence(self, bands: Numbers) -> Numbers:
        """Each lag's correlation over the pair's energy: (pairs, lags, frames × bands)."""
        machine, joined = self._machine, self._bands.extend(bands)
        shape = len(self._pairs), machine.lags, machine.frames * BANDS
        ratios = np.empty(shape, self._arithmetic.products)
        size, damping = machine.frame_samples, machine.damping_energy
        _correlate(joined, self._pairs, size, damping, self._frame, ratios)
        return ratios


@vectorised
def _split(samples: Numbers, bits: int, bands: Numbers) -> None:
    for mic in range(len(bands)):
        for at in range(bands.shape[2]):
            total = 0
            for tap in range(len(LOW_PASS)):
                total += LOW_PASS[tap] * samples[mic, at + tap]
            low = rounded_shift(total, LOW_PASS_BITS)
            bands[mic, 0, at] = saturate(low, bits)
            bands[mic, 1, at] = saturate(samples[mic, at + len(LOW_PASS) // 2] - low, bits)


@vectorised
def _correlate(
    bands: Numbers, pairs: Ints, size: int, damping: int, frame: Numbers, ratios: Numbers
) -> None:
    """The first microphone's `frame` stays in the middle; a greater lag looks further back."""
    _, lags, columns = ratios.shape
    unpadded, middle = frame[-size:], len(frame) - size + lags // 2
    for pair in range(len(pairs)):
        for column in range(columns):
            band, start = column % BANDS, column // BANDS * size
            first = bands[pairs[pair, 0], band, start + middle :]
            second = bands[pairs[pair, 1], band, start:]
            for at in range(size):
                unpadded[at] = first[at]
            beside = second[middle : middle + size]
            energy = _dot(frame, frame) + _dot(beside, beside) + damping
            for lag in range(lags):
                product = _dot(frame, second[lags - 1 - lag :])
                ratios[pair, lag, column] = fraction(2 * product, energy, COHERENCE_BITS)


@inlined
def _dot(first: Numbers, second: Numbers) -> Number:
    total = word(first.dtype.type(0))
    for at in range(len(first)):
        total = word(total + first[at] * second[at])
    return total


@vectorised
def _look_up(table: Ints, fine: Numbers, evidence: Ints) -> None:
    """In two loops, so that the first can run on vectors."""
    for at in range(len(fine)):
        evidence[at] = saturate(np.int32(fine[at]) >> _SPARE_BITS, FIT_BITS + 1) + (1 << FIT_BITS)
    for at in range(len(fine)):
        evidence[at] = table[np.uint16(evidence[at])]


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
