"""Which pin of the iCEBreaker does what."""

from __future__ import annotations

from amaranth.build import Attrs, Pins, Resource
from amaranth.hdl import ClockSignal, Elaboratable, Instance, Module, ResetSignal
from amaranth.lib import io
from amaranth_boards.icebreaker import ICEBreakerPlatform

from stochloc.hdl.verilog import Verilog

from .connector import I2S_PINS, PDM_PINS

#: The name of the module that `pin_files` describes, and the stem of its files.
CHIP = "icebreaker"

_PMOD_1A = ("pmod", 0)
# SD must not float between words, and the FPGA cannot pull down. Its usual 100 kΩ, against a
# module's own pull-down, would hold the line at half the supply.
# nextpnr applies a PCF's pulls only to pads that it makes itself, and Amaranth makes these.
_PULL_UP = {"PULLUP": 1}
#: A Yosys command, since the strength is an attribute of a pad and Amaranth sets only parameters.
PULL_STRENGTH = f'setattr -set PULLUP_RESISTOR "10K" {CHIP}.sd/r:PULLUP=1'


class _Platform(ICEBreakerPlatform):  # type: ignore[misc]
    default_rst = "button"


class _Pads(Elaboratable):  # type: ignore[misc]
    """The module `top` on its pins. The platform adds the clock and the reset at power-on."""

    def __init__(self, top: Verilog) -> None:
        self._top = top

    def elaborate(self, platform: _Platform) -> Module:
        m, uart = Module(), platform.request("uart", dir="-")
        pads = {"rx": uart.rx, "tx": uart.tx}
        for name, resource in {"heartbeat": "led_g", "overrun": "led_r"}.items():
            pads[name] = platform.request(resource, dir="-")
        pads |= {name: platform.request(name, dir="-") for name in connector_pins(self._top)}
        ports = {"i_clk": ClockSignal(), "i_rst": ResetSignal()}
        for name, pad in pads.items():
            way = "i" if name in self._top.inputs else "o"
            m.submodules[name] = buffer = io.Buffer(way, pad)
            ports[f"{way}_{name}"] = getattr(buffer, way)
        m.submodules.board = Instance(self._top.top, **ports)
        return m


def connector_pins(top: Verilog) -> dict[str, tuple[int, ...]]:
    """The pins of PMOD 1A for each of `top`'s ports to the microphones."""
    widths = {**top.inputs, **top.outputs}
    pins = I2S_PINS if "ws" in widths else PDM_PINS
    return {name: numbers[: widths[name]] for name, numbers in pins.items()}


def pin_files(top: Verilog) -> dict[str, str]:
    """The pads around `top` as RTLIL, and their places as a PCF file."""
    platform, ports = _Platform(), connector_pins(top)
    for name, numbers in ports.items():
        way = "i" if name in top.inputs else "o"
        pins = Pins(" ".join(map(str, numbers)), dir=way, conn=_PMOD_1A)
        pull = _PULL_UP if name == "sd" and "ws" in ports else {}
        platform.add_resources([Resource(name, 0, pins, Attrs(IO_STANDARD="SB_LVCMOS", **pull))])
    plan = platform.prepare(_Pads(top), CHIP, emit_src=False)
    return {name: plan.files[name] for name in (f"{CHIP}.il", f"{CHIP}.pcf")}
