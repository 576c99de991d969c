"""A tree of clock gates above the registers' own, so that the clock goes only where it is needed.

A clock gate costs about as much a cycle as a flip-flop. In a mostly idle chip, the registers'
gates, the macros' clock pins and the flip-flops that have no enable would take a third of the
energy. So a gate stops each module while nothing in it would change, and the module tells its
parent, whose own gate then stops both. At rest, the chip clocks one gate.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from stochloc.hdl.verilog import CLOCK

from ..library.macros import CLK, SELECT
from .cell_views import CLOCK_GATE

#: The output by which a module asks its parent for the next edge.
WANTED = f"{CLOCK}_wanted"

# With fewer loads on the clock, a gate and its comparison cost more than they save.
_LEAST_LOADS = 3
# More registers' gates than this are put in groups, each behind a gate.
_MOST_GATES = 12
_GATE = "\\" + CLOCK_GATE.split()[0]
_CELL = re.compile(r"(?ms)^  cell .*?^  end$")
_PIN = re.compile(r"(?m)^    connect \\(\S+) (.*)$")
_LAST_PORT = 1 << 20

_DIFFERS = """  wire ${name}
  cell $ne ${name}_test
    parameter \\A_SIGNED 0
    parameter \\B_SIGNED 0
    parameter \\A_WIDTH {count}
    parameter \\B_WIDTH {count}
    parameter \\Y_WIDTH 1
    connect \\A {{ {due} }}
    connect \\B {{ {resting} }}
    connect \\Y ${name}
  end
"""
_GATED = """  wire ${name}_clock
  cell {gate} ${name}_gate
    connect \\enable ${name}
    connect \\clk {source}
    connect \\gated ${name}_clock
  end
"""


class _Load(NamedTuple):
    """The clock `pin` of the cell at `place`. It needs an edge while `due` is not `resting`."""

    place: int
    pin: str
    due: str
    resting: str = "1'0"


def children(module: str, modules: Collection[str]) -> list[str]:
    """The one of `modules` that each instance in the RTLIL `module` is of."""
    return [name for name in re.findall(r"(?m)^  cell \\?(\S+)", module) if name in modules]


def asking(modules: Mapping[str, str]) -> set[str]:
    """Which of the RTLIL `modules` get the output `WANTED`.

    Copies in an array work together, so asking each would save nothing. They keep a clock that
    never stops, and so does whatever holds them.
    """
    port = re.compile(rf"(?m)^  wire input \d+ \\{CLOCK}$")
    clocked = {name for name, text in modules.items() if port.search(text)}
    inside = {name: children(modules[name], clocked) for name in clocked}
    uses = Counter(child for each in inside.values() for child in each)

    def asks(name: str) -> bool:
        return uses[name] == 1 and all(map(asks, inside[name]))

    return set(filter(asks, clocked))


def with_clock_tree(design: str, name: str, askers: Collection[str]) -> str:
    """`design`, in RTLIL, with the tree in module `name`; its other modules are empty shells.

    Those among `askers` gain their output.
    """
    for asker in askers:
        header = f"module \\{asker}\n"
        design = design.replace(header, f"{header}  wire output {_LAST_PORT} \\{WANTED}\n")
    cells, added = [found[0] for found in _CELL.finditer(design)], []
    for place, cell in enumerate(cells):
        if children(cell, askers):
            added.append(f"  wire $asks{place}\n")
            cells[place] = f"{cell[:-3]}  connect \\{WANTED} $asks{place}\n  end"

    loads = [load for place, cell in enumerate(cells) for load in _loads(place, cell)]
    added.append(_any_due("any", loads))
    if name in askers:
        added.append(f"  connect \\{WANTED} $any\n")
    own = [each for each in loads if not children(cells[each.place], askers)]
    gates = [each for each in own if cells[each.place].startswith(f"  cell {_GATE} ")]
    source, has_both = f"\\{CLOCK}", _LEAST_LOADS <= len(own) < len(loads)
    if len(loads) - has_both * (len(own) - 1) >= _LEAST_LOADS:
        added.append(_gate("any", source, loads, cells))
        source = "$any_clock"
    if has_both:  # then its own registers rest while only its children work
        added += [_any_due("own", own), _gate("own", source, own, cells)]
        source = "$own_clock"
    groups = math.isqrt(len(gates)) if len(gates) > _MOST_GATES else 0
    for number in range(groups):
        group = gates[number * len(gates) // groups : (number + 1) * len(gates) // groups]
        label = f"group{number}"
        added += [_any_due(label, group), _gate(label, source, group, cells)]

    changed = iter(cells)
    design = _CELL.sub(lambda _: next(changed), design)
    # A wire must be declared before a cell uses it.
    start = design.index(f"module \\{name}\n")
    wires = start + len(re.split(r"(?m)^(?:  cell |end$)", design[start:], maxsplit=1)[0])
    return design[:wires] + "".join(added) + design[wires:]


def _any_due(name: str, loads: Sequence[_Load]) -> str:
    """The wire `name`, which is high if one of `loads` needs the next edge."""
    due, resting = " ".join(each.due for each in loads), " ".join(each.resting for each in loads)
    return _DIFFERS.format(name=name, count=len(loads), due=due, resting=resting)


def _gate(name: str, source: str, loads: Sequence[_Load], cells: list[str]) -> str:
    """A gate on the clock `source`, opened by the wire `name`. Moves `loads` to it, in `cells`."""
    for each in loads:
        pin = rf"(?m)^(    connect \\{each.pin}) .*"
        cells[each.place] = re.sub(pin, rf"\1 ${name}_clock", cells[each.place])
    return _GATED.format(name=name, gate=_GATE, source=source)


def _loads(place: int, cell: str) -> Iterator[_Load]:
    pins = dict(_PIN.findall(cell))
    for pin in (pin for pin, net in pins.items() if net == f"\\{CLOCK}"):
        if cell.startswith("  cell $_DFF_P_ "):
            yield _Load(place, pin, pins["D"], pins["Q"])
        elif cell.startswith(f"  cell {_GATE} "):
            yield _Load(place, pin, pins["enable"])
        elif WANTED in pins:
            yield _Load(place, pin, pins[WANTED])
        elif (select := pin.removesuffix(CLK) + SELECT) in pins:
            yield _Load(place, pin, pins[select])
