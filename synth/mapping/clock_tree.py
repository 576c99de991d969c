"""A tree of clock gates above the registers' own, so that the clock goes only where it is needed.

A clock gate costs about as much a cycle as a flip-flop. In a mostly idle chip, the registers'
gates, the macros' clock pins and the flip-flops that have no enable would take a third of the
energy. So a gate stops each module while nothing in it would change, and the module tells its
parent, whose own gate then stops both. At rest, the chip clocks one gate.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from stochloc.hdl.verilog import CLOCK

from ..library.macros import CLK, SELECT
from .cell_views import CLOCK_GATE
from .editing import Bit, Editor, Json

#: The output by which a module asks its parent for the next edge.
WANTED = f"{CLOCK}_wanted"

# With fewer loads on the clock, a gate and its comparison cost more than they save.
_LEAST_LOADS = 3
# More registers' gates than this are put in groups, each behind a gate.
_MOST_GATES = 12


class _Load(NamedTuple):
    """The clock `pin` of `cell`, which needs the next edge while `due` is high."""

    cell: Json
    pin: str
    due: Bit


def children(module: Json, modules: Container[str]) -> list[str]:
    """The one of `modules` that each instance in `module` is of."""
    return [cell["type"] for cell in module["cells"].values() if cell["type"] in modules]


def asking(modules: Mapping[str, Json]) -> set[str]:
    """Which of the `modules` get the output `WANTED`.

    Copies in an array work together, so asking each would save nothing. They keep a clock that
    never stops, and so does whatever holds them.
    """
    clocked = {name for name, module in modules.items() if CLOCK in module["ports"]}
    inside = {name: children(modules[name], clocked) for name in clocked}
    uses = Counter(child for each in inside.values() for child in each)

    def asks(name: str) -> bool:
        return uses[name] == 1 and all(map(asks, inside[name]))

    return set(filter(asks, clocked))


def add_clock_tree(module: Editor, askers: Collection[str], known: Container[Bit]) -> Bit:
    """Gate the clock of `module`, and give the net that is high while it needs the next edge.

    Its instances of `askers` say the same of themselves. The nets `known` have a value from reset.
    """
    [source] = module.ports[CLOCK]["bits"]
    cells = list(module.cells.values())
    for cell in cells:
        if cell["type"] in askers:
            cell["connections"][WANTED] = [module.net()]
    loads = [load for cell in cells for load in _loads(module, cell, source, known)]
    own = [each for each in loads if each.cell["type"] not in askers]
    gates = [each for each in own if each.cell["type"] == CLOCK_GATE]

    has_both = _LEAST_LOADS <= len(own) < len(loads)
    if len(loads) - has_both * (len(own) - 1) >= _LEAST_LOADS:
        source = _gate(module, source, loads)
    if has_both:  # then its own registers rest while only its children work
        source = _gate(module, source, own)
    groups = math.isqrt(len(gates)) if len(gates) > _MOST_GATES else 0
    for number in range(groups):
        first, end = (at * len(gates) // groups for at in (number, number + 1))
        _gate(module, source, gates[first:end])
    return module.any_of([each.due for each in loads])


def _gate(module: Editor, source: Bit, loads: Sequence[_Load]) -> Bit:
    """Move `loads` to a gate on the clock `source`, and give its output."""
    due = module.any_of([each.due for each in loads])
    gated = module.add_cell(CLOCK_GATE, "gated", enable=due, clk=source)
    for each in loads:
        each.cell["connections"][each.pin] = [gated]
    return gated


def _loads(module: Editor, cell: Json, clock: Bit, known: Container[Bit]) -> Iterator[_Load]:
    pins = {pin: bits[0] for pin, bits in cell["connections"].items() if len(bits) == 1}
    for pin in (pin for pin, net in pins.items() if net == clock):
        if cell["type"].startswith("$_DFF"):
            yield _Load(cell, pin, _changes(module, pins, pins["Q"] in known))
        elif cell["type"] == CLOCK_GATE:
            yield _Load(cell, pin, pins["enable"])
        elif WANTED in pins:
            yield _Load(cell, pin, pins[WANTED])
        elif (select := pin.removesuffix(CLK) + SELECT) in pins:
            yield _Load(cell, pin, pins[select])


def _changes(module: Editor, pins: Mapping[str, Bit], is_known: bool) -> Bit:
    """Whether a flip-flop may change. To compare one that is still X would make the clock X."""
    if "E" in pins and not is_known:
        return pins["E"]
    differs = module.add_cell("$_XOR_", A=pins["D"], B=pins["Q"])
    return module.add_cell("$_AND_", A=pins["E"], B=differs) if "E" in pins else differs
