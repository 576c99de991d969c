from dataclasses import replace

import pytest

from stochloc.eda.errors import CheckFailed
from stochloc.golden.stream import packets
from stochloc.sim.build import build
from stochloc.sim.stream.cases import STRESSED, stress_case
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.stream import stream_hardware


@pytest.fixture(scope="module")
def case():
    return stress_case(replace(STRESSED, probe=False))


def hardware_of(case):
    return stream_hardware(*case.setup, [case.jobs[0].samples])


def test_power_comes_only_from_a_netlist_that_gives_the_models_answer(osu018, case, monkeypatch):
    hardware = hardware_of(case)
    monkeypatch.setattr(packets, "sample_words", lambda samples: [0] * len(samples))
    with pytest.raises(CheckFailed, match="differs from the model"):
        measure(hardware, osu018)


def test_the_netlist_that_is_costed_and_written_passes_the_bench_from_x(osu018, case, tmp_path):
    assert 0 < measure(hardware_of(case), osu018, folder=tmp_path).power_w < 5e-3
    files = {path.name: path.read_text() for path in tmp_path.glob("*.v")}
    program = build(replace(case.verilog, files=files), "icarus")
    replace(case, jobs=case.jobs[:1]).check(program, keep=tmp_path)
