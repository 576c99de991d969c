import re
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc import CheckFailed
from stochloc.eda.tools import find_tool
from stochloc.hdl.verilog import convert
from stochloc.sim.case import cases
from stochloc.sim.regression import replay_case
from stochloc.sim.traces import read_trace
from stochloc.synth.verify.boundaries import plant_boundaries, sort_boundaries, unseen
from stochloc.synth.verify.mutation import survivors
from stochloc.synth.verify.stimulus import reference_trace

REFERENCES = Path(__file__).parents[2] / "reference"


def named(mutants, pattern):
    return [mutant for mutant in mutants if re.search(pattern, f"{mutant.module}: {mutant.fault}")]


@pytest.mark.parametrize(
    ("name", "pattern", "copies"),
    [
        ("matrix", r"judge: .* >= 2'h3 made >$", 1),
        ("stream", r"bank: read_data.* < .* made <=$", 1),
    ],
    ids=["best >= clear_count", "level < bar"],
)
def test_replay_alone_catches_a_boundary(name, pattern, copies):
    verilog = cases()[name]().verilog
    mutated, mutants = plant_boundaries(verilog)
    planted = named(mutants, pattern)
    assert len(planted) == copies
    replay = replay_case(verilog, read_trace(REFERENCES / f"{name}.trace.xz"))
    assert not list(survivors(replay, mutated, planted))


@pytest.mark.parametrize("name", cases())
def test_every_comparison_that_yosys_finds_gets_a_fault(name, tmp_path):
    verilog = cases()[name]().verilog
    count = len(plant_boundaries(verilog)[1])
    files = " ".join(verilog.write(tmp_path))
    script = f"read_verilog {files}; select -assert-count {count} t:$lt t:$le t:$gt t:$ge"
    find_tool("yosys").run(["-q", "-p", script], log_file=tmp_path / "yosys.log")


class Alarm(wiring.Component):
    level: In(4)
    loud: Out(1)

    def elaborate(self, platform):
        m, peak = Module(), Signal(4, name="peak")
        with m.If(self.level > peak):
            m.d.sync += peak.eq(self.level)
        with m.If(peak >= 9):
            m.d.sync += self.loud.eq(1)
        return m


def test_a_maximum_is_proven_harmless_and_a_threshold_is_not():
    boundaries = sort_boundaries(convert(Alarm(), "alarm"), {})
    assert [mutant.fault for mutant in boundaries.proven] == ["level > peak made >="]
    assert [mutant.fault for mutant in boundaries.open] == ["peak >= 4'h9 made >"]


def test_every_argument_is_about_a_comparison_that_exists():
    arguments = tomllib.loads((REFERENCES / "harmless.toml").read_text())
    planted = {
        (mutant.module, mutant.fault)
        for case in cases().values()
        for mutant in plant_boundaries(case().verilog)[1]
    }
    assert {(module, fault) for module in arguments for fault in arguments[module]} <= planted


def test_jobs_are_drawn_until_the_trace_shows_every_boundary():
    case = cases()["matrix"]()
    load = case.jobs[0].load
    idle = replace(case.jobs[0], load=load._replace(levels=0 * load.levels))
    weak, boundaries = replace(case, jobs=[idle]), sort_boundaries(case.verilog, {})
    assert unseen(boundaries, weak) == boundaries.open != []
    trace = reference_trace(weak, boundaries)
    assert len(trace.takes) == 2
    assert unseen(boundaries, replay_case(case.verilog, trace)) == []


def test_a_false_argument_is_found_out():
    case = cases()["matrix"]()
    [mutant] = plant_boundaries(case.verilog)[1]
    boundaries = sort_boundaries(case.verilog, {mutant.module: {mutant.fault: "Surely not."}})
    with pytest.raises(CheckFailed, match="called harmless changes an output"):
        unseen(boundaries, case)
