"""Our timing and power against OpenSTA's, on the netlist and constraints that we write.

OpenSTA 2.0.17 reads no waveforms, and its option for a single pin's activity fails. So it is given
one activity for all pins: their mean, as Icarus counts it.
"""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from pytest import approx

from stochloc.eda.debian import unpacked
from stochloc.eda.tools import find_tool
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.synth.estimate import timing
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.hardware import Hardware
from stochloc.synth.library.loading import osu018_file

MULTIPLY_AND_ADD = """module top(input clk, input [15:0] d, output reg [15:0] total);
    reg [7:0] a, b;
    always @(posedge clk) {a, b, total} <= {d, total + a * b};
endmodule"""
CYCLES = 500


@pytest.fixture(scope="module")
def opensta():
    """Runs a script in a folder, and gives what it prints."""
    root = unpacked("opensta", "libtcl8.6")
    program, libraries = root / "usr/bin/sta", next(root.rglob("libtcl8.6.so")).parent
    tcl = next(root.rglob("init.tcl")).parent
    env = {**os.environ, "LD_LIBRARY_PATH": str(libraries), "TCL_LIBRARY": str(tcl)}

    def run(folder, script):
        shutil.copy(osu018_file(), folder / "cells.lib")
        start = "read_liberty cells.lib\nread_verilog netlist.v\nlink_design top\n"
        (folder / "run.tcl").write_text(start + script)
        command = [program, "-no_splash", "-exit", "run.tcl"]
        said = subprocess.check_output(command, cwd=folder, env=env, stderr=subprocess.STDOUT)
        assert b"Error" not in said, said
        return said.decode()

    return run


def powers(report):
    """OpenSTA's internal, switching and leakage power."""
    return [float(word) for word in re.search(r"(?m)^Total +(\S+) +(\S+) +(\S+)", report).groups()]


def mean_activity(folder, words):
    """The toggles a cycle, as a mean over all pins but the clock's."""
    cells = re.findall(r"(?ms)^  \w+ (\w+) \((.*?)\);", (folder / "netlist.v").read_text())
    pins = [(cell, pin) for cell, body in cells for pin in re.findall(r"\.(\w+)\(", body)]
    probes = ", ".join(f"dut.{cell}.{pin}" for cell, pin in pins if pin != "CLK")
    steps = "".join(f"dut.{cell}.held = 0;" for cell, pin in pins if pin == "CLK")
    steps += "".join(
        f'd = {word}; #1 $display("%b", {{{probes}}}); clk = 1; #1 clk = 0;\n' for word in words
    )
    (folder / "bench.v").write_text(
        f"module bench; reg clk = 0; reg [15:0] d; top dut(.clk(clk), .d(d));"
        f"initial begin {steps} end endmodule"
    )
    icarus = find_tool("iverilog")
    icarus.run(["bench.v", "netlist.v", "models.v"], log_file=folder / "icarus.log")
    lines = subprocess.check_output([icarus.sibling("vvp").path, folder / "a.out"]).split()
    levels = np.array([list(line) for line in lines]) - ord("0")
    return np.abs(np.diff(levels, axis=0)).mean()


def test_opensta_charges_each_toggle_for_both_a_rise_and_a_fall(opensta, osu018, tmp_path):
    """So its internal power is twice what the library says, though its switching power is right."""
    (tmp_path / "netlist.v").write_text(
        "module top(clk, a, y); input clk, a; output y; INVX1 only(.A(a), .Y(y)); endmodule"
    )
    script = """create_clock -period 1000 clk
        set_input_delay 0 -clock clk a
        set_input_transition 0.06 a
        set_load 0.005 y
        set_power_activity -global -activity 1
        report_power -digits 6"""
    internal, switching, _ = powers(opensta(tmp_path, script))
    # This slew and this load are the first in the inverter's tables.
    rise, fall = (each.table.values[0, 0] for each in osu018.inverter.inputs[0].output_energy)
    assert switching == approx(5e-15 * 1.8**2 / 2 * 1e6, rel=1e-3)  # one toggle a microsecond
    assert internal == approx((rise + fall) * 1e6, rel=1e-3)


def test_the_longest_path_and_the_power_agree(opensta, osu018, tmp_path, monkeypatch):
    words = np.random.default_rng(0).integers(1 << 16, size=CYCLES).tolist()

    def drive(chip):
        for word in words:
            chip.set({"d": word})
            chip.tick()

    monkeypatch.setattr(timing, "FANOUT", 1000)  # the netlist holds no trees of buffers
    hardware = Hardware(verilog=MULTIPLY_AND_ADD, top="top", drive=drive, seconds=CYCLES / 1e7)
    ours = measure(hardware, osu018, clock_gating=False, folder=tmp_path)
    script = f"""read_sdc constraints.sdc
        foreach net [get_nets *] {{
            set readers [llength [get_pins -quiet -of_objects $net -filter "direction == input"]]
            set_load [expr $readers * {osu018.assumptions.wire_farads() * 1e12}] $net
        }}
        set_power_activity -global -activity {mean_activity(tmp_path, words)}
        report_worst_slack -digits 4
        report_power -digits 6"""
    report = opensta(tmp_path, script)
    internal, switching, leakage = powers(report)
    slack = float(re.search(r"slack (\S+)", report)[1])

    # OpenSTA charges no net that comes from outside, and the clock's is large.
    clock_pin = osu018.flip_flop.inputs[1].capacitance + osu018.assumptions.wire_farads()
    switching += ours.flip_flops * clock_pin * osu018.voltage**2 * ours.clock_hz
    watts = {kind: joules / BLOCK_SECONDS for kind, joules in ours.energy_by_kind_j.items()}
    assert 1e9 / ours.fmax_hz == approx(100 - slack, rel=0.1)
    assert watts["leakage"] == approx(leakage, rel=0.02)
    assert ours.power_w - watts["glitches"] == approx(internal / 2 + switching + leakage, rel=0.2)
