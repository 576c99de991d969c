"""The chip's rounding, and the same steps without it, so that one model serves as both.

Compiled loops call a step by its bare name, and get `BitTrue`'s for an integer and `Exact`'s for
a float.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from ..jit import VECTORISED
from .parameters import LEVEL_FRACTION

#: Integers under `BitTrue`; floats of the same scale under `Exact`.
Numbers: TypeAlias = NDArray[Any]
#: One of them in a compiled loop, or an array of them outside.
Number: TypeAlias = Any


class Exact:
    """Floating point: nothing is rounded and nothing saturates."""

    dtype: type[Any] = np.float64
    #: The type of a band's samples, and the one that matrices are multiplied in.
    short: type[Any] = np.float64
    products: type[Any] = np.float64

    @staticmethod
    def word(value: Number) -> Number:
        """`value`, known to fit 32 bits. Numba widens every result, which halves a vector."""
        return value

    @staticmethod
    def nearest(value: Number) -> Number:
        return np.float64(value)

    @staticmethod
    def shift(value: Number, bits: Number) -> Number:
        """`value` over 2^`bits`."""
        return value * np.exp2(-bits)

    @staticmethod
    def rounded_shift(value: Number, bits: int) -> Number:
        return value / (1 << bits)

    @staticmethod
    def saturate(value: Number, bits: int) -> Number:
        """`value`, held to a signed word of `bits`."""
        return value

    @staticmethod
    def fraction(numerator: Number, denominator: Number, bits: int) -> Number:
        """The quotient in units of 2^-`bits`, held inside ±1."""
        return np.minimum(np.maximum(numerator / denominator, -1), 1) * (1 << bits)

    @staticmethod
    def halfway(start: Number, goal: Number) -> Number:
        return (start + goal) / 2

    @staticmethod
    def level(magnitude: Number) -> Number:
        """The base-2 logarithm, in steps of 2^-`LEVEL_FRACTION`; 0 for anything under 1."""
        return np.log2(np.maximum(magnitude, 1)) * (1 << LEVEL_FRACTION)

    @staticmethod
    def octaves(level: Number) -> Number:
        """What the chip's whole part of `level` comes to on average."""
        return level / (1 << LEVEL_FRACTION) - 0.5

    @staticmethod
    def tabulated(function: Callable[[Numbers], Numbers], bits: int) -> Callable[..., Numbers]:
        """`function` of signed words of `bits`, which the chip rounds and keeps in a table."""
        return function


class BitTrue(Exact):
    """Integers, as the RTL computes them. Sums of products stay under 2^24, so float32 is exact."""

    dtype = np.int32
    short = np.int16
    products = np.float32

    @staticmethod
    def word(value: Number) -> Number:
        return np.int32(value)

    @staticmethod
    def nearest(value: Number) -> Number:
        return np.int32(np.rint(value))

    @staticmethod
    def shift(value: Number, bits: Number) -> Number:
        return value >> bits

    @staticmethod
    def rounded_shift(value: Number, bits: int) -> Number:
        return np.right_shift(np.int32(value + (1 << bits - 1)), np.int32(bits))

    @staticmethod
    def saturate(value: Number, bits: int) -> Number:
        low, high = np.int32(-1 << bits - 1), np.int32((1 << bits - 1) - 1)
        return np.minimum(np.maximum(np.int32(value), low), high)

    @staticmethod
    def fraction(numerator: Number, denominator: Number, bits: int) -> Number:
        # A quotient of integers this small is never rounded across a whole number.
        quotient, most = np.int32(numerator * (1 << bits) / denominator), (1 << bits) - 1
        return np.minimum(np.maximum(quotient, -most), most)

    @staticmethod
    def halfway(start: Number, goal: Number) -> Number:
        return start + goal + (goal > start) >> 1

    @staticmethod
    def level(magnitude: Number) -> Number:
        """Mitchell's logarithm: the place of the leading 1, then the bits that follow it."""
        # Those are a float's exponent and the top of its mantissa.
        pattern = np.float64(np.maximum(magnitude, 1)).view(np.int64)
        return (pattern >> 52 - LEVEL_FRACTION) - (1023 << LEVEL_FRACTION)

    @staticmethod
    def octaves(level: Number) -> Number:
        return level >> LEVEL_FRACTION

    @staticmethod
    def tabulated(function: Callable[[Numbers], Numbers], bits: int) -> Callable[..., Numbers]:
        half = 1 << bits - 1  # a negative word indexes from the end
        return np.rint(function(np.r_[:half, -half:0])).astype(np.int32).take


def _by_type(step: Callable[..., Number]) -> Callable[..., Number]:
    """Have compiled code take `BitTrue`'s form of `step` when its first argument is an integer."""

    def choose(*arguments: types.Type) -> Any:
        return getattr(BitTrue, step.__name__) if arguments[0] in types.integer_domain else step

    overload(step, {"forceinline": True, **VECTORISED}, strict=False)(choose)
    return step


word = _by_type(Exact.word)
shift = _by_type(Exact.shift)
rounded_shift = _by_type(Exact.rounded_shift)
saturate = _by_type(Exact.saturate)
fraction = _by_type(Exact.fraction)
halfway = _by_type(Exact.halfway)
level = _by_type(Exact.level)
octaves = _by_type(Exact.octaves)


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
