"""Puts the board's Verilog on a circuit board's pins."""

from __future__ import annotations

from typing import Any

from amaranth.build import Attrs, Pins, Resource
from amaranth.hdl import ClockSignal, Elaboratable, Instance, Module, ResetSignal
from amaranth.lib import io

from stochloc.hdl.verilog import Verilog

from .circuit_board import CircuitBoard

#: The name of the module that `pin_files` describes, and the stem of its files.
PADS = "pads"


class _Pads(Elaboratable):  # type: ignore[misc]
    """The module `top` on its pins. The platform adds the clock and the reset at power-on."""

    def __init__(self, pcb: CircuitBoard, top: Verilog) -> None:
        self._pcb, self._top = pcb, top

    def elaborate(self, platform: Any) -> Module:
        m, uart = Module(), platform.request("uart", dir="-")
        pads = {"rx": uart.rx, "tx": uart.tx}
        for name, led in zip(("heartbeat", "overrun"), self._pcb.leds, strict=True):
            pads[name] = platform.request(*led, dir="-")
        for name in microphone_pins(self._pcb, self._top):
            pads[name] = platform.request(name, dir="-")
        ports = {"i_clk": ClockSignal(), "i_rst": ResetSignal()}
        for name, pad in pads.items():
            way = "i" if name in self._top.inputs else "o"
            m.submodules[name] = buffer = io.Buffer(way, pad)
            ports[f"{way}_{name}"] = getattr(buffer, way)
        m.submodules.board = Instance(self._top.top, **ports)
        return m


def microphone_pins(pcb: CircuitBoard, top: Verilog) -> dict[str, list[str]]:
    """The connector's pins for each of `top`'s ports to the microphones."""
    widths, pins = {**top.inputs, **top.outputs}, {**pcb.data_pins, **pcb.clock_pins}
    ports = pcb.labels(pdm="ws" not in widths)
    return {name: [pins[each] for each in labels[: widths[name]]] for name, labels in ports.items()}


def pin_files(pcb: CircuitBoard, top: Verilog) -> dict[str, str]:
    """The pads around `top` as RTLIL, and the file that places them."""
    platform, ports = pcb.platform(), microphone_pins(pcb, top)
    for name, names in ports.items():
        pins = Pins(" ".join(names), dir="i" if name in top.inputs else "o", conn=pcb.connector)
        pull = pcb.pull_attributes if name == "sd" and "ws" in ports else {}
        platform.add_resources([Resource(name, 0, pins, Attrs(**pcb.pad_attributes, **pull))])
    plan = platform.prepare(_Pads(pcb, top), PADS, emit_src=False)
    return {name: plan.files[name] for name in (f"{PADS}.il", f"{PADS}.{pcb.fpga.constraints}")}
