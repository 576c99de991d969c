"""Small designs on the board's pins, each of which meets one limit."""

import json
import re
from dataclasses import replace
from functools import partial

import pytest

from stochloc.eda.errors import ToolError
from stochloc.golden.room import PAPER_ROOM
from stochloc.hdl.verilog import Verilog
from stochloc.synth.board.boards import all_boards, find_board
from stochloc.synth.board.fpga import Misfit
from stochloc.synth.board.pins import pin_files
from stochloc.synth.board.routing import route_board

ICEBREAKER = find_board("icebreaker")
route = partial(route_board, ICEBREAKER)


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


def test_the_pull_ups_and_their_strength_are_in_the_bitstream():
    def bits(**changes):
        routed = route_board(replace(ICEBREAKER, **changes), design("assign y = x;"))
        return int.from_bytes(routed.bitstream.read_bytes()[:-6])  # less the checksum

    strong, weak, none = bits(), bits(pad_commands=()), bits(pad_commands=(), pull_attributes={})
    # Each of the two pads has a bit that enables its pull, and one for each of 100 and 10 kΩ.
    assert [(weak ^ other).bit_count() for other in (none, strong)] == [4, 4]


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
@pytest.mark.parametrize(
    ("board", "constraint", "pads"),
    [
        ("icebreaker", "set_io {} {}", "1:4 2:2 3:47 4:45 7:3 8:48 9:46 10:44"),
        (
            "ulx3s-85f",
            'LOCATE COMP "{}" SITE "{}";',
            "GP0:B11 GP1:A10 GP2:A9 GP3:B9 GN0:C11 GN1:A11 GN2:B10 GN3:C10",
        ),
    ],
)
def test_the_wiring_table_names_the_pins_that_are_constrained(board, constraint, pads, pdm):
    """`pads` has the FPGA's pin behind each of the header's."""
    pcb, pads = find_board(board), dict(pair.split(":") for pair in pads.split())
    clocks = {"sck": 4} if pdm else {"sck": 2, "ws": 2}
    _, places = pin_files(pcb, Verilog("top", {}, {"sd": 4, "rx": 1}, clocks)).values()
    for pin, use in pcb.wiring(PAPER_ROOM, pdm)[:-2]:
        name, mic = re.match(r"(\w+) of microphones? (\d)", use).groups()
        port = {"DATA": "sd", "CLK": "sck"}.get(name, name.lower())
        bit = (int(mic) - 1) // (2 if name in ("SCK", "WS") else 1)
        assert constraint.format(f"{port}_0__io[{bit}]", pads.pop(pin)) in places.splitlines()
    assert not pads


@pytest.mark.parametrize("board", all_boards())
def test_every_board_has_pins_for_all_of_its_microphones(board):
    count = (pcb := find_board(board)).microphones
    _, places = pin_files(pcb, Verilog("top", {}, {"sd": count, "rx": 1}, {"sck": count})).values()
    assert f"sck_0__io[{count - 1}]" in places


def test_the_ulx3s_makes_12_mhz_of_its_crystal_and_pulls_the_data_down():
    routed = route_board(find_board("ULX3S-25F"), design("assign y = x;"))
    assert b"LFE5U-25F-6CABGA381" in routed.bitstream.read_bytes()[:64]
    [clock] = json.loads((routed.folder / "report.json").read_text())["fmax"].values()
    assert clock["constraint"] == pytest.approx(12, rel=1e-3)  # as nextpnr derives it
    # The two data lines, and the button.
    assert (routed.folder / "layout.txt").read_text().count("PULLMODE DOWN") == 3
