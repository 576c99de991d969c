import re
from dataclasses import replace
from pathlib import Path

import pytest

from stochloc import CheckFailed
from stochloc.sim.build import build
from stochloc.sim.case import cases
from stochloc.sim.regression import record, replay
from stochloc.sim.traces import read_trace, write_trace

REFERENCES = Path(__file__).parents[1] / "reference"


def reference(name):
    return read_trace(REFERENCES / f"{name}.trace.xz")


@pytest.mark.parametrize(("simulator", "jobs"), [("icarus", 2), ("verilator", None)])
@pytest.mark.parametrize("name", cases())
def test_the_reference_trace_replays(name, simulator, jobs):
    """After a deliberate change, `make accept` records it anew. `make replay` gives Icarus all."""
    case, trace = cases()[name](), reference(name)
    assert len(trace.takes) >= len(case.jobs)
    trace = replace(trace, takes=trace.takes[:jobs])
    replay(case.verilog, trace, simulator, Path("build/replay", name, simulator))


def test_the_traces_stay_small():
    assert sum(file.stat().st_size for file in REFERENCES.iterdir()) < 500_000


def test_a_recording_is_repeatable_and_survives_its_file(tmp_path):
    case = cases()["matrix"]()
    trace = record(replace(case, jobs=case.jobs[:3]))
    assert trace.takes == reference("matrix").takes[:3]
    write_trace(tmp_path / "a.trace.xz", trace)
    assert read_trace(tmp_path / "a.trace.xz") == trace


def with_run(verilog, body):
    """The matrix, with `body` making its output `run` from the true one, `early`."""
    ports = {"clk": 1, **verilog.inputs, **verilog.outputs}
    declared = ", ".join(
        f"{'output' if port in verilog.outputs else 'input'} [{width - 1}:0] {port}"
        for port, width in ports.items()
    )
    nets = ", ".join(f".{port}({'early' if port == 'run' else port})" for port in ports)
    shell = f"module shell({declared}); wire early; {body} matrix inner({nets}); endmodule"
    return replace(verilog, top="shell", files={**verilog.files, "shell.v": shell})


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        ("reg held = 0; always @(posedge clk) held <= early; assign run = held;", "0"),
        ("assign run = early & 1'bx;", "x"),
    ],
    ids=["a cycle late", "unknown"],
)
def test_a_difference_is_named_and_shown(body, seen, tmp_path):
    trace = reference("matrix")
    first = next(at for at, port, value in trace.takes[0].changes if port == "run" and value)
    with pytest.raises(CheckFailed, match=f"run differs first on cycle {first}: it is 'h{seen},"):
        replay(with_run(cases()["matrix"]().verilog, body), trace, "icarus", tmp_path)
    assert (tmp_path / "reference.vcd").read_text() != (tmp_path / "actual.vcd").read_text()


def test_an_extra_read_is_caught_though_it_changes_no_port(tmp_path):
    case, trace = cases()["stream"](), reference("stream")
    [(name, text)] = case.verilog.files.items()
    start = text.index("module \\stochloc_stream.marks.queue")
    greedy = text[:start] + text[start:].replace("if (reader__en)", "if (!write)", 1)
    verilog = replace(case.verilog, files={name: greedy})
    with pytest.raises(CheckFailed, match="the memories have been read"):
        replay(verilog, replace(trace, takes=trace.takes[:1]), "icarus", tmp_path)
    with pytest.raises(CheckFailed, match="a memory is read at rest"):
        replace(case, jobs=case.jobs[:1]).check(build(verilog, "icarus", count_reads=True))


def test_the_bench_catches_a_ring_that_fetches_the_row_it_holds():
    case = cases()["stream"]()
    [(name, text)] = case.verilog.files.items()
    start = text.index("module \\stochloc_stream.correlator.history.ring0 ")
    forgetful = text[:start] + re.sub(r"== last_row\b", "== ~last_row", text[start:], count=1)
    assert forgetful != text
    program = build(replace(case.verilog, files={name: forgetful}), "icarus", count_reads=True)
    with pytest.raises(CheckFailed, match="a ring fetches the row that it holds"):
        replace(case, jobs=case.jobs[:1]).check(program)


def test_a_changed_port_is_named(tmp_path):
    verilog = cases()["matrix"]().verilog
    wider = replace(verilog, outputs={**verilog.outputs, "bits": 9})
    with pytest.raises(CheckFailed, match="port bits is not as in the reference"):
        replay(wider, reference("matrix"), "icarus", tmp_path)
