"""What an estimate needs and no Liberty file says: wires, fill, and SRAM where there is none."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from stochloc.golden.settings import check_ranges, setting

from .macros import Macro, assumed_macro

#: sg13g2's, which the defaults are for.
_FLIP_FLOP_UM2, _VOLTS = 48.9888, 1.2


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """The memory's terms are fitted to IHP's macros, by `python -m bench.hardware.memory_fit`."""

    #: The share of the logic's area that its cells fill.
    fill: float = setting(0.8, 0.05, 1)
    #: The wire that leads to each input of a cell.
    wire_um: float = setting(10.5, 0, 1e4)
    wire_ff_per_um: float = setting(0.2, 0, 10)
    #: A macro's area is a fixed part, a part for each bit of its width, and a part for each bit.
    macro_um2: float = setting(7870.0, 0, 1e8)
    column_um2: float = setting(389.0, 0, 1e6)
    bit_um2: float = setting(3.7, 0, 1e4)
    #: So is the energy of a read.
    macro_pj: float = setting(4.63, 0, 1e5)
    column_pj: float = setting(0.505, 0, 1e3)
    bit_pj: float = setting(7.66e-4, 0, 1e3)
    write_ratio: float = setting(1.24, 0, 100)
    bit_leakage_pw: float = setting(12.1, 0, 1e6)
    #: What a second port multiplies the area and the leakage by.
    two_port_ratio: float = setting(1.96, 1, 100)
    access_ns: float = setting(3.81, 0, 1e4)

    def __post_init__(self) -> None:
        check_ranges(self)

    @classmethod
    def scaled(cls, flip_flop_um2: float, volts: float, given: Mapping[str, float]) -> Assumptions:
        """For another process: areas go as its flip-flop's, and energies as its voltage squared.

        A small flip-flop promises no small SRAM, so none is taken to beat sg13g2's, the densest of
        the open processes.
        """
        area, energy = flip_flop_um2 / _FLIP_FLOP_UM2, (volts / _VOLTS) ** 2
        by_unit = {"um2": max(area, 1), "pj": energy}
        scales = {name: by_unit.get(name.rpartition("_")[2], 1) for name in vars(cls())}
        scales["wire_um"] = math.sqrt(area)
        values = {name: value * scales[name] for name, value in vars(cls()).items()}
        return cls(**values | dict(given))

    def wire_farads(self, macro: Macro | None = None) -> float:
        """Of the wire to a cell's input, or to any pin of `macro`: half its side, if square."""
        length = math.sqrt(macro.area_um2) / 2 if macro else self.wire_um
        return length * self.wire_ff_per_um * 1e-15

    def macro(self, depth: int, width: int, ports: int) -> Macro:
        """The macro that a memory compiler is assumed to make for this size."""
        bits, ratio = depth * width, self.two_port_ratio ** (ports - 1)
        read = (self.macro_pj + self.column_pj * width + self.bit_pj * bits) * 1e-12
        return assumed_macro(
            f"sram_{ports}p_{depth}x{width}",
            depth,
            width,
            ports,
            area_um2=(self.macro_um2 + self.column_um2 * width + self.bit_um2 * bits) * ratio,
            leakage=self.bit_leakage_pw * 1e-12 * bits * ratio,
            read_energy=read,
            write_energy=read * self.write_ratio,
            access_seconds=self.access_ns * 1e-9,
        )

    def with_two_ports(self, macro: Macro) -> Macro:
        """What `macro`, which has one port, is assumed to become with a second."""
        return assumed_macro(
            f"2p_{macro.name.removeprefix('assumed_')}",
            macro.depth,
            macro.width,
            2,
            area_um2=macro.area_um2 * self.two_port_ratio,
            leakage=macro.leakage * self.two_port_ratio,
            read_energy=macro.read_energy,
            write_energy=macro.write_energy,
            access_seconds=macro.access_seconds,
        )
