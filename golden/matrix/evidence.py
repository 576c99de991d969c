"""The host's part: from samples to the evidences of eq. 1, and to the chip's levels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Floats, Ints
from ..room import Room
from ..scene import NEAREST
from .parameters import MatrixParameters

_REACH = 12  # of the interpolating sinc, in samples each way
_LEVEL_SECONDS = 0.02


class EvidenceModel:
    """Eq. 1 for every line and column, scaled so that a perfect fit is 1.

    Column `(i − 2) N + n` compares sample n of microphone i with microphone 1, delayed and scaled
    as the line's cell predicts. A cell can put microphone 1 in the future, so all frames lag the
    block by `lag_samples`, and a block draws on the end of the one before.
    """

    def __init__(self, room: Room, machine: MatrixParameters) -> None:
        self._machine = machine
        distances = np.maximum(room.distances(room.cells), NEAREST)
        delays = (distances[:, 1:] - distances[:, :1]) * machine.sample_rate / room.sound_speed
        steps = np.round(delays * machine.delay_steps).astype(int)
        whole, self._phases = np.divmod(-steps, machine.delay_steps)
        self._gains = (distances[:, :1] / distances[:, 1:]).astype(np.float32)[..., None]
        self.lag_samples = max(int(whole.max()), 0) + _REACH
        self._history = self.lag_samples - min(int(whole.min()), 0) + _REACH + 1
        self._offsets = whole - _REACH
        hops = np.arange(machine.frames) * machine.block_samples // machine.frames
        slack = machine.block_samples - hops[-1] - machine.frame_samples
        self._starts = self._history - self.lag_samples + slack + hops
        fractions = np.arange(machine.delay_steps) / machine.delay_steps
        taps = np.arange(-_REACH, _REACH + 1) - fractions[:, None]
        window = np.cos(np.pi / 2 * taps / (_REACH + 1)) ** 2
        self._interpolators = (np.sinc(taps) * window).astype(np.float32)

    def blocks(self, blocks: Iterable[Floats]) -> Iterator[Iterator[Floats]]:
        """For each block of samples, its frames' log evidences, each of shape (lines, columns)."""
        past: Floats | None = None
        for block in blocks:
            past = np.zeros((self._history, block.shape[1])) if past is None else past
            samples = np.concatenate([past, block])
            past = samples[-self._history :]
            yield self._frames(self._conditioned(samples))

    def _conditioned(self, samples: Floats) -> Floats:
        """Scaled to the peak, quantised and filtered; shape (microphones, samples)."""
        machine = self._machine
        top = (1 << machine.sample_bits - 1) - 1
        whole = np.round(samples.T / (np.abs(samples).max() or 1) * top)
        if machine.remove_dc and len(sound := np.flatnonzero(whole.any(axis=0))):
            # Silence beyond the recording's ends is left out, or an offset would become a step.
            span = whole[:, sound[0] : sound[-1] + 1]
            span -= span.mean(axis=1, keepdims=True)
        scaled = whole / top
        scaled[:, 1:] -= machine.pre_emphasis * scaled[:, :-1]
        return np.asarray(scaled, np.float32)

    def _audible(self, signals: Floats) -> Bools:
        """Which frames rise above the block's quietest 20 ms: a steady sound has none."""
        machine = self._machine
        width = round(_LEVEL_SECONDS * machine.sample_rate)
        # Digital silence at either end is the edge of the recording, and no noise floor. Nor is
        # the first or last sample beside it, where pre-emphasis meets a step.
        energy = np.sum(signals**2, axis=0, dtype=float)
        sound = np.flatnonzero(energy)
        if len(sound) < width + 2:
            return np.zeros(machine.frames, bool)
        first, last = sound[0] + 1, sound[-1]
        levels = np.convolve(energy[first:last], np.ones(width), "valid")
        middles = self._starts - first + (machine.frame_samples - width) // 2
        return np.asarray(levels.take(middles, mode="clip") > machine.floor_gate * levels.min())

    def _frames(self, signals: Floats) -> Iterator[Floats]:
        machine = self._machine
        shifted = self._interpolators @ sliding_window_view(signals[0], 2 * _REACH + 1).T
        windows = sliding_window_view(shifted, machine.frame_samples, axis=1)
        for start, audible in zip(self._starts, self._audible(signals), strict=True):
            heard = signals[1:, start : start + machine.frame_samples]
            energies = np.sum(heard**2, axis=1, keepdims=True)
            if not (audible and energies.all()):
                yield np.full((machine.lines, machine.columns), -np.inf, np.float32)
                continue
            spread = 2 * machine.sigma**2 or energies * len(heard) / machine.sharpness
            errors = windows[self._phases, start + self._offsets]
            errors *= self._gains
            errors -= heard
            errors *= errors
            errors /= -spread
            yield errors.reshape(machine.lines, machine.columns)


def quantise(evidences: Floats, bits: int) -> Ints:
    """The level that stands nearest to each probability; see `probabilities`."""
    scaled = evidences * np.float32(1 << bits)
    kind = np.uint8 if bits <= 8 else np.uint16
    return np.asarray((np.maximum(np.rint(scaled), 2) - 1).astype(kind) * (scaled >= 1))


def probabilities(levels: Ints, bits: int) -> Floats:
    """How often each level's bit stream is 1: (level + 1) / 2^bits, but level 0 is never.

    Both ends are exact. With 255/256 for a perfect fit, 90 columns would lose 30% of the count.
    """
    return np.asarray((levels + np.float32(1)) * (levels > 0) / (1 << bits))
