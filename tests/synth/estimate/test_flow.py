"""Circuits small enough to work by hand, on the library of round numbers: ½CV² is 2 pJ a pF."""

import pytest
from pytest import approx

from stochloc.eda.errors import ToolError
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.hardware import Hardware
from stochloc.synth.library.loading import load_library

DIVIDER = "module top(input clk, output reg q); always @(posedge clk) q <= ~q; endmodule"
REGISTER = """module top(input clk, load, input [7:0] d, output reg [7:0] q);
    always @(posedge clk) if (load) q <= d;
endmodule"""
#: A toggle of that register's clock, in pJ. It needs a tree of two buffers.
EIGHT_CLOCK_PINS = 8 * (2 * 0.03 + 0.05) + 2 * (2 * 0.01 + 0.05)


def cost(verilog, library, drive=lambda chip: chip.tick(10), clock_hz=None, blocks=1, **options):
    hardware = Hardware(
        verilog=verilog, top="top", drive=drive, seconds=blocks * BLOCK_SECONDS, clock_hz=clock_hz
    )
    return measure(hardware, library, **options)


def picojoules(energies):
    return {key: joules * 1e12 for key, joules in energies.items()}


@pytest.mark.parametrize(
    "units", [{}, {"ns": 1e3, "pf": 1e3, "nw": 10.0, "units": ("1ps", "1,ff", "100pW")}]
)
def test_a_divider_costs_what_it_does_by_hand_in_any_units(round_file, bare, units):
    report = cost(DIVIDER, bare(round_file(**units)), lambda chip: chip.tick(100))
    toggles = 99  # what the last edge changes falls in the next cycle
    assert (report.cells, report.flip_flops, report.area_um2) == (2, 1, 110)
    assert picojoules(report.energy_by_kind_j) == approx(
        {
            "switching": toggles * 2 * (0.01 + 0.02),  # the inverter's pin, and D
            "internal": toggles * (0.2 + 0.02 + 0.03),  # Q, the inverter's output, and D
            "clock": 200 * (2 * 0.03 + 0.05),
            "leakage": 110e3 * BLOCK_SECONDS,
            "wires": 0,
            "glitches": 0,
            "memory": 0,
        }
    )
    clock_to_q, inverter, setup = 0.1 + 0.1 + 0.05, 0.1 + 0.2 + 0.1, 0.3
    assert 1e9 / report.fmax_hz == approx(clock_to_q + inverter + setup)
    assert report.power_w == approx(sum(report.energy_by_kind_j.values()) / BLOCK_SECONDS)


def test_a_gate_is_charged_by_the_table_of_the_input_that_moves(round_library):
    def internal_energy(moving, still):
        def drive(chip):
            for cycle in range(10):
                chip.set({still: 1, moving: 1 - cycle % 2})
                chip.tick()

        verilog = "module top(input a, b, output y); assign y = ~(a & b); endmodule"
        return cost(verilog, round_library, drive).energy_by_kind_j["internal"] * 1e12

    energies = sorted([internal_energy("a", "b"), internal_energy("b", "a")])
    # The other input toggles once, and the moving one lets that through half of the time.
    assert energies == approx(
        [10 * (10 * a + b / 2) / 10.5 for a, b in ((0.01, 0.04), (0.04, 0.01))]
    )


def load_once(chip):
    chip.phase = "load"
    chip.set({"load": 1})
    chip.tick()
    chip.set({"load": 0})
    chip.tick()
    chip.phase = "hold"
    chip.tick(1000)


def test_a_gated_register_pays_only_for_its_gate_while_it_holds(round_library):
    gated = cost(REGISTER, round_library, load_once)
    ungated = cost(REGISTER, round_library, load_once, clock_gating=False)
    assert gated.area_um2 == approx(8 * 100 + 50 + 25 + 10 + 2 * 20)
    pins, inverter, latch = 2 * (0.01 + 0.01), 0.02, 2 * 0.03 + 0.05
    assert gated.energy_by_phase_j["hold"] * 1e12 == approx(2000 * (pins + inverter + latch))
    assert ungated.energy_by_phase_j["hold"] * 1e12 == approx(2000 * EIGHT_CLOCK_PINS)
    assert gated.energy_by_phase_j["load"] * 1e12 > 2 * 8 * (2 * 0.03 + 0.05)
    assert gated.cycles_by_phase == {"load": 2, "hold": 1000}


def test_a_library_with_a_clock_gate_of_its_own_has_it_used(round_file, bare):
    report = cost(REGISTER, bare(round_file(clock_gate=True)), load_once)
    assert report.area_um2 == approx(8 * 100 + 60 + 2 * 20)
    assert report.energy_by_phase_j["hold"] * 1e12 == approx(2000 * 2 * 0.01)


