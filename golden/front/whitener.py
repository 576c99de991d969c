"""Takes out what the past predicts. What is left is new, and so has come by the direct path."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..jit import inlined, vectorised
from .arithmetic import Number, nearest, saturated, whole
from .parameters import GUARD_BITS, WHITE_BITS, FrontParameters

REFLECTION_BITS = 5
_TABLE_BITS = 6
_UNIT = np.float32(2**-REFLECTION_BITS)


class Whitener:
    """A first difference, then a lattice of linear prediction. Each stage is

        f'[n] = f[n] − k b[n − 1],    b'[n] = b[n − 1] − k f[n].

    k holds for a frame, and follows how often f[n] and b[n − 1] agreed in sign in those before.
    Microphones that close pairs join use their leader's k, or the pairs' delays would change.
    """

    def __init__(self, front: FrontParameters, exact: bool = False) -> None:
        self._front, self._exact = front, exact
        self._leaders = np.array(front.leaders)
        self._reflections = reflections(front, exact)
        self._last_samples: Floats | None = None
        self._last_backward = np.zeros((front.whitening, front.microphones), np.float32)
        self._agreements = np.zeros_like(self._last_backward)

    def run(self, samples: Floats) -> Floats:
        """Whiten whole frames of 16-bit `samples`, shape (microphones, samples)."""
        front, white = self._front, np.empty(samples.shape, np.float32)
        if self._last_samples is None:
            # The first sample stands in for the one before it, so a DC offset makes no click.
            self._last_samples = samples[:, 0].copy()
        _differences(samples, self._last_samples, white)
        _lattice(
            white,
            front.frame_samples,
            self._last_backward,
            self._agreements,
            self._leaders,
            self._reflections,
            agreement_shift(front),
            self._exact,
        )
        return white


def agreement_shift(front: FrontParameters) -> int:
    """The low bits of an agreement that `reflections` does without."""
    return max(front.frame_samples.bit_length() - _TABLE_BITS, 0)


def reflections(front: FrontParameters, exact: bool = False) -> Floats:
    """k, in 2^-`REFLECTION_BITS`, by the shifted agreement; a negative one indexes from the end.

    For Gaussian signals, the correlation is sin(π/2 × the mean product of their signs).
    """
    step, half = 1 << agreement_shift(front), 1 << _TABLE_BITS
    agreements = (np.r_[:half, -half:0] * step + (step - 1) / 2) / front.frame_samples
    ideal = ((1 << REFLECTION_BITS) - 1) * np.sin(np.pi / 2 * agreements.clip(-1, 1))
    return np.asarray(nearest(ideal, exact), np.float32)


@vectorised
def _differences(samples: Floats, last: Floats, steps: Floats) -> None:
    gain = np.float32(1 << GUARD_BITS)
    for mic in range(len(samples)):
        steps[mic, 0] = saturated((samples[mic, 0] - last[mic]) * gain, WHITE_BITS)
        now, before, rest = samples[mic, 1:], samples[mic, :-1], steps[mic, 1:]
        for n in range(len(rest)):
            rest[n] = saturated((now[n] - before[n]) * gain, WHITE_BITS)
        last[mic] = samples[mic, -1]


@vectorised
def _lattice(
    errors: Floats,
    size: int,
    last_backward: Floats,
    agreements: Floats,
    leaders: Ints,
    table: Floats,
    shift: int,
    exact: bool,
) -> None:
    """Filter `errors` (microphones, samples) in place, a stage at a time, and group by group."""
    count, stages = errors.shape[1], len(agreements)
    backward, gains = np.empty(stages + count, np.float32), np.empty((stages, count), np.float32)
    for mic in np.argsort(leaders, kind="mergesort"):
        f = errors[mic]
        for n in range(count):
            backward[stages + n] = f[n]
        for stage in range(stages):
            # To delay the backward error, start it one place further left.
            b, k = backward[stages - 1 - stage :], gains[stage]
            b[0], last_backward[stage, mic] = last_backward[stage, mic], b[count]
            for start in range(0, count * (leaders[mic] == mic), size):
                agreement = agreements[stage, mic]
                k[start : start + size] = table[int(np.floor(agreement)) >> shift] * _UNIT
                agreement += _agreement(f[start : start + size], b[start:])
                agreements[stage, mic] = whole(agreement / 2, exact)
            for n in range(count):
                f[n], b[n] = (
                    saturated(f[n] - nearest(k[n] * b[n], exact), WHITE_BITS),
                    saturated(b[n] - nearest(k[n] * f[n], exact), WHITE_BITS),
                )


@inlined
def _agreement(first: Floats, second: Floats) -> Number:
    """The sum of the products of their signs."""
    total = np.float32(0)
    for n in range(len(first)):
        product = first[n] * second[n]
        total += np.float32(product > 0) - np.float32(product < 0)
    return total
