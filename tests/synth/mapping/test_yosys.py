import dataclasses

import numpy as np
import pytest

from stochloc.eda.errors import CheckFailed
from stochloc.eda.tools import find_tool
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.results import Load, Marks
from stochloc.hdl.generate import matrix_verilog
from stochloc.sim.build import build
from stochloc.sim.matrix.cases import SHARED, stress_case
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.matrix import matrix_hardware
from stochloc.synth.mapping import netlist_verilog
from stochloc.synth.mapping.yosys import map_design

SMALL = MatrixParameters(lines=16, columns=6, frames=4, cycles=32)


def random_frames(machine, seed):
    shape = machine.frames, machine.lines, machine.columns
    levels = np.random.default_rng(seed).integers(128, 256, shape).astype(np.uint8)
    return Load(levels, Marks.even(machine.frames))


def test_mapping_by_module_agrees_with_a_flat_run(osu018):
    hardware = matrix_hardware(SMALL, [random_frames(SMALL, 0)])
    by_module, flat = (measure(hardware, osu018, flat=flat) for flat in (False, True))
    assert list(flat.modules) == ["matrix", "matrix.fusion.counters.words"]
    assert by_module.modules["column"].instances == SMALL.columns
    assert by_module.area_um2 / flat.area_um2 == pytest.approx(1, abs=0.05)
    assert by_module.energy_per_block_j / flat.energy_per_block_j == pytest.approx(1, abs=0.05)


def test_a_module_is_not_mapped_again_when_another_changes(osu018):
    def netlists(machine):
        verilog = matrix_verilog(machine)
        mapped = map_design(verilog.text, verilog.top, osu018)
        return mapped.files

    first, second = netlists(SMALL), netlists(dataclasses.replace(SMALL, frames=5))
    assert first["column"] == second["column"]
    assert first["matrix.voter.controller"] != second["matrix.voter.controller"]


def test_no_figure_comes_from_a_netlist_that_differs_from_the_model(osu018):
    hardware = matrix_hardware(SMALL, [random_frames(SMALL, 0)])
    other = matrix_verilog(dataclasses.replace(SMALL, seed=1))
    with pytest.raises(CheckFailed, match="differs from the model"):
        measure(dataclasses.replace(hardware, verilog=other.text), osu018)


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_the_clock_gated_netlist_passes_the_bench_of_the_rtl(osu018, simulator, tmp_path):
    case = stress_case(SHARED, blocks=4)
    text = netlist_verilog(case.verilog.text, case.verilog.top, osu018)
    assert "LATCH" in text
    netlist = dataclasses.replace(case.verilog, files={"netlist.v": text})
    case.check(build(netlist, simulator), keep=tmp_path)


def test_the_cache_may_have_a_space_in_its_path(round_library, monkeypatch, tmp_path):
    find_tool("yosys")  # found, and remembered, before the cache moves
    monkeypatch.setenv("STOCHLOC_CACHE", str(tmp_path / "my cache"))
    verilog = "module top(input a, output y); assign y = ~a; endmodule"
    assert "INV _g" in netlist_verilog(verilog, "top", round_library)
