from dataclasses import replace
from pathlib import Path

import pytest

from stochloc import CheckFailed
from stochloc.sim.case import cases
from stochloc.sim.regression import record, replay
from stochloc.sim.traces import read_trace, write_trace

REFERENCES = Path(__file__).parents[1] / "reference"


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
@pytest.mark.parametrize("name", cases())
def test_the_reference_trace_replays(name, simulator):
    """After a deliberate change, `make accept` records it anew."""
    reference = read_trace(REFERENCES / f"{name}.trace")
    assert len(reference) > 100
    replay(cases()[name]().verilog, reference, simulator, Path("build/replay", name, simulator))


def test_a_recording_survives_its_file(tmp_path):
    trace = record(replace(cases()["matrix"](), traced_cycles=150))
    write_trace(tmp_path / "a.trace", trace)
    assert read_trace(tmp_path / "a.trace") == trace
    assert {values["votes__valid"] for values in trace} == {"0", "1"}


def test_a_one_cycle_delay_is_caught(tmp_path):
    verilog, reference = cases()["matrix"]().verilog, read_trace(REFERENCES / "matrix.trace")
    ports = {"clk": 1, **verilog.inputs, **verilog.outputs}
    declared = ", ".join(
        f"{'output' if port in verilog.outputs else 'input'} [{width - 1}:0] {port}"
        for port, width in ports.items()
    )
    nets = ", ".join(f".{port}({'early' if port == 'run' else port})" for port in ports)
    late = f"""module late({declared});
        wire early; reg held = 0; always @(posedge clk) held <= early; assign run = held;
        matrix inner({nets}); endmodule"""
    delayed = replace(verilog, top="late", files={**verilog.files, "late.v": late})
    first = [values["run"] for values in reference].index("1")
    with pytest.raises(CheckFailed, match=f"run differs first on cycle {first} "):
        replay(delayed, reference, "icarus", tmp_path)
    assert (tmp_path / "reference.vcd").read_text() != (tmp_path / "actual.vcd").read_text()
