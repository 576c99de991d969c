import numpy as np

from stochloc.hdl.verilog import Verilog
from stochloc.sim.case import cases
from stochloc.sim.coverage import constants, toggle_counts
from stochloc.sim.matrix.cases import SMALL


def test_nearly_every_bit_of_the_matrix_rises_and_falls():
    case = cases()["matrix"]()
    counts = toggle_counts(case)
    # Verilator skips wide signals unless told not to, so first see that they were counted.
    evidences = [point for point in counts if point.startswith("column.evidences[")]
    assert len(evidences) >= 2 * SMALL.lines * SMALL.evidence_bits
    assert sum(point.startswith("matrix.counts[") for point in counts) >= 2 * SMALL.lines * 5
    assert np.mean([count > 0 for count in counts.values()]) >= 0.95


def test_only_bits_that_the_wiring_holds_still_are_left_out():
    text = """
        module pass(input [1:0] a, output [1:0] y); assign y = a; endmodule
        module top(input clk, input rst, input a, output [1:0] y, z, output r, m);
            pass one(.a({1'b0, a}), .y(y)), two(.a(2'b01), .y(z));
            reg rom [1:0]; initial begin rom[0] = 0; rom[1] = 1; end
            reg ram [2:0]; always @(posedge clk) if (rst) ram[{1'b0, a}] <= r;
            assign r = rom[a], m = ram[z];
        endmodule"""
    found = constants(Verilog("top", {"top.v": text}, {}, {}))
    nets = {"pass.a[1]", "pass.y[1]", "top.y[1]", "top.z[0]", "top.z[1]"}
    named = {bit for bit in found if "$" not in bit}
    assert named == nets | {"top.rom[0]", "top.rom[1]", "top.ram[2]"}
