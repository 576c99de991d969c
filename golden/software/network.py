"""The small networks. `python -m bench.fitting --speech DIR` trains them."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Floats


class Network(NamedTuple):
    """Log odds = output · max(hidden @ features + biases, 0) + offset."""

    hidden: Floats
    biases: Floats
    output: Floats
    offset: Floats

    def logits(self, features: Floats) -> Floats:
        """For each of `features`, shape (features, examples)."""
        active = np.maximum(self.hidden @ features + self.biases[:, None], 0)
        return np.asarray(self.output @ active + self.offset)

    def save(self, name: str) -> None:
        rounded = {key: np.round(np.float64(v), 4).tolist() for key, v in self._asdict().items()}
        _file(name).write_text(json.dumps(rounded) + "\n")
        trained.cache_clear()


def logistic(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


@cache
def trained(name: str) -> Network:
    stored = json.loads(_file(name).read_text())
    return Network(**{key: np.array(value, np.float32) for key, value in stored.items()})


def _file(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")
