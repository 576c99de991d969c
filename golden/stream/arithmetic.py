"""The chip's rounding, and the same steps without it, so that one model serves as both."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .parameters import LEVEL_FRACTION

#: Integers under `BitTrue`; floats of the same scale under `Exact`.
Numbers: TypeAlias = NDArray[Any]


class Exact:
    """Floating point: nothing is rounded and nothing saturates."""

    dtype: type[Any] = np.float64
    #: The type that sums of products are formed in.
    products: type[Any] = np.float64

    def nearest(self, values: ArrayLike) -> Numbers:
        return np.asarray(values, float)

    def shift(self, values: Numbers, bits: ArrayLike) -> Numbers:
        """`values` over 2^`bits`."""
        return np.asarray(values * np.exp2(np.negative(bits)))

    def rounded_shift(self, values: Numbers, bits: int) -> Numbers:
        return values * 2.0**-bits

    def saturate(self, values: Numbers, bits: int) -> Numbers:
        """`values`, held to a signed word of `bits`. They may be changed in place."""
        return values

    def fraction(self, numerator: Numbers, denominator: Numbers, bits: int) -> Numbers:
        """The quotient in units of 2^-`bits`, held inside ±1."""
        return np.asarray(np.clip(numerator / denominator, -1, 1) * 2.0**bits)

    def running_average(self, values: list[Any], average: Any) -> list[Any]:
        """`average`, then what it becomes as it moves halfway to each of `values`."""
        return [average] + [average := (average + value) / 2 for value in values]

    def level(self, magnitudes: Numbers) -> Numbers:
        """The base-2 logarithm, in steps of 2^-`LEVEL_FRACTION`; 0 for anything under 1."""
        return np.asarray(np.log2(np.maximum(magnitudes, 1)) * 2**LEVEL_FRACTION)

    def octaves(self, levels: Numbers) -> Numbers:
        """What the chip's whole part of `levels` comes to on average."""
        return levels / (1 << LEVEL_FRACTION) - 0.5


class BitTrue(Exact):
    """Integers, as the RTL computes them. Sums of products stay under 2^24, so float32 is exact."""

    dtype = np.int32
    products = np.float32

    def nearest(self, values: ArrayLike) -> Numbers:
        return np.asarray(np.rint(values).astype(np.int32))

    def shift(self, values: Numbers, bits: ArrayLike) -> Numbers:
        return np.asarray(np.right_shift(values, bits))

    def rounded_shift(self, values: Numbers, bits: int) -> Numbers:
        values += 1 << bits - 1
        values >>= bits
        return values

    def saturate(self, values: Numbers, bits: int) -> Numbers:
        low, high = np.int32(-1 << bits - 1), np.int32((1 << bits - 1) - 1)
        return values.clip(low, high, out=values)

    def fraction(self, numerator: Numbers, denominator: Numbers, bits: int) -> Numbers:
        # A quotient of integers this small is never rounded across a whole number.
        quotient = (numerator * np.float64(1 << bits) / denominator).astype(np.int32)
        most = np.int32((1 << bits) - 1)
        return np.asarray(quotient.clip(-most, most))

    def running_average(self, values: list[Any], average: Any) -> list[Any]:
        return [average] + [average := average + new + (new > average) >> 1 for new in values]

    def level(self, magnitudes: Numbers) -> Numbers:
        """Mitchell's logarithm: the place of the leading 1, then the bits that follow it."""
        # Those are a float's exponent and the top of its mantissa.
        floats = np.maximum(magnitudes, 1.0).view(np.int64)
        return np.asarray((floats >> 52 - LEVEL_FRACTION) - (1023 << LEVEL_FRACTION), np.int32)

    def octaves(self, levels: Numbers) -> Numbers:
        return levels >> LEVEL_FRACTION


class History:
    """Puts the last `length` samples of each block in front of the next, starting from zeros."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._kept: Numbers | None = None

    def extend(self, samples: Numbers) -> Numbers:
        """`samples` (..., n) with what came before them: shape (..., length + n)."""
        if self._kept is None:
            self._kept = np.zeros((*samples.shape[:-1], self._length), samples.dtype)
        joined = np.concatenate([self._kept, samples], axis=-1)
        self._kept = joined[..., joined.shape[-1] - self._length :]
        return joined
