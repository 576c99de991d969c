"""1BitSquared's iCEBreaker, with the microphones on PMOD 1A."""

from __future__ import annotations

from amaranth_boards.icebreaker import ICEBreakerPlatform

from ..circuit_board import CircuitBoard
from ..ice40 import UP5K
from ..pins import PADS


class _Platform(ICEBreakerPlatform):  # type: ignore[misc]
    default_rst = "button"


BOARDS = {
    "icebreaker": CircuitBoard(
        title="iCEBreaker",
        fpga=UP5K,
        platform=_Platform,
        leds=(("led_g", 0), ("led_r", 0)),
        connector=("pmod", 0),
        header="PMOD 1A",
        data_pins={pin: pin for pin in ("1", "2", "3", "4")},
        clock_pins={pin: pin for pin in ("7", "8", "9", "10")},
        ground="5 or 11 (GND)",
        supply="6 or 12 (3.3 V)",
        pad_attributes={"IO_STANDARD": "SB_LVCMOS"},
        # nextpnr applies a PCF's pulls only to pads that it makes itself, and Amaranth makes these.
        pull_attributes={"PULLUP": 1},
        # The FPGA cannot pull down. Its usual 100 kΩ, against a module's own pull-down, would hold
        # the line at half the supply. The strength is an attribute, and Amaranth sets parameters.
        pad_commands=(f'setattr -set PULLUP_RESISTOR "10K" {PADS}.sd/r:PULLUP=1',),
        programmer=("iceprog",),
        serial_port="/dev/ttyUSB1",
    )
}
