"""A block of random evidence, and the words that carry it."""

import numpy as np

from stochloc.golden.front.front_end import Heard
from stochloc.golden.front.levels import Levels
from stochloc.golden.front.parameters import BANDS
from tests.hdl.driver import in_turn


def random_block(machine, rng):
    columns = machine.frames * BANDS
    close = rng.integers(
        1 << machine.evidence_bits, size=(len(machine.close_pairs), machine.delays, columns)
    )
    wide = rng.integers(8, size=(machine.segments, len(machine.wide_pairs), machine.wide_lags))
    weights = 2 ** rng.integers(3, size=columns)
    levels = Levels(weights.astype(np.float32), rng.random(columns) < 0.5, np.zeros(0), None)
    return Heard(None, close.astype(np.float32), wide.astype(np.float32), levels)


def close_words(machine, heard):
    close = heard.close.reshape(-1, machine.delays, machine.frames, BANDS)
    return np.reshape(in_turn(close, 2, 0, 1, 3), (-1, BANDS)).tolist()


def table_words(table):
    return [
        {
            "sampled": int(table.sampled[line]),
            "discount": int(table.discounts[line]),
            "span": int(table.spans[line]),
            **{f"time{mic}": int(times[line]) for mic, times in enumerate(table.times) if mic},
            "last": int(line == len(table) - 1),
        }
        for line in range(len(table))
    ]
