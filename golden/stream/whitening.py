"""The front end: high-pass, whitening and the shared gain."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..jit import vectorised
from .arithmetic import (
    Exact,
    Numbers,
    halfway,
    level,
    octaves,
    rounded_shift,
    saturate,
    shift,
    word,
)
from .parameters import BANDS, GUARD_BITS, REFLECTION_BITS, TILT_BITS, WHITE_BITS, StreamParameters
from .tables import reflection


@dataclass(frozen=True)
class Whitened:
    """One block: `samples` (microphones, samples), and its levels before whitening.

    `levels`, in steps of 0.75 dB, has shape (microphones, frames, bands).
    """

    samples: Numbers
    levels: Numbers


class Whitener:
    """A first difference, then a lattice of linear prediction, then a gain for each frame.

    Filter and gain both follow the frames that came before. So what is new in a frame stands out,
    and that has come by the direct path; what merely rings on is predicted away, and stays small.
    """

    def __init__(self, machine: StreamParameters, arithmetic: Exact) -> None:
        self._machine, self._arithmetic = machine, arithmetic
        self._leaders = np.array(machine.leaders)
        self._everyone = np.arange(machine.microphones)
        self._leading = self._everyone[self._leaders == self._everyone]
        self._reflection = arithmetic.tabulated(reflection, TILT_BITS)
        self._last_sample: Numbers | None = None
        self._last_backward = np.zeros((machine.whitening, machine.microphones), arithmetic.dtype)
        self._last_tilts = np.zeros_like(self._last_backward)
        self._last_loudness = np.zeros(machine.microphones, arithmetic.dtype)

    def run(self, samples: Numbers) -> Whitened:
        """Whiten one block of 16-bit `samples`, shape (microphones, samples)."""
        machine, arithmetic = self._machine, self._arithmetic
        if samples.shape != (machine.microphones, machine.block_samples):
            raise ValueError(f"not a block: shape {samples.shape}")  # the loops check no bounds
        if self._last_sample is None:
            # The first sample stands in for the one before it, so a DC offset makes no click.
            self._last_sample = samples[:, 0].copy()
        forward = np.empty(samples.shape, arithmetic.dtype)
        # Each stage delays the backward errors by reading them from one place further left.
        backward = np.empty((len(samples), machine.whitening + samples.shape[1]), arithmetic.dtype)
        levels = np.empty((len(samples), machine.frames, BANDS), arithmetic.dtype)
        tilts = np.zeros(levels.shape[:2], arithmetic.dtype)
        _high_pass(samples, self._last_sample, forward, backward)
        for stage in range(machine.whitening):
            start = machine.whitening - 1 - stage
            mics = self._leading if stage else self._everyone
            _delay(backward, start, samples.shape[1], self._last_backward[stage])
            _measure(forward, backward, start, mics, levels, self._last_tilts[stage], tilts)
            if stage == 0:
                unwhitened = arithmetic.shift(levels, 1)
            _butterflies(forward, backward, start, self._leaders, self._reflection(tilts))
        gain = machine.onset, machine.gain_offset, machine.band_bits
        _scale(forward, levels, self._leaders, self._last_loudness, *gain)
        return Whitened(forward, unwhitened)


@vectorised
def _high_pass(samples: Numbers, last: Numbers, forward: Numbers, backward: Numbers) -> None:
    """Start both errors as the step from each sample to the next."""
    count = samples.shape[1]
    for mic in range(len(samples)):
        before, undelayed = last[mic], backward[mic, -count:]
        for at in range(count):
            now = samples[mic, at]
            step = saturate((now - before) * (1 << GUARD_BITS), WHITE_BITS)
            forward[mic, at], undelayed[at], before = step, step, now
        last[mic] = before


@vectorised
def _delay(backward: Numbers, start: int, count: int, last: Numbers) -> None:
    for mic in range(len(backward)):
        backward[mic, start], last[mic] = last[mic], backward[mic, start + count]


@vectorised
def _measure(
    forward: Numbers,
    backward: Numbers,
    start: int,
    mics: Ints,
    levels: Numbers,
    last: Numbers,
    tilts: Numbers,
) -> None:
    """Each frame's `levels` of the sum and the difference of the two errors, for `mics`.

    In the first stage those are the low and the high band. A frame's tilt is a running average
    of how the two differed before it.
    """
    size = forward.shape[1] // levels.shape[1]
    for mic in mics:
        for frame in range(levels.shape[1]):
            f, b = forward[mic, frame * size :], backward[mic, start + frame * size :]
            sums = differences = f.dtype.type(0)
            for at in range(size):
                sums = word(sums + abs(word(f[at] + b[at])))
                differences = word(differences + abs(word(f[at] - b[at])))
            low, high = level(sums), level(differences)
            levels[mic, frame, 0], levels[mic, frame, 1], tilts[mic, frame] = low, high, last[mic]
            last[mic] = halfway(last[mic], saturate(low - high, TILT_BITS))


@vectorised
def _butterflies(
    forward: Numbers, backward: Numbers, start: int, leaders: Ints, reflections: Numbers
) -> None:
    """Take from each error what the other predicts, by the leader's coefficient for the frame."""
    size = forward.shape[1] // reflections.shape[1]
    for mic in range(len(forward)):
        for frame in range(reflections.shape[1]):
            f, b = forward[mic, frame * size :], backward[mic, start + frame * size :]
            k = reflections[leaders[mic], frame]
            for at in range(size):
                f[at], b[at] = (
                    saturate(f[at] - rounded_shift(k * b[at], REFLECTION_BITS), WHITE_BITS),
                    saturate(b[at] - rounded_shift(k * f[at], REFLECTION_BITS), WHITE_BITS),
                )


@vectorised
def _scale(
    forward: Numbers,
    levels: Numbers,
    leaders: Ints,
    last: Numbers,
    onset: int,
    offset: int,
    bits: int,
) -> None:
    """Scale a frame as the last one needed, unless it is over `onset` steps louder."""
    size = forward.shape[1] // levels.shape[1]
    for mic in range(len(forward)):
        for frame in range(levels.shape[1]):
            f, heard = forward[mic, frame * size :], levels[leaders[mic], frame]
            loudness = max(heard[0], heard[1])
            excess = max(octaves(max(last[mic], loudness - onset)) - offset, 0)
            last[mic] = loudness
            for at in range(size):
                f[at] = saturate(shift(f[at], excess), bits)
