"""A circuit board with an FPGA, and how the microphones connect to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from stochloc.golden.room import Room

from .fpga import Fpga


@dataclass(frozen=True, kw_only=True)
class CircuitBoard:
    """All that sets one board apart. `title` is its name in a sentence.

    | Field | Holds |
    |---|---|
    | `platform` | Makes Amaranth's platform, with a `uart` and a `sync` domain of 12 MHz |
    | `leds` | The platform's resources for the heartbeat, and for a dropped sample |
    | `connector` | The platform's connector for the microphones, which users know as `header` |
    | `data_pins`, `clock_pins` | One of each for a microphone: the connector's pin, by its label |
    | `ground`, `supply` | The labels of those pins |
    | `pad_attributes` | Those of the microphones' pads |
    | `pull_attributes` | What an I2S data pad adds, so that it does not float between words |
    | `pad_commands` | For Yosys, to set what Amaranth cannot |
    | `programmer` | The command that loads a bitstream, less the file |
    | `serial_port` | Where the UART usually appears on Linux |
    """

    title: str
    fpga: Fpga
    platform: Callable[[], Any]
    leds: tuple[tuple[str, int], tuple[str, int]]
    connector: tuple[str, int]
    header: str
    data_pins: Mapping[str, str]
    clock_pins: Mapping[str, str]
    ground: str
    supply: str
    pad_attributes: Mapping[str, object]
    pull_attributes: Mapping[str, object] = field(default_factory=dict)
    pad_commands: tuple[str, ...] = ()
    programmer: tuple[str, ...]
    serial_port: str

    @property
    def microphones(self) -> int:
        return len(self.data_pins)

    def labels(self, pdm: bool) -> dict[str, list[str]]:
        """The pins for the bits of each port. On I2S, two microphones share SCK and WS."""
        data, clocks = list(self.data_pins), list(self.clock_pins)
        return {
            "sd": data,
            **({"sck": clocks} if pdm else {"sck": clocks[::2], "ws": clocks[1::2]}),
        }

    def wiring(self, room: Room, pdm: bool) -> list[tuple[str, str]]:
        """Each pin that `room` uses, and what goes to it. Microphones count from 1."""
        labels, rows = self.labels(pdm), {}
        for mic, (x, y, z) in enumerate(room.microphones):
            name = f"microphone {mic + 1}"
            rows[labels["sd"][mic]] = f"{'DATA' if pdm else 'SD'} of {name}, at {x:g}, {y:g}, {z:g}"
            if pdm:
                rows[labels["sck"][mic]] = f"CLK of {name}"
            else:
                pair = f"microphones {mic} and {mic + 1}" if mic % 2 else name
                rows |= {labels[c][mic // 2]: f"{c.upper()} of {pair}" for c in ("sck", "ws")}
        low, high = ("SELECT", "VDD") if pdm else ("L/R", "VDD and CHIPEN")
        return [
            *((pin, rows[pin]) for pin in (*self.data_pins, *self.clock_pins) if pin in rows),
            (self.ground, f"GND and {low} of every microphone"),
            (self.supply, f"{high} of every microphone" + " that takes 3.3 V" * pdm),
        ]
