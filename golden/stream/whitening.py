"""The front end: high-pass, whitening and the shared gain."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from .arithmetic import Exact, History, Numbers
from .parameters import GUARD_BITS, REFLECTION_BITS, WHITE_BITS, StreamParameters


@dataclass(frozen=True)
class Whitened:
    """One block: `samples` (microphones, samples), and each frame's level before whitening.

    `levels` has shape (microphones, frames).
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
        self._leaders, self._groups = np.unique(machine.leaders, return_inverse=True)
        self._last_sample: Numbers | None = None
        self._last_backward = np.zeros((machine.whitening, machine.microphones), arithmetic.dtype)
        self._reflections = np.zeros((machine.whitening, len(self._leaders)), arithmetic.dtype)
        self._levels = History(1)

    def run(self, samples: Numbers) -> Whitened:
        """Whiten one block of 16-bit `samples`, shape (microphones, samples)."""
        machine, arithmetic = self._machine, self._arithmetic
        shape = (machine.microphones, machine.frames, machine.frame_samples)
        forward = self._high_pass(samples).reshape(shape)
        levels = arithmetic.level(np.abs(forward).sum(axis=-1))
        errors, delayed = np.stack([forward, forward]), np.empty_like(forward)
        for stage in range(machine.whitening):
            forward, backward = errors
            delayed.reshape(-1)[1:] = backward.reshape(-1)[:-1]
            delayed[:, 0, 0] = self._last_backward[stage]
            self._last_backward[stage] = backward[:, -1, -1]
            reflections, magnitudes = self._adapt(stage, forward, delayed)
            errors[1] = delayed
            errors -= arithmetic.rounded_shift(errors[::-1] * reflections, REFLECTION_BITS)
            arithmetic.saturate(errors, WHITE_BITS)
        gained = arithmetic.shift(errors[0], self._shifts(magnitudes))
        gained = arithmetic.saturate(gained, machine.band_bits)
        return Whitened(gained.reshape(machine.microphones, -1), levels)

    def _high_pass(self, samples: Numbers) -> Numbers:
        # The first sample stands in for the one before it, so a DC offset makes no click.
        before = samples[:, :1] if self._last_sample is None else self._last_sample
        self._last_sample = samples[:, -1:]
        steps = np.diff(samples, prepend=before) * (1 << GUARD_BITS)
        return self._arithmetic.saturate(steps, WHITE_BITS)

    def _adapt(self, stage: int, forward: Numbers, delayed: Numbers) -> tuple[Numbers, Numbers]:
        """The stage's coefficients (microphones, frames, 1), and its leaders' sums of magnitudes.

        For Gaussian signals mean(f sign b) / mean |f| is their correlation, with no multiplier.
        """
        own = forward[self._leaders]
        magnitudes = np.abs(own).sum(axis=-1)
        agreement = own.sum(axis=-1) - 2 * (own * (delayed[self._leaders] < 0)).sum(axis=-1)
        measured = self._arithmetic.fraction(agreement, magnitudes + 1, REFLECTION_BITS)
        blend = self._arithmetic.blend
        starts = self._reflections[stage].tolist()
        rows = zip(measured.tolist(), starts, strict=True)
        smoothed = np.array([list(accumulate(row, blend, initial=k)) for row, k in rows], own.dtype)
        self._reflections[stage] = smoothed[:, -1]
        return smoothed[self._groups, :-1, None], magnitudes

    def _shifts(self, magnitudes: Numbers) -> Numbers:
        """Scale a frame as the last one needed, unless it is over `onset` steps louder."""
        machine, arithmetic = self._machine, self._arithmetic
        levels = self._levels.extend(arithmetic.level(magnitudes))
        references = np.maximum(levels[:, :-1], levels[:, 1:] - machine.onset)
        shifts = np.maximum(arithmetic.octaves(references) - machine.gain_offset, 0)
        return np.asarray(shifts[self._groups, :, None])