@pytest.mark.parametrize(
    "old, new",
    [('next_state : "D"', 'next_state : "!D"'), ('enable : "CK"', 'enable : "!CK"'), ("", "")],
)
@pytest.mark.parametrize("clock_gate", [False, True])
def test_a_register_works_whatever_storage_the_library_has(round_file, bare, clock_gate, old, new):
    def drive(chip):
        for load, data in ((1, 0x35), (0, 0xFF), (1, 0x06)):
            chip.set({"load": load, "d": data})
            chip.tick()
            held.append(chip.get("q"))

    path, held = round_file(clock_gate=clock_gate), []
    path.write_text(path.read_text().replace(old, new))
    cost(REGISTER, bare(path), drive)
    assert held == [0x35, 0x35, 0x06]


def test_a_register_with_a_reset_is_gated_too(round_library):
    verilog = REGISTER.replace("load,", "rst, load,").replace("if (", "if (rst) q <= 5; else if (")
    plain, reset = (cost(each, round_library, load_once) for each in (REGISTER, verilog))
    assert reset.energy_by_phase_j["hold"] / plain.energy_by_phase_j["hold"] == approx(1)


DELAYED = """module top(input clk, load, input [7:0] d, output reg [7:0] q);
    reg late, later;
    reg [7:0] first;
    always @(posedge clk) begin
        {later, late} <= {late, load};
        if (load) first <= d;
        if (later) q <= first;
    end
endmodule"""
# The same, from three modules: one holds a macro, and one only another module.
NESTED = """module top(input clk, load, input [7:0] d, output [7:0] q);
    wire late, later;
    outer one(clk, load, late);
    flag two(clk, late, later);
    store three(clk, load, later, d, q);
endmodule
module outer(input clk, d, output q); inner one(clk, d, q); endmodule
module inner(input clk, d, output reg q); always @(posedge clk) q <= d; endmodule
module flag(input clk, d, output reg q); always @(posedge clk) q <= d; endmodule
module store(input clk, w, r, input [7:0] d, output reg [7:0] q);
    reg [7:0] words [0:63];
    wire [5:0] a = w ? d[7:2] : 6'h0d;
    always @(posedge clk) begin if (w) words[a] <= d; if (r && !w) q <= words[a]; end
endmodule"""


@pytest.mark.parametrize("verilog", [DELAYED, NESTED], ids=["one module", "nested"])
def test_a_chip_at_rest_pays_for_one_gate_and_still_wakes(round_library, verilog):
    def drive(chip):
        for load in (1, 0, 0, 0):
            chip.set({"load": load, "d": 0x35 * load})
            chip.tick()
            held.append(chip.get("q"))
        chip.phase = "hold"
        chip.tick(1000)

    held = []
    report, one_gate = cost(verilog, round_library, drive), cost(REGISTER, round_library, load_once)
    assert held == [0, 0, 0x35, 0x35]
    assert report.energy_by_phase_j["hold"] / one_gate.energy_by_phase_j["hold"] == approx(1)


def test_idle_cycles_fill_the_time_at_the_stated_clock(round_library):
    report = cost(REGISTER, round_library, load_once, clock_hz=8e6, blocks=2, clock_gating=False)
    assert (report.clock_hz, report.cycles_per_block) == (8e6, 5e6)
    assert report.energy_by_kind_j["clock"] * 1e12 == approx(5e6 * 2 * EIGHT_CLOCK_PINS)


def test_a_path_is_timed_through_every_instance_that_it_crosses(round_library):
    verilog = """module stage(input a, output y); assign y = ~a; endmodule
    module top(input clk, output reg q);
        wire [71:0] chain;
        assign chain[0] = q;
        genvar i;
        for (i = 0; i < 71; i = i + 1) stage each(.a(chain[i]), .y(chain[i + 1]));
        always @(posedge clk) q <= chain[71];
    endmodule"""
    report = cost(verilog, round_library)
    assert 1e9 / report.fmax_hz == approx(0.25 + 70 * 0.3 + 0.4 + 0.3, rel=1e-5)
    stage = report.modules["stage"]
    assert (stage.instances, stage.area_um2) == (71, 710)
    assert stage.energy_by_phase_j["run"] * 1e12 == approx(71 * 9 * (2 * 0.01 + 0.02))


