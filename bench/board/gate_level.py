"""The iCEBreaker's netlist that was placed and routed, in a form that the board's bench can run."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from stochloc.eda.cache import cached
from stochloc.eda.tools import find_tool
from stochloc.hdl.verilog import Verilog
from stochloc.synth.board.boards import find_board
from stochloc.synth.board.pins import PADS, microphone_pins
from stochloc.synth.board.routing import route_board

_PCB = find_board("icebreaker")
_SCRIPT = """
read_json netlist.json
splitnets
opt_clean -purge
rename -hide w:*.* c:*
write_verilog -noattr netlist.v
"""
# The iCEBreaker's button and LEDs are active low.
_CIRCUIT_BOARD = """
module circuit_board(input clk, rst, rx, output tx, heartbeat, overrun, {ports});
  wire clock = clk, button = !rst, line = rx, green, red;
  wire [$bits(sd) - 1:0] data = sd;
  assign heartbeat = !green, overrun = !red;
  {chip} fpga(.clk12_0__io(clock), .button_0__io(button), .uart_0__rx__io(line),
    .uart_0__tx__io(tx), .led_g_0__io(green), .led_r_0__io(red), .sd_0__io(data), {clocks});
endmodule
"""


def routed_verilog(board: Verilog) -> Verilog:
    """`board` as iCE40 cells, with its pads and its reset at power-on, behind the same ports."""
    routed, yosys = route_board(_PCB, board).folder, find_tool("yosys")
    cells = yosys.path.resolve().parents[1] / "share" / "yosys" / "ice40" / "cells_sim.v"

    def build(folder: Path) -> None:
        (folder / "netlist.json").symlink_to(routed / "netlist.json")
        (folder / "run.ys").write_text(_SCRIPT)
        yosys.run(["-q", "-s", "run.ys"], log_file=folder / "yosys.log")

    folder = cached("board-netlist", [routed.name, _SCRIPT], build)
    # Verilator cannot ask whether an input floats, and this one never does.
    models = cells.read_text().replace("|| CLOCK_ENABLE === 1'bz", "")
    files = {
        "cells.v": "`define NO_ICE40_DEFAULT_ASSIGNMENTS\n" + models,
        "netlist.v": (folder / "netlist.v").read_text(),
        "circuit_board.v": _circuit_board(board),
    }
    return replace(board, top="circuit_board", files=files)


def _circuit_board(board: Verilog) -> str:
    pins = microphone_pins(_PCB, board)
    ports = (
        f"{'input' if name in board.inputs else 'output'} [{len(numbers) - 1}:0] {name}"
        for name, numbers in pins.items()
    )
    clocks = (f".{name}_0__io({name})" for name in pins if name in board.outputs)
    return _CIRCUIT_BOARD.format(chip=PADS, ports=", ".join(ports), clocks=", ".join(clocks))
