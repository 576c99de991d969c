"""SRAM macros. Areas are in µm²; all else is SI.

Liberty does not say what a memory's control pins do, so they are known by IHP's names for them.
Any other macro gets a stand-in with those pins, and with its own size and costs.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .logic import read_function
from .syntax import Group
from .units import Units

#: A port's pins, after its prefix. On the clock's rising edge a selected port reads or writes.
#: All are active high, what was read holds until the next read, and a port need have no mask.
CLK, SELECT, READ, WRITE = "CLK", "MEN", "REN", "WEN"
ADDRESS, DATA_IN, MASK, DATA_OUT = "ADDR", "DIN", "BM", "DOUT"
_NEEDED = (CLK, SELECT, READ, WRITE, ADDRESS, DATA_IN, DATA_OUT)
_ASSUMED_PIN_FARADS = 4e-15


@dataclass(frozen=True, kw_only=True)
class MacroPin:
    """A pin or a bus of `width` pins. `energy` is for each toggle, apart from any access."""

    width: int
    capacitance: float = 0.0
    energy: float = 0.0
    setup: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Macro:
    """`ports` are the prefixes of the ports' pins. `tied` gives the level of every other pin."""

    name: str
    depth: int
    width: int
    ports: tuple[str, ...]
    pins: Mapping[str, MacroPin]
    tied: Mapping[str, int]
    area_um2: float
    leakage: float
    read_energy: float
    write_energy: float
    access_seconds: float
    assumed: bool = False

    @property
    def has_mask(self) -> bool:
        return all(port + MASK in self.pins for port in self.ports)

    def slowed(self, factor: float) -> Macro:
        pins = {name: replace(pin, setup=pin.setup * factor) for name, pin in self.pins.items()}
        return replace(self, pins=pins, access_seconds=self.access_seconds * factor)


def assumed_macro(name: str, depth: int, width: int, ports: int, **costs: float) -> Macro:
    """A macro that the user must supply. The `costs` are the fields from `area_um2` on."""
    prefixes = ("A_", "B_")[:ports]
    widths = dict.fromkeys((CLK, SELECT, READ, WRITE), 1)
    widths |= dict.fromkeys((DATA_IN, MASK, DATA_OUT), width)
    widths[ADDRESS] = max((depth - 1).bit_length(), 1)
    pins = {
        port + role: MacroPin(width=count, capacitance=_ASSUMED_PIN_FARADS * (role != DATA_OUT))
        for port in prefixes
        for role, count in widths.items()
    }
    shape = {"depth": depth, "width": width, "ports": prefixes, "pins": pins, "tied": {}}
    return Macro(name=f"assumed_{name}", assumed=True, **shape | costs)  # type: ignore[arg-type]


def read_macro(cell: Group, library: Group, units: Units) -> Macro | None:
    """The macro or its stand-in; None if `cell` is no memory that can be written."""
    if not cell.all("memory"):
        return None
    return _known(cell, library, units) or _stand_in(cell, units)


def _stand_in(cell: Group, units: Units) -> Macro | None:
    """An access is taken to cost what the dearest cycle of a clock does."""
    [memory, *_], pins = cell.all("memory"), cell.pins().values()
    outputs = [pin for pin in pins if pin.all("memory_read")]
    if not (outputs and any(pin.all("memory_write") for pin in pins)):
        return None
    cycles = (
        sum(float(units.energies(t).values.mean()) for t in power.all("rise_power", "fall_power"))
        for pin in pins
        if pin.flag("clock")
        for power in pin.all("internal_power")
    )
    energy = max(cycles)
    return assumed_macro(
        cell.name,
        1 << int(memory.text("address_width")),
        int(memory.text("word_width")),
        min(len(outputs), 2),
        area_um2=float(cell.text("area")),
        leakage=units.leakage(cell),
        read_energy=energy,
        write_energy=energy,
        access_seconds=_access_seconds(outputs[0], units),
    )


def _access_seconds(output: Group, units: Units) -> float:
    timings = [timing for each in (output, *output.all("pin")) for timing in each.all("timing")]
    delays = [units.times(t) for timing in timings for t in timing.all("cell_rise", "cell_fall")]
    return float(np.max([table.values[0].max() for table in delays]))


def _known(cell: Group, library: Group, units: Units) -> Macro | None:
    """None if `cell` has pins whose use is not known."""
    pins = cell.pins()
    ports = tuple(sorted(name.removesuffix(DATA_OUT) for name in pins if name.endswith(DATA_OUT)))
    if not ports or cell.flag("dont_use"):
        return None
    needed = {port + role for port in ports for role in _NEEDED}
    spare = sorted(pins.keys() - needed - {port + MASK for port in ports})
    if needed - pins.keys() or not all("BIST" in name or name.endswith("DLY") for name in spare):
        return None
    widths = {kind.name: int(kind.text("bit_width")) for kind in library.all("type")}
    widths |= {kind.name: int(kind.text("bit_width")) for kind in cell.all("type")}
    port = ports[0]

    def energy(pin: Group, *high: str) -> float:
        """Of a rise and a fall, while just those controls are high."""
        for each in (pin, *pin.all("pin")):
            for power in each.all("internal_power"):
                if read_function(power.text("when", 1)).truth(high) >> (1 << len(high)) - 1:
                    tables = power.all("rise_power", "fall_power")
                    return sum(float(units.energies(table).values.mean()) for table in tables)
        return 0.0

    def pin(name: str) -> MacroPin:
        prefix = next((each for each in ports if name.startswith(each)), port)
        return MacroPin(
            width=widths.get(pins[name].text("bus_type"), 1),
            capacitance=units.capacitance(pins[name]),
            energy=energy(pins[name], prefix + SELECT) / 2,
            setup=max((float(t.values[0].max()) for t in units.setup(pins[name])), default=0.0),
        )

    return Macro(
        name=cell.name,
        depth=1 << pin(port + ADDRESS).width,
        width=pin(port + DATA_OUT).width,
        ports=ports,
        pins={name: pin(name) for name in pins},
        tied={name: int(name.endswith("DLY")) for name in spare},
        area_um2=float(cell.text("area")),
        leakage=units.leakage(cell),
        read_energy=energy(pins[port + CLK], port + SELECT, port + READ),
        write_energy=energy(pins[port + CLK], port + SELECT, port + WRITE),
        access_seconds=_access_seconds(pins[port + DATA_OUT], units),
    )
