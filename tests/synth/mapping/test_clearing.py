"""From power-up, in a four-state simulator."""

import re

import pytest

from stochloc.synth.library.loading import load_library
from stochloc.synth.mapping.delivery import write_netlist
from stochloc.synth.mapping.yosys import map_design
from tests.libraries import icarus_says

# `late` has neither a reset nor an enable, and is a clock gate deeper than `count`.
DESIGN = """
module part(input clk, input [1:0] count, input load, output reg [1:0] late = 0, output [1:0] k);
  (* preset *) reg [1:0] kept = 0;
  always @(posedge clk) begin late <= count; if (load) kept <= count; end
  assign k = kept;
endmodule
module top(input clk, rst, load, output reg [1:0] count = 1, output [1:0] late, output [1:0] kept);
  always @(posedge clk) count <= rst ? 1 : count + 1;
  part \\NAME (clk, count, load, late, kept);
endmodule"""
BENCH = """`timescale 1ns/10ps
module bench;
  reg clk, rst, load;
  wire [1:0] count, late;
  wire [1:0] kept;
  top chip(.clk(clk), .rst(rst), .load(load), .count(count), .late(late), .kept(kept));
  task cycle(input [1:0] inputs); begin
    #1 {clk, rst, load} = {1'b0, inputs};
    #4 clk = 1;
    #4 $write("%h%h%h ", count, late, kept);
  end endtask
  initial begin cycle(0); cycle(2); cycle(0); cycle(1); cycle(0); cycle(2); cycle(0); end
endmodule"""
#: After power-up, a reset, a step, a load, a step, a reset and a step.
SEEN = "xxx 10x 21x 322 032 102 212"


def deliver(library, folder, instance="divider"):
    write_netlist(
        folder, map_design(DESIGN.replace("NAME", instance), "top", library), library, 1e6
    )
    (folder / "bench.v").write_text(BENCH)


@pytest.mark.parametrize("cells", ["a reset and a clock gate", "osu018"])
def test_a_reset_ends_every_x_but_leaves_what_must_outlast_it(cells, osu018, round_pdk, tmp_path):
    deliver(osu018 if cells == "osu018" else load_library(pdk=round_pdk), tmp_path)
    assert icarus_says(tmp_path, "bench.v", "netlist.v", "models.v") == SEEN


def test_a_flip_flop_that_only_has_a_set_serves_too(round_file, tmp_path):
    path = round_file(reset=True)
    path.write_text(path.read_text().replace('clear : "!RN"', 'preset : "RN"'))
    deliver(load_library(path), tmp_path)
    assert icarus_says(tmp_path, "bench.v", "netlist.v", "models.v") == SEEN


@pytest.mark.parametrize("name", ["divider", "U$1"])
def test_the_delays_keep_a_foundrys_flip_flops_from_racing_the_clocks(name, round_pdk, tmp_path):
    """Theirs are primitives, whose output changes at once."""
    deliver(load_library(pdk=round_pdk), tmp_path, name)
    primitive = """primitive flop(q, ck, d, rn); output q; reg q; input ck, d, rn;
      table ? ? 0 :?: 0; r 0 1 :?: 0; r 1 1 :?: 1; n ? ? :?: -; ? * ? :?: -; ? ? p :?: -; endtable
    endprimitive
    module DFF(input D, CK, RN, output Y);
      flop (held, CK, D, RN); buf (Y, held);
      specify (posedge CK => (Y : D)) = 0; endspecify
    endmodule
    module ICG(input E, CK, SE, output reg Y);
      reg held; always @* if (!CK) held = E;
      always @* Y <= held & CK;
    endmodule"""
    others = re.sub(r"(?s)module (DFF|ICG)\(.*?endmodule", "", (tmp_path / "models.v").read_text())
    (tmp_path / "foundry.v").write_text(primitive + "\n" + others)
    sources = "-gspecify", "bench.v", "netlist.v", "foundry.v"
    assert icarus_says(tmp_path, *sources) != SEEN
    assert icarus_says(tmp_path, "-DCHIP=bench.chip", *sources, "delays.sv") == SEEN
