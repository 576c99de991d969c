import re
from dataclasses import replace

import numpy as np
import pytest

from stochloc import ToolError
from stochloc.eda.tools import Tool, find_tool
from stochloc.golden.matrix.sharing import Sharing
from stochloc.sim.matrix.cases import SHARED, SMALL, stress_load
from stochloc.sim.matrix.delivery import write_delivery
from tests.delivered import run_bench

MACHINES = {
    "a beat a column": SMALL,
    "one of everything": replace(SMALL, lines=1, columns=1, frames=1, cycles=1, evidence_bits=2),
    "spare lanes": replace(SMALL, lines=19, evidence_bits=8, source="sobol"),
    "wide levels": replace(SMALL, lines=9, evidence_bits=11, weighted_votes=False),
    "folded log": replace(SMALL, lines=19, lanes=16, arithmetic="log"),
    "shared": SHARED,
    "shared, in many beats": replace(
        SHARED, lines=20, columns=16, sharing=Sharing.of(np.arange(20) % [[11], [3]]), row_lanes=9
    ),
}


def delivered(folder, machine):
    rng = np.random.default_rng(0)
    write_delivery(folder, machine, [stress_load(machine, rng) for _ in range(3)])
    return folder


@pytest.mark.parametrize("standard", ["-g2005", "-g2012"])
@pytest.mark.parametrize("name", MACHINES)
def test_the_bench_passes_under_icarus(name, standard, tmp_path):
    assert "PASS: 3 blocks" in run_bench(delivered(tmp_path, MACHINES[name]), standard)


def test_the_data_sheets_command_passes_under_verilator_from_random_state(tmp_path):
    sheet = (delivered(tmp_path, MACHINES["spare lanes"]) / "datasheet.md").read_text("utf-8")
    arguments, program = re.search(r"^verilator (.*) \*\.v && (.*)", sheet, re.M).groups()
    sources = [path.name for path in tmp_path.glob("*.v")]
    find_tool("verilator").run([*arguments.split(), *sources], log_file=tmp_path / "log")
    Tool(tmp_path / program, "").run(["+verilator+rand+reset+2"], log_file=tmp_path / "log")
    assert "PASS: 3 blocks" in (tmp_path / "log").read_text()


def test_the_design_needs_no_initial_value(tmp_path):
    for source in delivered(tmp_path, SMALL).glob("*.v"):
        if not source.stem.endswith("_tb"):
            assert not re.search(r"\binitial (?!\\\$auto)|reg .* = ", source.read_text())


@pytest.mark.parametrize(("file", "result"), [("votes", 0), ("totals", SMALL.frames)])
def test_the_bench_catches_a_wrong_result(file, result, tmp_path):
    vectors = delivered(tmp_path, SMALL) / "block1" / f"{file}.hex"
    first, *rest = vectors.read_text().split()
    vectors.write_text("\n".join([f"{int(first, 16) ^ 1:x}", *rest]))
    with pytest.raises(ToolError):
        run_bench(tmp_path)
    assert f"FAIL: result {result} of block 1" in (tmp_path / "log").read_text()


def test_a_rooms_core_sends_its_bank_and_nothing_for_a_frame(tmp_path):
    assert f"{3 * SHARED.lines} results" in run_bench(delivered(tmp_path, SHARED))
    rows = np.loadtxt(tmp_path / "rows.csv", int, delimiter=",", skiprows=1)
    assert np.array_equal(rows[:, 1:].T, SHARED.sharing.taken)


@pytest.mark.parametrize("name", ["spare lanes", "folded log", "shared", "shared, in many beats"])
def test_a_block_takes_the_cycles_that_the_data_sheet_says(name, tmp_path):
    machine = replace(MACHINES[name], early_end=False)
    bench = delivered(tmp_path, machine) / "stochloc_matrix_tb.v"
    text = re.sub(r"\$random % \d [!=]= 0", "1", bench.read_text())
    text = text.replace("block <= block + 1;", "begin block <= block + 1; $display(cycle); end")
    bench.write_text(text)
    ends = [int(cycle) for cycle in re.findall(r"^ *(\d+)$", run_bench(tmp_path), re.M)]
    stated = int(re.search(r"At most (\d+)", (tmp_path / "datasheet.md").read_text("utf-8"))[1])
    assert 0.85 * stated < ends[2] - ends[1] <= stated
