"""What a memory asks of SRAM macros, from its cell in Yosys's JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from stochloc.hdl.memories import BUSY

from .editing import Bits


class Collision(Enum):
    """What a read gives in the cycle that writes its word."""

    OLD = "old"
    NEW = "new"
    ANYTHING = "anything"


@dataclass(frozen=True, kw_only=True)
class Ram:
    """A memory with one write port, and a clocked read port for each of `collisions`.

    `lanes` gives, for each bit of a word, the write enable that covers it. `sharer` is a read
    port that never meets a write and has the same address, so that one port can serve both.
    """

    depth: int
    address_bits: int
    lanes: tuple[int, ...]
    collisions: tuple[Collision, ...]
    sharer: int | None
    is_busy: bool = False

    @property
    def width(self) -> int:
        return len(self.lanes)

    @property
    def apart(self) -> list[int]:
        """The read ports that each need a macro's second port, and so a copy of the memory."""
        return [at for at in range(len(self.collisions)) if at != self.sharer]


def parameter(cell: Mapping[str, Any], name: str) -> int:
    return int(cell["parameters"][name] or "0", 2)


def read_ram(cell: Mapping[str, Any]) -> tuple[Ram, dict[str, Bits]] | None:
    """The memory, and the nets for the ports of its wrapper; None if no macro can hold it."""
    pins, count = cell["connections"], parameter(cell, "RD_PORTS")
    is_clocked = parameter(cell, "RD_CLK_ENABLE") == (1 << count) - 1
    has_reset = {*pins["RD_SRST"], *pins["RD_ARST"]} != {"0"}
    if parameter(cell, "WR_PORTS") != 1 or parameter(cell, "OFFSET") or has_reset or not is_clocked:
        return None

    def collision(port: int) -> Collision:
        if parameter(cell, "RD_COLLISION_X_MASK") >> port & 1:
            return Collision.ANYTHING
        return (
            Collision.NEW if parameter(cell, "RD_TRANSPARENCY_MASK") >> port & 1 else Collision.OLD
        )

    collisions, enables = tuple(map(collision, range(count))), list(dict.fromkeys(pins["WR_EN"]))
    if len(enables) > 1 and {*collisions} != {Collision.ANYTHING}:
        return None
    nets = {"clk": pins["WR_CLK"], "write": enables}
    nets |= {"write_address": pins["WR_ADDR"], "write_data": pins["WR_DATA"]}
    for name, key in (("read", "RD_EN"), ("read_address", "RD_ADDR"), ("read_data", "RD_DATA")):
        size = len(pins[key]) // count
        nets |= {f"{name}{at}": pins[key][at * size : (at + 1) * size] for at in range(count)}
    sharers = (
        at
        for at in range(count * (Collision.OLD not in collisions))
        if collisions[at] is Collision.ANYTHING and nets[f"read_address{at}"] == pins["WR_ADDR"]
    )
    ram = Ram(
        depth=parameter(cell, "SIZE"),
        address_bits=parameter(cell, "ABITS"),
        lanes=tuple(map(enables.index, pins["WR_EN"])),
        collisions=collisions,
        sharer=next(sharers, None),
        is_busy=BUSY in cell["attributes"],
    )
    return ram, nets
