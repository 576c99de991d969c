"""The whole chip, a block at a time."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..jit import vectorised
from .arithmetic import BitTrue, Exact, Numbers
from .close_pairs import ClosePairs
from .geometry import Table
from .levels import dead_microphones, is_steady, noise_frames
from .lines import echoed, line_totals
from .parameters import SAMPLE_BITS, StreamParameters
from .search import Found, Fusion, Support, Trust, search
from .tables import bars
from .whitening import Whitener
from .wide_pairs import WidePairs


@dataclass(frozen=True, kw_only=True)
class Report:
    """What the chip sends after a block. `lost` says that samples went missing upstream."""

    found: tuple[Found, ...]
    dead: tuple[int, ...] = ()
    steady: bool = False
    lost: bool = False


@dataclass(frozen=True, kw_only=True)
class Heard:
    """What the chip holds when a block ends. See `ClosePairs`, `WidePairs` and `levels`."""

    evidence: Numbers | None
    counts: Ints | None
    noise: Bools
    steady: bool
    dead: tuple[int, ...]


class Chip:
    """The chip from reset: bit-true, or with `exact` the same steps in floating point.

    `table` may be replaced between blocks.
    """

    def __init__(self, machine: StreamParameters, table: Table, *, exact: bool = False) -> None:
        self.machine, self.table = machine, table
        self._arithmetic = arithmetic = Exact() if exact else BitTrue()
        self._whitener = Whitener(machine, arithmetic)
        self._close = ClosePairs(machine, arithmetic) if machine.close_pairs else None
        self._wide = WidePairs(machine) if machine.wide_pairs else None

    def run(self, samples: Numbers, talkers: int | None = None) -> Report:
        """The report on one block of `samples`, shape (block_samples, microphones)."""
        return self.report(self.hear(samples), talkers)

    def digitise(self, audio: Floats) -> Numbers:
        """`audio`, at full scale 1, as the samples that the chip takes."""
        rows = np.empty(audio.shape[::-1], self._arithmetic.dtype)  # as `hear` wants them
        _digitise(np.ascontiguousarray(audio, float), isinstance(self._arithmetic, BitTrue), rows)
        return rows.T

    def hear(self, samples: Numbers) -> Heard:
        whitened = self._whitener.run(np.ascontiguousarray(samples.T, self._arithmetic.dtype))
        loudest = whitened.levels.max(axis=0)
        return Heard(
            evidence=self._close.run(whitened.samples) if self._close else None,
            counts=self._wide.run(whitened.samples) if self._wide else None,
            noise=noise_frames(self.machine, loudest),
            steady=is_steady(self.machine, loudest),
            dead=dead_microphones(whitened.levels),
        )

    def report(self, heard: Heard, talkers: int | None) -> Report:
        found = [] if heard.steady else search(self.machine, self.fusion(heard), talkers)
        return Report(found=tuple(found), dead=heard.dead, steady=heard.steady)

    def totals(self, evidence: Numbers, lively: bool = False) -> Numbers:
        """See `line_totals`."""
        delays = echoed(self.machine, self.table.delays) if lively else self.table.delays
        return line_totals(self.machine, self._arithmetic, delays, evidence)

    def fusion(self, heard: Heard) -> Fusion:
        """Scores every line, as support times trust, beyond what some other lines explain."""
        trust, bits = Trust(self.machine, self.table, heard.counts), self.machine.score_shift
        supports: dict[bool, Support] = {}

        @cache  # a revisit often asks what has been asked before
        def fuse(others: tuple[int, ...], lively: bool) -> Numbers:
            scores = trust(others)
            if heard.evidence is not None:
                if lively not in supports:
                    supports[lively] = self._support(heard.evidence, heard.noise, lively)
                scores = scores * supports[lively](others)
            return self._arithmetic.shift(scores, bits) if bits else scores

        return fuse

    def _support(self, evidence: Numbers, noise: Bools, lively: bool) -> Support:
        machine, totals = self.machine, self.totals(evidence, lively)
        return Support(machine, self._arithmetic, bars(machine, lively), totals, noise)


@vectorised
def _digitise(audio: Floats, rounding: bool, rows: Numbers) -> None:
    full = 2.0 ** (SAMPLE_BITS - 1)
    for mic in range(len(rows)):
        for at in range(len(audio)):
            sample = min(max(audio[at, mic] * full, -full), full - 1)
            rows[mic, at] = np.rint(sample) if rounding else sample
