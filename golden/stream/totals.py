"""How well each line fits in each column: the sum of every pair's evidence at the line's delay."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..front.arithmetic import Number
from ..front.front_end import Heard
from ..front.parameters import BANDS
from ..front.sizing import Delays
from ..front.wide_pairs import highest
from ..jit import vectorised
from .bit_streams import stream_sums
from .parameters import StreamParameters


class Totals:
    """A wide pair gives its highest evidence within the line's span, all through a segment."""

    def __init__(self, machine: StreamParameters, delays: Delays, exact: bool = False) -> None:
        self._machine, self._spans = machine, delays.spans
        self._close = delays.close(machine.close_pairs) + machine.close_reach
        self._wide = delays.wide(machine.wide_pairs) + machine.wide_reach
        self._by_streams = machine.stochastic and not exact

    def run(self, heard: Heard) -> Floats:
        """Shape (lines, columns)."""
        machine, close, rows = self._machine, heard.close, self._close
        if self._by_streams:
            close, rows = stream_sums(machine, close, rows)[None], np.arange(rows.shape[1])[None]
        by_segment = np.zeros((len(self._spans), machine.segments), np.float32)
        for pair, lags in enumerate(self._wide):
            by_segment += highest(heard.wide[:, pair], lags, self._spans)
        totals = by_segment.repeat(machine.segment_frames * BANDS, axis=1)
        _add(close, rows, np.float32(1 << machine.rule.close_shift), totals)
        return totals


@vectorised
def _add(close: Floats, rows: Ints, gain: Number, totals: Floats) -> None:
    for pair in range(len(close)):
        for line in range(len(totals)):
            total, evidence = totals[line], close[pair, rows[pair, line]]
            for column in range(len(total)):
                total[column] += gain * evidence[column]
