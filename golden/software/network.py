"""The small networks. `python -m bench.fitting gain` and `sources` train them."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..jit import vectorised

_CHUNK = 256


class Network(NamedTuple):
    """Log odds = output · max(hidden @ features + biases, 0) + offset."""

    hidden: Floats
    biases: Floats
    output: Floats
    offset: Floats

    def chances(self, features: Floats) -> Floats:
        """From 0 to 1 for each of `features`, shape (features, examples)."""
        logits = _logits(np.ascontiguousarray(features, np.float32), *self)
        return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))

    def save(self, name: str) -> None:
        rounded = {key: np.round(np.float64(v), 4).tolist() for key, v in self._asdict().items()}
        _file(name).write_text(json.dumps(rounded) + "\n")
        trained.cache_clear()


@cache
def trained(name: str) -> Network:
    stored = json.loads(_file(name).read_text())
    return Network(**{key: np.array(value, np.float32) for key, value in stored.items()})


def _file(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


@vectorised
def _logits(
    features: Floats, hidden: Floats, biases: Floats, output: Floats, offset: Floats
) -> Floats:
    """In chunks that stay in the cache, which a matrix product over all examples would not."""
    logits, sums = np.full(features.shape[1], offset[0]), np.empty(_CHUNK, np.float32)
    for start in range(0, len(logits), _CHUNK):
        chunk = logits[start : start + _CHUNK]
        for unit in range(len(hidden)):
            sums[:] = biases[unit]
            for feature in range(len(features)):
                weight, values = hidden[unit, feature], features[feature, start : start + _CHUNK]
                for n in range(len(chunk)):
                    sums[n] += weight * values[n]
            for n in range(len(chunk)):
                chunk[n] += output[unit] * max(sums[n], np.float32(0))
    return logits
