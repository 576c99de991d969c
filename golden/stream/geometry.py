"""From a room to a chip, and to the table that tells it what each line expects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..front.lines import arrivals, candidates, differences, priors
from ..front.pairs import CLOSE, choose_pairs
from ..front.sizing import Delays, at_least, reaches, sized
from ..room import Room
from ..settings import parse_settings, report_idle
from .parameters import StreamParameters

#: A line says how many of the next share its first row, in so many bits.
RUN_BITS = 3
#: By default, about so many close pairs are correlated for the mean frame. Set by hand: more pairs
#: make each vote surer, so fewer frames need vote, and on 6 to 8 the error does not show it.
_BUSY_PAIRS = 2


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The geometry table, which the chip can reload. Each field has the lines as its last axis.

    `times` and `spans` are those of `Delays`. A line's score loses `discounts` quarters. Line n
    stands for row `places[n]` of `front.lines.candidates`; that stays on the host.
    """

    times: Ints
    spans: Ints
    discounts: Ints
    places: Ints

    def __len__(self) -> int:
        return len(self.spans)

    def __repr__(self) -> str:
        """In full, where NumPy would elide: generated Verilog is cached by it."""
        return f"Table({', '.join(repr(getattr(self, f.name).tolist()) for f in fields(self))})"

    @cached_property
    def priors(self) -> Floats:
        return 1 - self.discounts / 4

    def delays(self, machine: StreamParameters) -> Delays:
        return Delays(self.times, self.spans, machine.leaders, machine.delay_steps)

    def runs(self, machine: StreamParameters) -> Ints:
        """How many lines straight after each share its row of the first close pair, if any."""
        lines, rows = np.arange(len(self)), self.delays(machine).close(machine.close_pairs[:1])
        ends = np.flatnonzero(np.r_[np.diff(rows).any(axis=0) | (not len(rows)), True])
        return np.asarray(np.minimum(ends[ends.searchsorted(lines)] - lines, (1 << RUN_BITS) - 1))


def parameters_for(room: Room, settings: Mapping[str, object]) -> StreamParameters:
    """The smallest chip that serves `room`, but for what `settings` fix."""
    given = parse_settings(StreamParameters, settings)
    most_close = given.get("most_close_pairs", StreamParameters.most_close_pairs)
    # Twice the fewest pairs that could join all the microphones; a close pair saves one.
    count = len(room.microphones)
    most = 2 * (count - 1) - int(np.sum(room.distances(room.microphones) <= CLOSE) > count)
    pairs = choose_pairs(room, most_close, given.get("most_wide_pairs"), most)
    front, delays = sized(room, *pairs, given)
    table = {"lines": max(len(delays.spans), 2), "wide_span": int(delays.spans.max(initial=1))}
    front.setdefault("duty", round(_BUSY_PAIRS / max(len(pairs[0]), _BUSY_PAIRS), 2))
    if not pairs[0]:
        report_idle(given, {"duty": "without close pairs"})
        front["duty"] = 1.0
    machine = StreamParameters(**at_least(front, table))
    if not machine.stochastic and machine.cycles:
        report_idle(given, {"cycles": "with arithmetic = log"})
    return machine


def make_table(room: Room, machine: StreamParameters) -> Table:
    """The table that makes `machine` serve `room`, which need not be the one it was sized for.

    Its lines are in order of the first close pair's delay, so that those which share a row of
    that pair can be dropped together.
    """
    if len(room.microphones) != machine.microphones:
        raise InputError(
            f"the room has {len(room.microphones)} microphones, and the chip {machine.microphones}"
        )
    pairs = machine.close_pairs, machine.wide_pairs
    delays = Delays.of(room, *pairs, machine.sample_rate, machine.delay_steps)
    needs = {"lines": len(delays.spans), "wide_span": int(delays.spans.max())}
    for name, needed in (needs | reaches(delays, *pairs)).items():
        if needed > (held := getattr(machine, name)):
            raise InputError(f"this room needs {name} = {needed}, but the chip has {held}")
    paths = differences(arrivals(room, candidates(room), room.sound_speed), pairs[0][:1])
    places = np.argsort(paths.sum(axis=0).round(6), kind="stable")
    discounts = np.rint(4 * (1 - priors(room))).astype(int) * machine.prior
    return Table(delays.times[:, places], delays.spans[places], discounts[places], places)
