"""Small designs on the board's pins, each of which meets one limit."""

import re

import pytest

from stochloc.eda.errors import ToolError
from stochloc.golden.room import PAPER_ROOM
from stochloc.hdl.verilog import Verilog
from stochloc.synth.board import pins, routing
from stochloc.synth.board.connector import wiring_table
from stochloc.synth.board.limits import Misfit
from stochloc.synth.board.pins import pin_files
from stochloc.synth.board.routing import route


def design(body):
    """`body` computes `y` from a shift register `x`."""
    text = f"""
    module top(input clk, rst, rx, input [1:0] sd,
      output sck, ws, heartbeat, overrun, output reg tx);
      reg [31:0] x, held;
      wire [31:0] y;
      {body}
      always @(posedge clk) {{x, held, tx}} <= {{x[29:0], sd, y, ^held}};
      assign {{sck, ws, heartbeat, overrun}} = 0;
    endmodule"""
    return Verilog("top", {"top.v": text}, {"rst": 1, "rx": 1, "sd": 2}, {"sck": 1, "ws": 1})


def test_the_pull_ups_and_their_strength_are_in_the_bitstream(monkeypatch):
    def bits():
        image = route(design("assign y = x;")).bitstream.read_bytes()
        return int.from_bytes(image[:-6])  # less the checksum

    strong = bits()
    monkeypatch.setattr(routing, "_SYNTHESIS", routing._SYNTHESIS.replace(pins.PULL_STRENGTH, ""))
    weak = bits()
    monkeypatch.setattr(pins, "_PULL_UP", {})
    # Each of the two pads has a bit that enables its pull, and one for each of 100 and 10 kΩ.
    assert [(weak ^ other).bit_count() for other in (bits(), strong)] == [4, 4]


def test_too_much_memory():
    body = """reg [15:0] words [0:8191]; reg [15:0] word; assign y = word;
    always @(posedge clk) begin words[x[12:0]] <= x[15:0]; word <= words[x[31:19]]; end"""
    with pytest.raises(Misfit, match="32 block RAMs of 30"):
        route(design(body))


def test_a_memory_can_be_denied_its_block_ram():
    body = """reg [7:0] words [0:15]; reg [7:0] word; assign y = word;
    always @(posedge clk) begin words[x[3:0]] <= x[15:8]; word <= words[x[7:4]]; end"""
    used = [route(design(body), in_logic).used["block_rams"] for in_logic in ([(8, 16)], [(16, 8)])]
    assert used == [1, 0]


def test_a_path_that_is_too_slow_only_through_a_multiplier():
    body = """function [15:0] mix(input [15:0] v); integer i; begin
      mix = v; for (i = 0; i < 5; i = i + 1) mix = {mix[0], mix[15:1]} ^ ({mix[14:0], mix[15]} + v);
    end endfunction
    wire [31:0] product = mix(x[15:0]) * x[31:16];
    assign y = mix(product[23:8]);"""
    with pytest.raises(Misfit, match="MHz, not 12") as caught:
        route(design(body))
    assert caught.value.kind == "timing"


def test_a_tools_failure_is_not_taken_for_a_misfit():
    with pytest.raises(ToolError, match="yosys failed"):
        route(design("nonsense"))


@pytest.mark.parametrize("pdm", [False, True])
def test_the_wiring_table_names_the_pins_that_are_constrained(pdm):
    # The FPGA's pin behind each pin of PMOD 1A.
    pads = {1: 4, 2: 2, 3: 47, 4: 45, 7: 3, 8: 48, 9: 46, 10: 44}
    clocks = {"sck": 4} if pdm else {"sck": 2, "ws": 2}
    places = pin_files(Verilog("top", {}, {"sd": 4, "rx": 1}, clocks))["icebreaker.pcf"]
    for pin, use in wiring_table(PAPER_ROOM, pdm)[:-2]:
        name, mic = re.match(r"(\w+) of microphones? (\d)", use).groups()
        port = {"DATA": "sd", "CLK": "sck"}.get(name, name.lower())
        bit = (int(mic) - 1) // (2 if name in ("SCK", "WS") else 1)
        assert f"set_io {port}_0__io[{bit}] {pads.pop(int(pin))}" in places.splitlines()
    assert not pads
