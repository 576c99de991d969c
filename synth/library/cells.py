"""Standard cells as the flow sees them. Areas are in µm²; all else is SI.

A cell has a state for each value of its inputs: in state n, input i is bit i of n. A flip-flop's
or latch's own output is the bit after its inputs.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError

from .assumptions import Assumptions
from .lookup import LookupTable, mean_of
from .macros import Macro

MAX_INPUTS = 4
STATES = np.arange(1 << MAX_INPUTS)
#: The places of a sequential cell's pins. A clock gate's data is its enable.
DATA, TRIGGER, CLEAR = 0, 1, 2
#: The truth tables of the functions that the flow looks for.
BUFFER, INVERTER, AND, ALWAYS = 0xAAAA, 0x5555, 0x8888, 0xFFFF


class Kind(Enum):
    LOGIC = "logic"
    TIE = "tie"
    FLIP_FLOP = "flip-flop"
    LATCH = "latch"
    CLOCK_GATE = "clock gate"


class Clear(NamedTuple):
    """A flip-flop's asynchronous pin: while that is at the level `active`, it gives `output`."""

    active: int
    output: int


@dataclass(frozen=True, kw_only=True)
class Arc:
    """How one edge at input `pin` makes one edge at the output. Edge 0 rises and edge 1 falls."""

    pin: int
    input_edge: int
    output_edge: int
    delay: LookupTable
    slew: LookupTable


@dataclass(frozen=True)
class Energy:
    """What one kind of edge, rising or falling, costs in the states whose bits `states` sets."""

    states: int
    table: LookupTable


def toggle_energy(
    energies: Sequence[Energy], chances: Floats, slews: ArrayLike, loads: ArrayLike
) -> Floats:
    """The mean energy of a toggle, given each state's chance, shape (points, states)."""
    total = np.zeros(len(chances))
    for energy in energies:
        total += chances @ (energy.states >> STATES & 1) * mean_of([energy.table], slews, loads)
    return total / 2  # half of the toggles rise, and half fall


@dataclass(frozen=True, kw_only=True)
class Pin:
    """An input. It spends `own_energy` to toggle, and `output_energy` to toggle the output."""

    name: str
    capacitance: float
    own_energy: tuple[Energy, ...]
    output_energy: tuple[Energy, ...]


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A cell with one output in use. A tie with two outputs is two of these, of one name.

    `function` gives the output in Verilog, and bit n of `truth` gives it in state n; for a
    flip-flop or latch, once the data has been taken. `leakage` is by state. `tied` holds the level
    of each input that is kept inactive, such as a test pin. `setup` is for rising and falling data.
    `opens_low` marks a latch that is transparent while its trigger is low.
    """

    name: str
    kind: Kind
    area_um2: float
    leakage: Floats
    inputs: tuple[Pin, ...]
    tied: Mapping[str, int]
    output: str
    function: str
    truth: int
    arcs: tuple[Arc, ...]
    setup: tuple[LookupTable, ...] = ()
    opens_low: bool = False
    clear: Clear | None = None

    def passes(self, pin: int) -> Floats:
        """For each state, 1 if a toggle of input `pin` can then toggle the output."""
        if self.kind is not Kind.LOGIC:
            return np.full(len(STATES), float(bool(self.inputs[pin].output_energy)))
        return np.array((self.truth >> STATES ^ self.truth >> (STATES ^ 1 << pin)) & 1, float)

    def output_energy(self, pin: int, slew: float, load: float) -> float:
        """What it costs for input `pin` to toggle the output, if all states are as likely."""
        chances = self.passes(pin)[None] / max(self.passes(pin).sum(), 1)
        return toggle_energy(self.inputs[pin].output_energy, chances, slew, load).item()


@dataclass(frozen=True, kw_only=True)
class Library:
    """The usable cells and memory macros of a process, at one corner.

    `slow` is the same at the slow corner, if that is known. `assume` holds the user's changes to
    `assumptions`. `time_unit` is the file's, in seconds.
    """

    name: str
    voltage: float
    time_unit: float
    cells: tuple[Cell, ...]
    macros: tuple[Macro, ...] = ()
    slow: Library | None = None
    assume: Mapping[str, float] = field(default_factory=dict)

    def find(self, kind: Kind, truth: int | None = None) -> list[Cell]:
        """The cells of a kind, and of a function if one is given, smallest first."""
        found = [cell for cell in self.cells if cell.kind is kind and truth in (None, cell.truth)]
        return sorted(found, key=lambda c: (c.area_um2, [p.capacitance for p in c.inputs[::-1]]))

    def smallest(self, what: str, kind: Kind, truth: int | None = None) -> Cell:
        """The smallest such cell; `what` names it if there is none."""
        if not (found := self.find(kind, truth)):
            raise InputError(f"the library {self.name} has no {what} with timing tables")
        return found[0]

    @cached_property
    def flip_flop(self) -> Cell:
        return self.smallest("rising-edge flip-flop", Kind.FLIP_FLOP)

    @cached_property
    def clearable(self) -> Cell | None:
        """The smallest flip-flop like `flip_flop` that has an asynchronous reset or set."""
        alike = self.find(Kind.FLIP_FLOP, self.flip_flop.truth)
        return next((cell for cell in alike if cell.clear), None)

    @cached_property
    def inverter(self) -> Cell:
        return self.smallest("inverter", Kind.LOGIC, INVERTER)

    @cached_property
    def ideal_slew(self) -> float:
        """The slew of clocks and of the chip's inputs: the fastest in the flip-flop's table."""
        return float(self.flip_flop.arcs[0].delay.slews[0])

    @cached_property
    def assumptions(self) -> Assumptions:
        return Assumptions.scaled(self.flip_flop.area_um2, self.voltage, self.assume)
