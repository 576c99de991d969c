"""Adds nets, cells and ports to a module in Yosys's JSON."""

from __future__ import annotations

from itertools import count
from typing import Any, TypeAlias

#: A net's number, or a constant such as "0".
Bit: TypeAlias = int | str
Bits: TypeAlias = list[Bit]
Json: TypeAlias = dict[str, Any]


class Editor:
    """Changes `module` in place."""

    def __init__(self, module: Json) -> None:
        self.ports: Json = module["ports"]
        self.cells: Json = module["cells"]
        self._wires: Json = module["netnames"]
        nets = (bit for wire in self._wires.values() for bit in wire["bits"])
        self._numbers = count(max((bit for bit in nets if isinstance(bit, int)), default=1) + 1)

    def net(self) -> int:
        return next(self._numbers)

    def add_port(self, name: str, direction: str, net: Bit) -> None:
        self.ports[name] = {"direction": direction, "bits": [net]}

    def add_cell(self, kind: str, output: str = "Y", **inputs: Bit) -> int:
        """A cell whose pins have one bit each; gives the net on its `output`."""
        net = self.net()
        pins = {pin: [bit] for pin, bit in {**inputs, output: net}.items()}
        self.cells[f"$added{net}"] = {"type": kind, "connections": pins}
        return net

    def any_of(self, bits: Bits) -> Bit:
        """Their OR, as a balanced tree."""
        if half := len(bits) // 2:
            return self.add_cell("$_OR_", A=self.any_of(bits[:half]), B=self.any_of(bits[half:]))
        return bits[0] if bits else "0"

    def take_initial_values(self) -> dict[Bit, str]:
        """Remove the initial values, and give each net's: "0" or "1"."""
        return {
            bit: value
            for wire in self._wires.values()
            for bit, value in zip(
                wire["bits"], reversed(wire["attributes"].pop("init", "")), strict=False
            )
            if value in "01"
        }
