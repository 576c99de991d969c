"""From a room to a chip, and to the table that tells it what each line expects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..front.lines import priors
from ..front.pairs import CLOSE, choose_pairs
from ..front.sizing import Delays, at_least, reaches, sized
from ..room import Room
from ..settings import parse_settings, report_idle
from .parameters import StreamParameters

_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The geometry table, which the chip can reload. Each field has the lines as its last axis.

    `times` and `spans` are those of `Delays`. A line's score loses `discounts` quarters. The
    lines that are `sampled` stand for the mean line.
    """

    times: Ints
    spans: Ints
    discounts: Ints
    sampled: Bools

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
    machine = StreamParameters(**at_least(front, table))
    if not machine.stochastic:
        report_idle(given, dict.fromkeys(("source", "seed"), "without bit streams"))
    return machine


def make_table(room: Room, machine: StreamParameters) -> Table:
    """The table that makes `machine` serve `room`, which need not be the one it was sized for."""
    if len(room.microphones) != machine.microphones:
        raise InputError(
            f"the room has {len(room.microphones)} microphones, and the chip {machine.microphones}"
        )
    pairs = machine.close_pairs, machine.wide_pairs
    delays = Delays.of(room, *pairs, machine.sample_rate, machine.delay_steps)
    lines, samples = len(delays.spans), 1 << machine.sample_shift
    needs = {"lines": lines, "wide_span": int(delays.spans.max()), **reaches(delays, *pairs)}
    for name, needed in needs.items():
        if needed > (held := getattr(machine, name)):
            raise InputError(f"this room needs {name} = {needed}, but the chip has {held}")
    if 1 < lines < samples:
        raise InputError(f"this room has {lines} lines, and the chip needs {samples} or more")
    # One from each of `samples` equal runs of lines, at places that fall in no pattern.
    runs = np.arange(samples + 1) * lines // samples
    chosen = runs[:-1] + (np.arange(samples) * _GOLDEN_RATIO % 1 * np.diff(runs)).astype(int)
    return Table(
        times=delays.times,
        spans=delays.spans,
        discounts=np.rint(4 * (1 - priors(room))).astype(int) * machine.prior,
        sampled=np.isin(np.arange(lines), chosen),
    )
