"""The front end: high-pass, whitening and the shared gain."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arithmetic import Exact, History, Numbers
from .parameters import GUARD_BITS, REFLECTION_BITS, TILT_BITS, WHITE_BITS, StreamParameters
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
        self._leaders = np.flatnonzero(np.equal(machine.leaders, range(machine.microphones)))
        self._groups = np.searchsorted(self._leaders, machine.leaders)
        self._last_sample: Numbers | None = None
        self._last_backward = np.zeros((machine.whitening, machine.microphones), arithmetic.dtype)
        self._tilts = np.zeros((machine.whitening, len(self._leaders)), arithmetic.dtype)
        self._loudness = History(1)

    def run(self, samples: Numbers) -> Whitened:
        """Whiten one block of 16-bit `samples`, shape (microphones, samples)."""
        machine, arithmetic = self._machine, self._arithmetic
        shape = (2, machine.microphones, machine.frames, machine.frame_samples)
        errors = np.empty(shape, arithmetic.dtype)
        forward, backward = errors
        errors[:] = self._high_pass(samples).reshape(forward.shape)
        for stage in range(machine.whitening):
            rows = backward.reshape(machine.microphones, -1)
            last = rows[:, -1].copy()
            rows[:, 1:], rows[:, 0] = rows[:, :-1], self._last_backward[stage]
            self._last_backward[stage] = last
            if stage == 0:
                unwhitened = self._levels(errors)
            levels = self._levels(errors[:, self._leaders]) if stage else unwhitened[self._leaders]
            predicted = errors[::-1] * self._reflections(stage, levels)
            errors -= arithmetic.rounded_shift(predicted, REFLECTION_BITS)
            arithmetic.saturate(errors, WHITE_BITS)
        gained = arithmetic.shift(forward, self._shifts(levels.max(axis=-1)))
        gained = arithmetic.saturate(gained, machine.band_bits)
        return Whitened(gained.reshape(machine.microphones, -1), arithmetic.shift(unwhitened, 1))

    def _high_pass(self, samples: Numbers) -> Numbers:
        # The first sample stands in for the one before it, so a DC offset makes no click.
        before = samples[:, :1] if self._last_sample is None else self._last_sample
        self._last_sample = samples[:, -1:]
        steps = np.diff(samples, prepend=before) * (1 << GUARD_BITS)
        return self._arithmetic.saturate(steps, WHITE_BITS)

    def _levels(self, errors: Numbers) -> Numbers:
        """Of the sum and the difference of the two errors: (microphones, frames, 2).

        In the first stage those are the low and the high band.
        """
        both = np.empty_like(errors)
        np.add(errors[0], errors[1], out=both[0])
        np.subtract(errors[0], errors[1], out=both[1])
        return self._arithmetic.level(np.einsum("bmfs->mfb", np.abs(both, out=both)))

    def _reflections(self, stage: int, levels: Numbers) -> Numbers:
        """A stage's coefficients (microphones, frames, 1), from its leaders' earlier `levels`."""
        arithmetic = self._arithmetic
        measured = arithmetic.saturate(levels[..., 0] - levels[..., 1], TILT_BITS)
        rows = zip(measured.tolist(), self._tilts[stage].tolist(), strict=True)
        tilts = np.array([arithmetic.running_average(row, start) for row, start in rows])
        self._tilts[stage] = tilts[:, -1]
        return arithmetic.nearest(reflection(tilts[:, :-1]))[self._groups, :, None]

    def _shifts(self, loudness: Numbers) -> Numbers:
        """Scale a frame as the last one needed, unless it is over `onset` steps louder."""
        machine, arithmetic = self._machine, self._arithmetic
        levels = self._loudness.extend(loudness)
        references = np.maximum(levels[:, :-1], levels[:, 1:] - machine.onset)
        shifts = np.maximum(arithmetic.octaves(references) - machine.gain_offset, 0)
        return np.asarray(shifts[self._groups, :, None])
