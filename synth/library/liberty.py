"""Reads the cells and memory macros that the flow can use from a Liberty file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError

from .cells import ALWAYS, CLEAR, DATA, STATES, Arc, Cell, Energy, Kind, Library, Pin
from .logic import read_function
from .macros import read_macro
from .roles import Role, roles_of
from .syntax import Group, parse
from .units import EDGES, Units

_CAUSES = {"positive_unate": ((0,), (1,)), "negative_unate": ((1,), (0,))}
_BARRED = ("pad_cell", "is_level_shifter", "is_isolation_cell", "always_on")


def read_liberty(text: str) -> Library:
    """The library that `text` describes."""
    group = parse(text)
    try:
        units = Units(group)
        plain = [cell for cell in group.all("cell") if cell.has_plain_names()]
        allowed = [each for each in plain if not any(map(each.flag, _BARRED))]
        uses = ((each, role) for each in allowed for role in roles_of(each))
        cells = [cell for use in uses if (cell := _cell(*use, units))]
        macros = [macro for each in plain if (macro := read_macro(each, group, units))]
    except InputError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:120]
        raise InputError(f"a cell or table is malformed ({cause})") from None
    # osu018 gives its latch no area, and a flip-flop's is an upper bound.
    areas = (cell.area_um2 for cell in cells if cell.kind is Kind.FLIP_FLOP)
    bound = min(areas, default=0)
    return Library(
        name=group.name,
        voltage=units.voltage,
        time_unit=units.second,
        cells=tuple(replace(cell, area_um2=cell.area_um2 or bound) for cell in cells),
        macros=tuple(macros),
    )


def _cell(group: Group, role: Role, units: Units) -> Cell | None:
    """The cell, or None if the flow has no use for it."""
    # Libraries mark clock gates and ties so only to keep the logic mapper away from them.
    if group.flag("dont_use") and role.kind not in (Kind.CLOCK_GATE, Kind.TIE):
        return None
    pins = group.pins()
    output = pins[role.output]
    # As in other timers, no path goes through an asynchronous pin.
    arcs = tuple(_arcs(output, role.inputs[:CLEAR] if role.clear else role.inputs, units))
    if role.inputs and not arcs:
        return None

    def pin(name: str) -> Pin:
        powers = output.all("internal_power")
        related = [each for each in powers if name in each.text("related_pin", name).split()]
        return Pin(
            name=name,
            capacitance=units.capacitance(pins[name]),
            own_energy=tuple(_energies(pins[name].all("internal_power"), role, units, fill=False)),
            output_energy=tuple(_energies(related, role, units, fill=True)),
        )

    return Cell(
        name=group.name,
        kind=role.kind,
        area_um2=float(group.text("area", 0)),
        leakage=_leakage(group, role, units),
        inputs=tuple(map(pin, role.inputs)),
        tied=role.tied,
        output=role.output,
        function=str(role.function),
        truth=role.states(role.function),
        arcs=arcs,
        setup=units.setup(pins[role.inputs[DATA]]) if role.inputs else (),
        opens_low=role.opens_low,
        clear=role.clear,
    )


def _by_state(groups: Sequence[Group], role: Role, *, fill: bool) -> Iterator[tuple[int, Group]]:
    """Each group with the states that it describes. The groups of different supplies add up.

    A group with no `when` takes the states that no other does. With `fill` the first does,
    if there is no such group.
    """
    for supply in dict.fromkeys(group.text("related_pg_pin") for group in groups):
        own = [group for group in groups if group.text("related_pg_pin") == supply]
        left = ALWAYS
        for group in sorted(own, key=lambda group: not group.text("when")):
            if states := left & role.states(read_function(group.text("when", 1))):
                left -= states
                yield states, group
        if fill and left:
            yield left, own[0]


def _leakage(cell: Group, role: Role, units: Units) -> Floats:
    leakage, stated = np.zeros(len(STATES)), 0
    for states, group in _by_state(cell.all("leakage_power"), role, fill=False):
        leakage += (states >> STATES & 1) * float(group.text("value")) * units.watt
        stated |= states
    return np.where(stated >> STATES & 1, leakage, units.leakage(cell))


def _energies(groups: list[Group], role: Role, units: Units, *, fill: bool) -> Iterator[Energy]:
    for edge in EDGES:
        kinds = f"{edge}_power", "power"
        for states, group in _by_state([g for g in groups if g.all(*kinds)], role, fill=fill):
            yield Energy(states, units.energies(group.all(*kinds)[0]))


def _arcs(output: Group, inputs: Sequence[str], units: Units) -> Iterator[Arc]:
    for timing in output.all("timing"):
        causes = _CAUSES.get(timing.text("timing_sense"), ((0, 1), (0, 1)))
        related = timing.text("related_pin").split()
        for edge, word in enumerate(EDGES):
            delays, slews = timing.all(f"cell_{word}"), timing.all(f"{word}_transition")
            for pin in (pin for pin, name in enumerate(inputs) if name in related):
                for cause in causes[edge] if delays and slews else ():
                    yield Arc(
                        pin=pin,
                        input_edge=cause,
                        output_edge=edge,
                        delay=units.times(delays[0]),
                        slew=units.times(slews[0]),
                    )
