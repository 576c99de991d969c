"""The whole chip, a block at a time."""

from __future__ import annotations

from dataclasses import dataclass

from ..arrays import Floats, Ints
from ..front.front_end import FrontEnd, Heard
from ..search import Best, Found, search
from .geometry import Table
from .parameters import StreamParameters
from .support import Support
from .totals import Totals


@dataclass(frozen=True, kw_only=True)
class Report:
    """What the chip sends after a block.

    `levels` has each microphone's highest, in steps of 0.75 dB. `lost` says that samples went
    missing upstream.
    """

    found: tuple[Found, ...]
    levels: tuple[int, ...] = ()
    dead: tuple[int, ...] = ()
    steady: bool = False
    lost: bool = False


class Chip:
    """The chip from reset: bit-true or, with `exact`, the same steps with no rounding."""

    def __init__(self, machine: StreamParameters, table: Table, *, exact: bool = False) -> None:
        self.machine, self._exact = machine, exact
        self.hear = FrontEnd(machine, exact).hear
        self.load(table)

    def load(self, table: Table) -> None:
        """Use another table from the next search on."""
        self.table = table
        self.totals = Totals(self.machine, table.delays(self.machine), self._exact).run

    def run(self, samples: Floats | Ints, talkers: int | None = None) -> Report:
        """The report on one block of 16-bit `samples`, shape (block_samples, microphones)."""
        heard = self.hear(samples)
        return self.report(heard, self.support(heard).best, talkers)

    def support(self, heard: Heard) -> Support:
        return Support(self.machine, self.table, self.totals(heard), heard.levels, self._exact)

    def report(self, heard: Heard, best: Best, talkers: int | None) -> Report:
        """`best` is that of the block's `support`."""
        machine, levels = self.machine, heard.levels
        most = 0 if levels.steady else min(talkers or machine.max_talkers, machine.max_talkers)
        return Report(
            found=tuple(search(best, machine.least_chip_score, most, guess=bool(talkers))),
            levels=levels.whole,
            dead=levels.dead,
            steady=levels.steady,
        )
