import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from stochloc import CheckFailed, InputError, ToolError
from stochloc.golden.matrix.op_blocks import OP_BLOCKS
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.results import Load, Marks
from stochloc.hdl.generate import matrix_verilog
from stochloc.sim.build import build
from stochloc.sim.matrix.bench import Job
from stochloc.sim.matrix.cases import SHARED, SMALL, stress_case
from stochloc.sim.matrix.running import warn_if_long

MACHINES = {
    "small": SMALL,
    "one of everything": MatrixParameters(lines=1, columns=1, frames=1, cycles=1, evidence_bits=2),
    "odd sizes": MatrixParameters(
        lines=33, columns=7, frames=3, cycles=65, evidence_bits=11, weighted_votes=False
    ),
    "sobol": replace(SMALL, lines=3, cycles=24, first_check=1, source="sobol"),
    "folded": replace(SMALL, lines=11, lanes=5, ties="lowest", source="sobol", sources=2),
    "log": replace(SMALL, lines=5, columns=9, lanes=1, arithmetic="log", cycles=100),
    "shared": SHARED,
    "shared, at once": replace(SHARED, lanes=0, row_lanes=9, op_block="weighted", early_end=False),
    "shared log": replace(SHARED, arithmetic="log", weighted_votes=False),
    **{name: replace(SMALL, op_block=name) for name in OP_BLOCKS if name != SMALL.op_block},
}


@pytest.mark.parametrize(
    ("name", "simulator"),
    [(name, "icarus") for name in MACHINES]
    + [
        (name, "verilator") for name in ("small", "one of everything", "odd sizes", "shared", "log")
    ],
)
def test_every_bit_equals_the_models_through_stalls_and_resets(name, simulator, tmp_path):
    case = stress_case(MACHINES[name], blocks=8)
    case.check(build(case.verilog, simulator), keep=tmp_path)
    results = ElementTree.parse(tmp_path / "results.xml")
    assert (len(results.findall(".//testcase")), results.find(".//failure")) == (1, None)


def miswired(verilog, fault):
    """With the operation `fault` on every column's bits."""
    text = verilog.files["column.v"].replace("module column(", "module sound(")
    text += f"""
        module column(input clk, rst, load, input [31:0] levels, input [3:0] number,
                      output [7:0] fires);
            wire [7:0] right;
            sound inner(.clk(clk), .rst(rst), .load(load), .levels(levels),
                        .number(number), .fires(right));
            assign fires = right {fault};
        endmodule"""
    return replace(verilog, files={**verilog.files, "column.v": text})


def test_a_handshake_that_rises_while_the_bench_sleeps_is_caught(tmp_path):
    case = stress_case(SHARED, blocks=1)
    pulse = """module pulse;
        initial begin #135 force matrix.run = 1; #10 release matrix.run; end
    endmodule"""
    text = case.verilog.files["matrix.v"].replace("endmodule", "pulse fault(); endmodule", 1)
    faulty = replace(case.verilog, files={**case.verilog.files, "matrix.v": text + pulse})
    with pytest.raises(CheckFailed, match="frame 0, clock cycle 14: run is 1 in the RTL"):
        case.check(build(faulty, "icarus"), keep=tmp_path)


def test_a_planted_fault_is_named_by_frame_line_and_cycle(tmp_path):
    case = stress_case(SMALL)
    faulty = miswired(case.verilog, "& 8'b11011111")
    frames = np.zeros((SMALL.frames, SMALL.lines, SMALL.columns), np.uint8)
    frames[2, 5] = 15
    with pytest.raises(CheckFailed, match="frame 2, line 5, cycle 0: the line's bit is 0"):
        replace(case, jobs=[Job(Load(frames, Marks.even(SMALL.frames)))]).check(
            build(faulty, "icarus"), keep=tmp_path
        )
    assert ElementTree.parse(tmp_path / "results.xml").find(".//failure") is not None


@pytest.mark.parametrize("name", ["small", "shared", "shared log"])
def test_no_output_is_unknown_after_a_reset_from_unknown_state(name, tmp_path):
    case = stress_case(MACHINES[name], blocks=4)
    files = {}
    for name, text in case.verilog.files.items():
        text = re.sub(r"(?m)^(  reg (?!\\\$auto).*) = \S+;$", r"\1;", text)
        files[name] = re.sub(r"(?s)  initial begin.*?  end\n", "", text)
    assert re.search(r"reg \[\d+:0\] evidences;", files["column.v"])
    assert "initial begin" not in files["matrix.v"]
    case.check(build(replace(case.verilog, files=files), "icarus"), keep=tmp_path)


def test_an_x_on_an_output_is_caught(tmp_path):
    case = stress_case(SMALL, blocks=2)
    faulty = miswired(case.verilog, "| 8'bx")
    with pytest.raises(CheckFailed, match="bits is X"):
        case.check(build(faulty, "icarus"), keep=tmp_path)


def test_a_bench_that_crashes_is_not_a_pass(tmp_path):
    case = replace(stress_case(SMALL), jobs=["not a job"])
    with pytest.raises(ToolError, match=r"sim\.log"):
        case.check(build(case.verilog, "icarus"), keep=tmp_path)
    assert "AttributeError" in (tmp_path / "sim.log").read_text()


def test_only_a_long_run_is_announced(caplog):
    warn_if_long(MatrixParameters(cycles=32), "verilator", 10)
    assert not caplog.messages
    warn_if_long(MatrixParameters(), "icarus", 100)
    assert "hours" in caplog.text


def test_a_machine_too_wide_for_amaranth_is_refused():
    with pytest.raises(InputError, match="at most 7,111 lanes"):
        matrix_verilog(MatrixParameters(lines=8192))
