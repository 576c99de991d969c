"""How a close pair's samples become evidences, in the design `matrix`.

This is the one place to try another. Add a function to `EVIDENCE_MODELS`, and choose it with
`--set evidence_model=NAME`. It takes a `PairFrames`, and gives log evidences of shape
(frames, rows, N), none above 0. The model, the RTL, `synth` and `sweep` all run on what it gives.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .rule import VoteRule


@dataclass(frozen=True, kw_only=True)
class PairFrames:
    """What one pair heard in a block, whitened and with its onsets stressed.

    `first` and `second` are the microphones, of shape (frames, samples), and `delayed` is the
    second at each row's delay: (frames, rows, samples). A product with `runs`, (samples, N), sums
    samples into columns. `coherence` is the stream chip's evidence, from 0 to 1: (frames, rows).
    `damping` is the energy below which a frame should say little.
    """

    first: Floats
    second: Floats
    delayed: Floats
    runs: Floats
    coherence: Floats
    damping: float
    sharpness: float
    rule: VoteRule


def residual(pair: PairFrames) -> Floats:
    """Eq. 1: exp(−`sharpness` × r ÷ σ²), where r is the squared difference over a column's run.

    σ² lies between the least r of any delay and the frame's energy. Every delay leaves that least
    r, so most of it is taken off. That keeps the counters from starving, and leaves the posterior
    as it is.
    """
    differences = pair.delayed - pair.first[:, None]
    residuals = np.square(differences, out=differences) @ pair.runs
    sums = residuals @ np.ones((residuals.shape[2], 1), np.float32) + 1e-6
    least = sums.min(axis=1, keepdims=True)
    energies = np.sum(pair.first**2 + pair.second**2, axis=1)[:, None, None]
    variance = least + pair.rule.energy_share * (energies - least) + pair.damping
    residuals *= pair.sharpness / variance * (pair.rule.common_share * least / sums - 1)
    return residuals


def coherence(pair: PairFrames) -> Floats:
    """The stream chip's evidence for the whole frame, below the best delay's, shared out evenly."""
    below = pair.coherence - pair.coherence.max(axis=1, keepdims=True)
    shares = pair.runs.mean(axis=0) * (pair.sharpness * pair.rule.coherence_gain)
    return np.asarray(below[..., None] * shares)


EVIDENCE_MODELS: dict[str, Callable[[PairFrames], Floats]] = {
    "residual": residual,
    "coherence": coherence,
}
