"""Bounds on the cycles that the RTL takes, and the clock and the buffer that follow from them."""

from __future__ import annotations

import math

from ..errors import InputError
from .parameters import COHERENCE_BITS, LOW_PASS, WORD_SAMPLES, StreamParameters

# A slower clock wastes less in idle cycles, but needs a longer buffer while the chip searches.
_HEADROOM = 1.35
_CLOCK_STEP_HZ = 100_000


def wake_cycles(machine: StreamParameters) -> int:
    """From a reset until the first frame is begun. Samples are taken meanwhile."""
    history = 2 * max(machine.wide_reach, machine.lag_reach, len(LOW_PASS))
    return (machine.microphones << (history + machine.frame_samples).bit_length()) + 2


def frame_cycles(machine: StreamParameters) -> int:
    """From a frame's last sample to its evidence."""
    size = machine.frame_samples
    whiten = machine.microphones * (machine.whitening + 2) * (size + 5)
    split = machine.microphones * (size + len(LOW_PASS))
    correlate = (machine.lags + 2) * (size + COHERENCE_BITS + 5)
    close = split + len(machine.close_pairs) * (correlate + machine.delays * machine.taps + 8)
    words = len(machine.wide_pairs) * size // WORD_SAMPLES
    return whiten + max(close, words * (machine.wide_lags + 2 * WORD_SAMPLES) + 4) + 8


def search_cycles(machine: StreamParameters) -> int:
    """From a block's last evidence to its last result, with `max_talkers` talkers."""
    fuse = machine.frames * max(machine.cycles, 1) * bool(machine.close_pairs)
    line = max(fuse, len(machine.wide_pairs) * (machine.wide_span + 2)) + 4
    forget = machine.frames + (len(machine.wide_pairs) << machine.wide_lag_bits)
    return 2 * machine.max_talkers * (forget + (machine.lines + machine.max_talkers) * line + 20)


def block_cycles(machine: StreamParameters) -> int:
    """To take in a block's samples, work on them and send the result."""
    taking = machine.block_samples * machine.microphones
    return taking + machine.frames * frame_cycles(machine) + search_cycles(machine)


def wait_cycles(machine: StreamParameters) -> int:
    """The longest that an instant waits to be taken, while the buffer has room."""
    return machine.frame_samples + machine.microphones + 1


def clock_hz(machine: StreamParameters) -> int:
    """The clock that the chip is sized for. Any faster one serves too."""
    # The sender holds one instant, so that must be taken before the next is due.
    least = machine.sample_rate * max(
        block_cycles(machine) / machine.block_samples, wait_cycles(machine)
    )
    if 0 < machine.clock_hz < least:
        raise InputError(
            f"this chip needs a clock of {least / 1e6:.2f} MHz to keep up; "
            "use a larger cell, or fewer max_talkers, cycles or pairs"
        )
    return machine.clock_hz or _CLOCK_STEP_HZ * math.ceil(least * _HEADROOM / _CLOCK_STEP_HZ)


def latency_seconds(machine: StreamParameters, clock: float) -> float:
    """From a block's last sample to its last result, at most."""
    return (frame_cycles(machine) + search_cycles(machine)) / clock


def buffer_frames(machine: StreamParameters) -> int:
    """The frames of samples that the chip must hold so as never to refuse one."""
    waiting = (frame_cycles(machine) + latency_seconds(machine, 1)) / clock_hz(machine)
    return math.ceil(waiting * machine.sample_rate / machine.frame_samples) + 1
