import re
from dataclasses import replace

import numpy as np
import pytest

from stochloc.eda.errors import ToolError
from stochloc.eda.tools import find_tool
from stochloc.golden.room import Room
from stochloc.golden.stream.packets import decode_report
from stochloc.sim.delivery import add_prefix
from stochloc.sim.stream.cases import SMALL, STRESSED, random_table, stress_samples
from stochloc.sim.stream.delivery import write_delivery
from tests.delivered import run_bench

ROOM = Room(size=(2, 5, 3), cell=1, microphones=((0, 0, 1), (1, 0, 1), (2, 0, 1)))
MACHINES = {
    "sums": SMALL,
    "streams": replace(STRESSED, arithmetic="stochastic", cycles=6, lines=10, bank=True),
    "no wide pair": replace(SMALL, close_pairs=((0, 1), (0, 2)), wide_pairs=()),
    "no close pair": replace(SMALL, close_pairs=()),
}
# All that the data sheet lets a memory get wrong, it does.
CARELESS_RAM = """
module {name}(input clk, read, input [{lanes}-1:0] write, input [$clog2({depth})-1:0] {addresses},
              input [{width}-1:0] write_data, output reg [{width}-1:0] read_data);
  reg [{width}-1:0] cells[0:{depth}-1];
  integer n;
  always @(posedge clk) begin
    for (n = 0; n < {width}; n = n + 1)
      if (write[n * {lanes} / {width}]) cells[{to}][n] <= write_data[n];
    if (read) read_data <= cells[{source}];
    if (|write && {spoils}) read_data <= 'bx;
  end
endmodule
"""


def delivered(folder, machine=SMALL, kinds=("talkers",)):
    rng = np.random.default_rng(0)
    table = random_table(machine, rng)
    folder.mkdir(exist_ok=True)
    room = replace(ROOM, cell=0.05) if machine.lines > SMALL.lines else ROOM
    write_delivery(folder, room, machine, table, [stress_samples(machine, k, rng) for k in kinds])
    return folder


def memories(folder):
    """The rows of the data sheet's list."""
    rows = r"^\| `(\w+)` \| (\d+) \| (\d+) \| (1RW|1R1W) \| (\d+) \|$"
    return re.findall(rows, (folder / "datasheet.md").read_text("utf-8"), re.M)


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.S)
    assert count
    path.write_text(text)


def test_the_verilog_bench_passes_and_catches_a_wrong_byte(tmp_path):
    delivered(tmp_path)
    assert "| 3 | 2, 0, 1 |" in (tmp_path / "datasheet.md").read_text(encoding="utf-8")
    assert (tmp_path / "lines.csv").read_text().splitlines()[-1] == "9,1.5,4.5,1.4"
    for standard in ("-g2005", "-g2012"):
        assert "PASS: 1 blocks" in run_bench(tmp_path, standard)

    results = tmp_path / "results.hex"
    results.write_text("1" + results.read_text()[1:])
    with pytest.raises(ToolError):
        run_bench(tmp_path)
    assert "FAIL: result byte 0" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("name", MACHINES)
def test_the_core_needs_no_initial_value_once_the_table_is_uploaded(name, tmp_path):
    core = delivered(tmp_path, MACHINES[name]) / "stochloc_stream.v"
    edit(core, r"`ifndef STOCHLOC_NO_INITIAL\n.*?`endif\n", "")
    edit(core, r"initial \\\$auto\S+  <= 0;", "")
    assert not re.search(r"\binitial\b|\breg .* = ", core.read_text())
    assert "PASS" in run_bench(tmp_path)


def test_the_core_starts_with_its_table_unless_told_not_to(tmp_path):
    edit(delivered(tmp_path) / "stochloc_stream_tb.v", "uploaded = 0", "uploaded = TABLE_BYTES")
    assert "PASS" in run_bench(tmp_path)
    with pytest.raises(ToolError):
        run_bench(tmp_path, defines=["STOCHLOC_NO_INITIAL"])
    assert "FAIL" in (tmp_path / "log").read_text()


def test_every_memory_can_be_replaced_from_the_data_sheet_alone(tmp_path):
    add_prefix(delivered(tmp_path, SMALL, ("talkers", "loud")), "mine")
    listed, core = memories(tmp_path), (tmp_path / "mine_stochloc_stream.v").read_text()
    assert len(listed) == len(re.findall(r"\breg .*\];", core)) > 10
    ports = {
        "1RW": {"addresses": "addr", "to": "addr", "source": "addr", "spoils": 1},
        "1R1W": {"addresses": "read_addr, write_addr", "to": "write_addr", "source": "read_addr"},
    }
    ports["1R1W"]["spoils"] = "read && read_addr == write_addr"
    own = (
        CARELESS_RAM.format(name=module, depth=depth, width=width, lanes=lanes, **ports[kind])
        for module, depth, width, kind, lanes in listed
    )
    (tmp_path / "own.v").write_text("".join(own))
    assert "PASS" in run_bench(tmp_path, defines=[f"OWN_{row[0]}" for row in listed])


def test_the_data_sheets_table_decodes_the_results(tmp_path):
    sheet = (delivered(tmp_path) / "datasheet.md").read_text("utf-8")
    packet = bytes(int(word, 16) % 256 for word in (tmp_path / "results.hex").read_text().split())
    report, fields = decode_report(packet), {"count": []}
    parts = r"^\| (Header|.*each \w+) \| (\d) (\|.*\n(?:\|  \|.*\n)*)"
    for part, size, body in re.findall(parts, sheet, re.M):
        for _ in range(1 if part == "Header" else fields["count"][0] if "pick" in part else 3):
            word, packet = int.from_bytes(packet[: int(size)], "little"), packet[int(size) :]
            for name, top, low in re.findall(r"`(\w+)` \| (\d+):?(\d*) \|", body):
                fields.setdefault(name, []).append(word % (2 << int(top)) >> int(low or top))
    found = zip(fields["line"], fields["score"], fields["quiet"], strict=True)
    assert (tuple(found), tuple(fields["level"]), packet) == (report.found, report.levels, b"")


def test_two_prefixed_cores_live_in_one_design(tmp_path):
    for side, name in {"left": "sums", "right": "streams"}.items():
        add_prefix(delivered(tmp_path / side, MACHINES[name]), side)
    for side, other in ("left", "right"), ("right", "left"):
        beside = tmp_path / other / f"{other}_stochloc_stream.v"
        assert "PASS" in run_bench(tmp_path / side, also=[beside])


@pytest.mark.parametrize(
    ("family", "block_ram"),
    [("ice40", "SB_RAM40*"), ("ecp5", "*16KD"), ("xilinx", "RAMB*"), ("gowin", "SP*")],
)
def test_the_core_maps_with_its_large_memories_in_block_ram(family, block_ram, tmp_path):
    machine = replace(SMALL, lines=1024, frames=50, close_reach=60, wide_reach=255)
    large = [row[0] for row in memories(delivered(tmp_path, machine)) if int(row[1]) >= 1000]
    assert len(large) >= 4
    script = [
        "hierarchy -top stochloc_stream",
        "setattr -mod -set keep_hierarchy 1 *_ram_*",
        f"synth_{family} -top stochloc_stream",
        *(f"select -assert-any {module}/t:{block_ram}" for module in large),
    ]
    arguments = ["-q", "-p", "; ".join(script), "stochloc_stream.v"]
    find_tool("yosys").run(arguments, log_file=tmp_path / "log")
