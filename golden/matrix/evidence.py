"""Evidences as the chip holds them: as levels of `evidence_bits`, whose highest stands for 1."""

from __future__ import annotations

import math

import numpy as np

from ..arrays import Floats, Ints
from .parameters import MatrixParameters

_GOLDEN_RATIO = (5**0.5 - 1) / 2


def probabilities(machine: MatrixParameters) -> Floats:
    """What each level stands for. Level 0 stands for 0.

    In bit streams, level L fires (L + 1) times in 2^bits, so both ends are exact. With 255/256
    for a perfect fit, 90 columns would lose 30% of the count. As logarithms, the levels span
    `log_octaves` evenly.
    """
    shares = np.arange(1, (1 << machine.evidence_bits) + 1, dtype=np.float32)
    shares /= len(shares)
    stood_for = 2 ** ((shares - 1) * machine.log_octaves) if machine.is_log else shares
    stood_for[0] = 0
    return stood_for


def quantise(machine: MatrixParameters, logs: Floats) -> Ints:
    """The level nearest to each log evidence of `logs`, shape (..., N).

    The evidences of a shared row are alike, and would all err the same way. So each of its
    columns rounds up from a fraction of its own, and their product comes out right.
    """
    size, span = 1 << machine.evidence_bits, machine.log_octaves * math.log(2)
    scaled = logs / span + 1 if machine.is_log else np.exp(logs)
    scaled *= size
    possible = scaled >= 1
    steps = np.arange(logs.shape[-1]) * bool(machine.sharing)
    scaled += ((steps * _GOLDEN_RATIO + 0.5) % 1).astype(scaled.dtype) - 1
    levels: Ints = scaled.clip(1, size - 1, out=scaled).astype(np.min_scalar_type(size - 1))
    levels *= possible
    return levels
