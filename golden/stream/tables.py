"""The chip's fixed tables: fractional delays, and the evidence that a coherence gives."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints
from .parameters import (
    FIT_BITS,
    KERNEL_BITS,
    LEVEL_FRACTION,
    REFLECTION_BITS,
    StreamParameters,
)

# As a share of half the sample rate.
_PASS_BAND = 0.93


def reflection(tilt: ArrayLike) -> Floats:
    """A lattice coefficient, in 2^-`REFLECTION_BITS`, from the level of f + b less that of f − b.

    This is Burg's estimate: the energies of f ± b stand as 1 + k to 1 − k.
    """
    most = (1 << REFLECTION_BITS) - 1
    return np.asarray(most * np.tanh(np.multiply(tilt, np.log(2) / 2**LEVEL_FRACTION)))


def kernel(machine: StreamParameters) -> Floats:
    """A delay filter for each fraction of a sample: (delay_steps, taps), in 2^-`KERNEL_BITS`.

    Each has the least squared error over `_PASS_BAND`.
    """
    half = machine.taps // 2
    taps = np.arange(1 - half, half + 1)[:, None]
    fractions = np.arange(machine.delay_steps) / machine.delay_steps
    among, toward = (np.sinc(_PASS_BAND * (taps - other)) for other in (taps.T, fractions))
    return np.asarray(np.linalg.solve(among, toward).T * 2**KERNEL_BITS)


def first_position(machine: StreamParameters) -> int:
    """Where the first delay's taps start among the lags, in steps; each delay is one further."""
    before = machine.lag_reach + 1 - machine.taps // 2
    return before * machine.delay_steps - machine.close_reach


def evidence(machine: StreamParameters, coherence: ArrayLike) -> Floats:
    """What a close pair's `coherence` at some delay says for that delay, in steps of evidence.

    1 − coherence is the energy left when one microphone is taken from the other, delayed. With
    the noise's variance unknown and integrated out, the likelihood is a power of that. Sums take
    its logarithm; bit streams take the likelihood itself, scaled so that a perfect fit is 1.
    """
    misfit = (1 - np.clip(coherence, -1, 1) + machine.softness) / machine.softness
    most = (1 << machine.evidence_bits) - 1
    if machine.stochastic:
        return np.asarray(most * misfit**-machine.sharpness)
    return np.asarray(most * (1 - np.log(misfit) / np.log(2 / machine.softness + 1)))


def evidence_table(machine: StreamParameters) -> Ints:
    """`evidence` for each coherence from −1 up, in steps of 2^-`FIT_BITS`."""
    unit = 1 << FIT_BITS
    return np.rint(evidence(machine, (np.arange(-unit, unit) + 0.5) / unit)).astype(np.int16)


class Bars(NamedTuple):
    """What a line's total in a frame must pass to count for it or, in noise, against it.

    Where another talker fits, it must also pass that talker's total by `margin`.
    """

    chance: int
    noise: int
    margin: int


@lru_cache(maxsize=16)
def bars(machine: StreamParameters, lively: bool) -> Bars:
    noise_fit = machine.lively_noise_fit if lively else machine.noise_fit
    return Bars(
        chance=_total_at(machine, machine.chance),
        noise=_total_at(machine, max(machine.chance, noise_fit)),
        margin=machine.frame_share(machine.lively_margin if lively else machine.margin),
    )


def _total_at(machine: StreamParameters, coherence: float) -> int:
    """A line's sum or count in a frame where its every pair has `coherence`."""
    each, pairs = float(evidence(machine, coherence)), len(machine.close_pairs)
    if machine.stochastic:
        return round(machine.cycles * (each / (1 << machine.evidence_bits)) ** pairs)
    return round(pairs * each)
