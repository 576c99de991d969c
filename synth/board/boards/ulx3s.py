"""Radiona's ULX3S in three sizes, with the microphones on header J1."""

from __future__ import annotations

from amaranth.hdl import ClockDomain, ClockSignal, Instance, Module, Signal
from amaranth.lib import io
from amaranth.lib.cdc import ResetSynchronizer
from amaranth_boards.ulx3s import ULX3S_25F_Platform

from stochloc.golden.board.parameters import CLOCK_HZ

from ..circuit_board import CircuitBoard
from ..ecp5 import PARTS

# The loop locks its first output to the crystal, and the second divides the same oscillator.
_CRYSTAL_HZ, _OSCILLATOR_HZ = 25_000_000, 600_000_000


class _Platform(ULX3S_25F_Platform):  # type: ignore[misc]
    """Only its pins are used, and every size has the same."""

    def create_missing_domain(self, name: str) -> Module:
        m, feedback, locked = Module(), Signal(), Signal()
        m.domains += ClockDomain(name)
        m.submodules.crystal = crystal = io.Buffer("i", self.request("clk25", dir="-"))
        m.submodules.button = button = io.Buffer("i", self.request("button_fire", dir="-"))
        m.submodules.pll = Instance(
            "EHXPLLL",
            # The loop filter, as Project Trellis's `ecppll` sets it.
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKI_DIV=1,
            p_CLKFB_DIV=1,
            p_FEEDBK_PATH="CLKOP",
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOP_DIV=_OSCILLATOR_HZ // _CRYSTAL_HZ,
            p_CLKOP_CPHASE=_OSCILLATOR_HZ // _CRYSTAL_HZ - 1,
            p_CLKOS_ENABLE="ENABLED",
            p_CLKOS_DIV=_OSCILLATOR_HZ // CLOCK_HZ,
            p_CLKOS_CPHASE=_OSCILLATOR_HZ // CLOCK_HZ - 1,
            i_RST=0,
            i_STDBY=0,
            i_CLKI=crystal.i,
            i_CLKFB=feedback,
            o_CLKOP=feedback,
            o_CLKOS=ClockSignal(name),
            o_LOCK=locked,
        )
        m.submodules.reset = ResetSynchronizer(button.i | ~locked, domain=name)
        # Unless this pin is held high, the board's ESP32 restarts the FPGA.
        m.submodules.esp32 = esp32 = io.Buffer("o", self.request("esp32", dir="-").gpio0)
        m.d.comb += esp32.o.eq(1)
        return m


BOARDS = {
    f"ulx3s-{size}f": CircuitBoard(
        title=f"ULX3S {size}F",
        fpga=fpga,
        platform=_Platform,
        leds=(("led", 2), ("led", 0)),
        connector=("gpio", 0),
        header="J1",
        data_pins={f"GP{number}": f"{number}+" for number in range(8)},
        clock_pins={f"GN{number}": f"{number}-" for number in range(8)},
        ground="GND",
        supply="3.3 V",
        pad_attributes={"IO_TYPE": "LVCMOS33"},
        pull_attributes={"PULLMODE": "DOWN"},
        programmer=("openFPGALoader", "-b", "ulx3s", "--file-type", "bit"),
        serial_port="/dev/ttyUSB0",
    )
    for size, fpga in PARTS.items()
}
