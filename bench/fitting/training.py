"""Trains a small network by Adam, from a fixed seed."""

from __future__ import annotations

import numpy as np
from scipy import special

from stochloc.golden.arrays import Floats
from stochloc.golden.software.network import Network

_BATCH, _RATE = 1024, 0.01


def train(features: Floats, targets: Floats, units: int, steps: int, decay: float = 0) -> Network:
    """Minimise the cross-entropy, plus `decay` times half the squared weights.

    `features` has shape (examples, features), and each target's mean is the chance to predict.
    """
    rng, mean, spread = np.random.default_rng(0), features.mean(axis=0), features.std(axis=0) + 1e-6
    inputs, width = (features - mean) / spread, features.shape[1]
    hidden, output = rng.normal(0, width**-0.5, (units, width)), rng.normal(0, 0.1, units)
    weights = [hidden, biases := np.zeros(units), output, offset := np.zeros(1)]
    moments = [np.zeros((2, *each.shape)) for each in weights]
    for step in range(steps):
        batch = rng.integers(len(inputs), size=_BATCH)
        x = inputs[batch]
        active = np.maximum(x @ hidden.T + biases, 0)
        errors = (special.expit(active @ output + offset) - targets[batch]) / _BATCH
        back = np.outer(errors, output) * (active > 0)
        slopes = back.T @ x + decay * hidden, back.sum(0), errors @ active + decay * output
        for weight, slope, moment in zip(weights, (*slopes, errors.sum()), moments, strict=True):
            moment[0] += 0.1 * (slope - moment[0])
            moment[1] += 0.01 * (slope**2 - moment[1])
            weight -= _RATE * (1 - step / steps) * moment[0] / (np.sqrt(moment[1]) + 1e-8)
    return Network(hidden / spread, biases - hidden @ (mean / spread), output, offset)
