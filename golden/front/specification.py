"""The front end as its equations, in plain NumPy, on a whole recording from a reset.

This is the specification. The other modules compute the same a block at a time, in compiled
loops, and a test holds them equal to it. They share only their tables and constants with it.
"""

from __future__ import annotations

import numpy as np
from scipy.signal import lfilter

from ..arrays import Floats
from . import interpolator, whitener, wide_pairs
from .arithmetic import LEVEL_FRACTION
from .correlator import COHERENCE_BITS
from .levels import Levels, floor_depth
from .onsets import PEAK_BITS, PEAK_SHIFT
from .parameters import GUARD_BITS, ONSET_BITS, TICK, WHITE_BITS, FrontParameters


class Specification:
    """Each step, bit-true or, with `exact`, with no rounding. Time is an array's last axis."""

    def __init__(self, front: FrontParameters, exact: bool = False) -> None:
        self._front, self._exact = front, exact

    def whitened(self, samples: Floats) -> Floats:
        """A first difference, and then for each stage of the lattice

            f'[n] = f[n] − k b[n − 1],    b'[n] = b[n − 1] − k f[n].

        `samples` has shape (microphones, samples). Each microphone takes its leader's k.
        """
        f = b = _saturated(np.diff(samples, prepend=samples[:, :1]) * 2.0**GUARD_BITS)
        for _ in range(self._front.whitening):
            b = _delayed(b, 1)
            k = self._reflections(f, b)[list(self._front.leaders)]
            f, b = _saturated(f - self._round(k * b)), _saturated(b - self._round(k * f))
        return f

    def _reflections(self, f: Floats, b: Floats) -> Floats:
        """k = sin(π/2 × a ÷ frame), where after each frame a ← (a + Σ sign f × sign b) ÷ 2."""
        front = self._front
        table, shift = whitener.reflections(front, self._exact), whitener.agreement_shift(front)
        agreed = _in_runs(np.sign(f * b), front.frame_samples).sum(axis=-1)
        a = np.zeros_like(agreed)
        for frame in range(1, a.shape[-1]):
            a[:, frame] = self._floor((a[:, frame - 1] + agreed[:, frame - 1]) / 2)
        k = table[np.floor(a).astype(int) >> shift] / 2.0**whitener.REFLECTION_BITS
        return np.repeat(k, front.frame_samples, axis=-1)

    def split(self, white: Floats) -> Floats:
        """low = (x[n] + 2 x[n − 1] + x[n − 2]) ÷ 4 and high = x[n − 1] − low, as a second axis."""
        low = self._floor(lfilter([1, 2, 1], 4, white))
        return np.stack([low, _delayed(white, 1) - low], axis=1)

    def envelopes(self, bands: Floats) -> Floats:
        """For each tick, e ← e + (1 + Σ|x| − e) × 2^−attack, or 2^−release on the way down.

        A tick has the envelope that those before it leave, so the first has none: 0.
        """
        rule, sizes = self._front.rule, 1 + np.abs(_in_runs(bands, TICK)).sum(axis=-1)
        e: Floats = np.zeros_like(sizes)
        e[..., 1] = sizes[..., 0]
        for tick in range(1, e.shape[-1] - 1):
            rise = sizes[..., tick] - e[..., tick]
            step = rise * np.where(rise > 0, 2.0**-rule.attack, 2.0**-rule.release)
            e[..., tick + 1] = e[..., tick] + self._floor(step)
        return e

    def onsets(self, bands: Floats, envelopes: Floats) -> Floats:
        """x ÷ its envelope, or 0 where it has none."""
        divisors = np.repeat(np.where(envelopes > 0, envelopes, np.inf), TICK, axis=-1)
        return self._fraction(bands / divisors, ONSET_BITS)

    def coherences(self, first: Floats, second: Floats) -> Floats:
        """c(lag) = 2 Σ a[n] b[n − lag] ÷ (Σ a[n]² + Σ b[n]² + damping), over each frame.

        From two microphones' onsets, (bands, samples), to shape (lags, bands, frames). A lag may
        be negative, so the frames run `lag_reach` samples late.
        """
        front, reach = self._front, self._front.lag_reach
        a, b = _delayed(first, reach), _delayed(second, reach)
        lagged = np.array([_delayed(second, reach + lag) for lag in range(-reach, reach + 1)])
        products = _in_runs(a * lagged, front.frame_samples).sum(axis=-1)
        energies = _in_runs(a**2 + b**2, front.frame_samples).sum(axis=-1)
        return self._fraction(2 * products / (energies + front.damping_energy), COHERENCE_BITS)

    def close_evidences(self, coherences: Floats) -> Floats:
        """−log(1 − c + softness) at each fractional delay, scaled to `evidence_bits`.

        The chip's table holds that for the middle of each whole step of c.
        """
        front, rule, unit = self._front, self._front.rule, 1 << COHERENCE_BITS
        c = np.tensordot(interpolator.delay_filters(front, self._exact), coherences, 1)
        if not self._exact:
            c = np.floor(c).clip(-unit, unit - 1) + 0.5
        best, worst = rule.softness, 1 - rule.least_coherence + rule.softness
        misfit = np.clip(1 - c / unit + rule.softness, best, worst)
        return self._round(
            (2**front.evidence_bits - 1) * np.log(worst / misfit) / np.log(worst / best)
        )

    def peaks(self, onsets: Floats) -> Floats:
        """The steps by which |x| passes `peak_above`, rounded up, with the sign of x."""
        steps = np.ceil((np.abs(onsets) - self._front.rule.peak_above) / 2**PEAK_SHIFT)
        return np.asarray(np.sign(onsets) * steps.clip(0, 2**PEAK_BITS - 1))

    def coincidences(self, first: Floats, second: Floats) -> Floats:
        """Σ a[n] b[n − lag] over both bands of each segment, in which the later of the two lies.

        From two microphones' peaks to shape (lags, segments). Only a frame's first peaks count.
        """
        front, reach = self._front, self._front.wide_reach

        def earliest(peaks: Floats) -> Floats:
            order = np.cumsum(_in_runs(peaks != 0, front.frame_samples), axis=-1)
            return np.where(order.reshape(peaks.shape) <= wide_pairs.most_peaks(front), peaks, 0)

        a, b = earliest(first), earliest(second)
        products = [_delayed(a, -lag) * b for lag in range(-reach, 0)]
        products += [a * _delayed(b, lag) for lag in range(reach + 1)]
        size = front.segment_frames * front.frame_samples
        return np.asarray(_in_runs(np.array(products), size).sum(axis=(1, -1)))

    def wide_evidences(self, counts: Floats) -> Floats:
        """gain × asinh(count ÷ (knee × the mean count)), where a count below 0 is 0."""
        front, rule, counts = self._front, self._front.rule, counts.clip(0)
        bits, gain = wide_pairs.RATIO_BITS, 1 << wide_pairs.ratio_shift(front)
        total = counts.sum(axis=0) + wide_pairs.wide_damping(front)
        shares = self._fraction(gain * counts / total, bits) / (gain << bits)
        evidences = rule.wide_gain * np.arcsinh(shares * front.wide_lags / rule.wide_knee)
        return self._round(np.minimum(evidences, 2**wide_pairs.WIDE_EVIDENCE_BITS - 1))

    def levels(self, peaks: Floats, envelopes: Floats, before: Levels | None) -> Levels:
        """Of one block. A frame is quiet if it is under its band's bar, just over the floor.

        The floor is the block's quietest frame. It rises a level a block, or as far as keeps it
        within `floor_depth` of that.
        """
        front, rule = self._front, self._front.rule
        heights = np.abs(_in_runs(peaks, front.frame_samples)).sum(axis=(0, -1)).T
        by_frame = _in_runs(envelopes, front.frame_samples // TICK).max(axis=(0, -1)).T
        loudness = self._level(by_frame)
        floors = loudness[rule.opening_frames :].min(axis=0)
        if before:
            floors = np.clip(before.floors + 1, floors - floor_depth(front), floors)
        loudest, bars = self._level(envelopes.max(axis=(1, 2))), floors + rule.floor_margin
        return Levels(heights.ravel(), loudness.ravel(), loudest, floors, bars)

    def _level(self, sizes: Floats) -> Floats:
        """log₂, in eighths. The chip draws a straight line between powers of 2."""
        octaves = np.log2(np.maximum(sizes, 1))
        if not self._exact:
            octaves = np.floor(octaves) + np.maximum(sizes, 1) / 2 ** np.floor(octaves) - 1
        return self._floor(octaves * 2**LEVEL_FRACTION)

    def _floor(self, values: Floats) -> Floats:
        return values if self._exact else np.floor(values)

    def _round(self, values: Floats) -> Floats:
        return values if self._exact else np.floor(values + 0.5)

    def _fraction(self, values: Floats, bits: int) -> Floats:
        """In units of 2^−`bits`, held inside ±1. A half goes away from 0."""
        sizes = np.minimum(self._round(np.abs(values) * 2**bits), 2**bits - 1)
        return np.asarray(np.sign(values) * sizes)


def _saturated(values: Floats) -> Floats:
    return np.clip(values, -(2 ** (WHITE_BITS - 1)), 2 ** (WHITE_BITS - 1) - 1)


def _delayed(values: Floats, samples: int) -> Floats:
    """x[n − samples], with zeros before the start."""
    zeros = np.zeros((*values.shape[:-1], samples))
    return np.concatenate([zeros, values], axis=-1)[..., : values.shape[-1]]


def _in_runs(values: Floats, size: int) -> Floats:
    """With the last axis cut into two: runs, and the `size` of each."""
    return values.reshape(*values.shape[:-1], -1, size)
