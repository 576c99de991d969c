"""The chip's rounding. Each function takes a number or an array, in compiled code or outside it."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Floats
from ..jit import inlined, vectorised

Number: TypeAlias = Any

#: A level is a base-2 logarithm with this many fraction bits: a step is 0.75 dB.
LEVEL_FRACTION = 3


@inlined
def whole(value: Number, exact: bool) -> Number:
    """Rounded down, as a shift does."""
    return value if exact else np.floor(value)


@inlined
def nearest(value: Number, exact: bool) -> Number:
    return value if exact else np.floor(value + np.float32(0.5))


@inlined
def saturated(value: Number, bits: int) -> Number:
    """Held to a signed word of `bits`."""
    half = np.float32(1 << bits - 1)
    return np.minimum(np.maximum(value, -half), half - np.float32(1))


@inlined
def fraction(numerator: Number, denominator: Number, bits: int, exact: bool) -> Number:
    """The quotient in whole units of 2^-`bits`, held inside ±1. Ties go away from 0."""
    size = nearest(np.abs(numerator) * np.float64(1 << bits) / denominator, exact)
    return np.copysign(np.minimum(size, (1 << bits) - 1), numerator)


@vectorised
def looked_up(table: Floats, places: Floats, offset: int) -> Floats:
    """The entries of `table` at `places` + `offset`, rounded down and held inside it."""
    flat, found = places.ravel(), np.empty(places.size, np.float32)
    zero, last = np.float32(0), np.float32(len(table) - 1)
    for n in range(len(flat)):
        found[n] = table[np.uint32(min(max(flat[n] + np.float32(offset), zero), last))]
    return found.reshape(places.shape)


@vectorised
def level(magnitudes: Floats, exact: bool) -> Floats:
    """The logarithms of `magnitudes` of 1 or more; bit-true, Mitchell's approximation."""
    octaves = np.empty(magnitudes.size, np.float32)
    for n, magnitude in enumerate(magnitudes.flat):
        mantissa, exponent = math.frexp(magnitude)
        octaves[n] = math.log2(magnitude) if exact else exponent + 2 * mantissa - 2
    levels: Floats = whole(octaves * np.float32(1 << LEVEL_FRACTION), exact)
    return levels.reshape(magnitudes.shape)