def test_a_heavy_net_is_buffered_and_its_readers_pay(round_library):
    verilog = """module stage(input a, output y); assign y = ~a; endmodule
    module top(input a, output [39:0] y);
        genvar i;
        for (i = 0; i < 40; i = i + 1) stage each(.a(a), .y(y[i]));
    endmodule"""
    report = cost(verilog, round_library, lambda chip: (chip.set({"a": 1}), chip.tick()))
    assert report.modules["stage"].area_um2 == approx(40 * 10 + 3 * 20)
    assert report.energy_by_phase_j["run"] * 1e12 == approx(43 * 2 * 0.01 + 40 * 0.02 + 3 * 0.05)
    assert 1e9 / report.fmax_hz == approx((0.1 + 1.6 + 0.1) + (0.1 + 0.1))


def test_wires_and_fill_cost_what_is_assumed(round_file):
    library = load_library(round_file(), assume={"wire_um": 50, "wire_ff_per_um": 0.1, "fill": 0.5})
    report, wire = cost(DIVIDER, library, lambda chip: chip.tick(100)), 0.005
    assert report.area_um2 == 220
    assert report.energy_by_kind_j["wires"] * 1e12 == approx(99 * 2 * 2 * wire)
    assert report.energy_by_kind_j["clock"] * 1e12 == approx(200 * (2 * (0.03 + wire) + 0.05))
    assert 1e9 / report.fmax_hz == approx(0.95 + 2 * 10 * wire)


def test_a_pdk_is_timed_at_its_slow_corner_and_its_resets_are_tied_off(round_pdk, bare):
    report = cost(DIVIDER, bare(pdk=round_pdk), lambda chip: chip.tick(100))
    assert (report.library, report.timing_library) == ("round", "round_slow")
    assert 1e9 / report.fmax_hz == approx(2 * 0.95)
    assert (report.cells, report.area_um2) == (3, 115)
    assert report.energy_by_kind_j["clock"] * 1e12 == approx(200 * (2 * 0.03 + 0.05))


def test_states_are_weighted_by_their_duty(round_file, bare):
    when = 'internal_power() { when : "B"; power(scalar) { values(7); } }'
    leaks = 'leakage_power() { when : "B & Y"; value : 1020; }'
    path = round_file()
    before, nand = path.read_text().split("cell(NAND) {")
    path.write_text(f"{before} cell(NAND) {{ {leaks} {nand.replace('0.01;', '0.01;' + when, 1)}")

    def drive(chip):
        for cycle in range(400):
            chip.set({"a": 1 - cycle % 2, "b": cycle >= 300})
            chip.tick()

    verilog = "module top(input a, b, output y); NAND only(.A(a), .B(b), .Y(y)); endmodule"
    verilog += "(* blackbox *) module NAND(input A, B, output Y); endmodule"
    plain, weighted = (
        cost(verilog, bare(file), drive) for file in (round_file(name="plain"), path)
    )
    extra = {k: v - plain.energy_by_kind_j[k] for k, v in weighted.energy_by_kind_j.items()}
    assert extra["internal"] * 1e12 == approx(400 * 7 / 4)
    assert extra["leakage"] * 1e9 == approx(1000 / 4 / 2 * BLOCK_SECONDS)


@pytest.mark.parametrize("inverters, pulses", [(1, 0), (5, 1)])
def test_a_glitch_is_counted_unless_it_is_shorter_than_its_gate(round_library, inverters, pulses):
    """`y` is always low with no delays. An inverter takes 0.25 or 0.3 ns here, and the AND 0.7."""
    verilog = f"""module stage(input a, output y); assign y = ~a; endmodule
    (* blackbox *) module AND(input A, B, output Y); endmodule
    module top(input a, output [4:0] z);
        wire [{inverters}:0] late;
        wire y;
        assign late[0] = a;
        stage chain [{inverters - 1}:0] (.a(late[{inverters - 1}:0]), .y(late[{inverters}:1]));
        AND race(.A(a), .B(late[{inverters}]), .Y(y));
        stage loads [4:0] (.a(y), .y(z));
    endmodule"""

    def drive(chip):
        for cycle in range(cycles):
            chip.set({"a": 1 - cycle % 2})
            chip.tick()

    toggle = 0.1 + 5 * (2 * 0.01 + 0.02)
    for cycles, tolerance in ((50, 1e-6), (20_000, 0.15)):  # every cycle, and then a sample
        glitches = cost(verilog, round_library, drive).energy_by_kind_j["glitches"] * 1e12
        assert glitches == approx(pulses * cycles * toggle, rel=tolerance)


def test_a_combinational_loop_is_named(round_library):
    verilog = """module stage(input a, output y); assign y = ~a; endmodule
    module top(output y); stage only(.a(y), .y(y)); endmodule"""
    with pytest.raises(ToolError, match="combinational loop"):
        cost(verilog, round_library)
