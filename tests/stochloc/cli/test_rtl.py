from pathlib import Path

import pytest

from stochloc.eda.tools import find_tool

SMALL_ROOM = Path(__file__).parents[3] / "examples" / "small-room.toml"

# As a team without Python would use the files: 25 lines, 36 columns, 4 frames.
BENCH = """
module bench;
  reg clk = 0, rst = 1;
  reg [199:0] evidences [0:143];
  reg [10:0] votes [0:3];
  reg [7:0] totals [0:24];
  integer loaded = 0, voted = 0, wrong = 0;
  wire ready, vote_valid, total_valid;
  wire [10:0] vote;
  wire [13:0] total;
  matrix dut(.clk(clk), .rst(rst), .evidences__payload(evidences[loaded % 144]),
    .evidences__valid(loaded < 144), .evidences__ready(ready), .votes__payload(vote),
    .votes__valid(vote_valid), .votes__ready(1'b1), .totals__payload(total),
    .totals__valid(total_valid), .totals__ready(1'b1));
  initial begin
    $readmemh("block0/evidences.hex", evidences);
    $readmemh("block0/votes.hex", votes);
    $readmemh("block0/totals.hex", totals);
    #4 rst = 0;
    #9000 $finish;
  end
  always #1 clk = !clk;
  always @(posedge clk) if (!rst) begin
    if (ready) loaded <= loaded + 1;
    if (vote_valid) begin wrong = wrong + (vote !== votes[voted]); voted <= voted + 1; end
    if (total_valid) wrong = wrong + (total[12:5] !== totals[total[4:0]]);
    if (total_valid && total[13]) $display("%0d votes, %0d wrong", voted, wrong);
  end
endmodule
"""


@pytest.fixture
def folder(cli, tmp_path):
    out = tmp_path / "my rtl"
    cli("rtl", "-o", out, "--design", "matrix", "--room", SMALL_ROOM, "--set", "frames=4")
    return out


def test_the_verilog_passes_verilators_lint(folder):
    sources = [path.name for path in folder.glob("*.v")]
    find_tool("verilator").run(["--lint-only", *sources], log_file=folder / "lint.log")
    assert "%Warning" not in (folder / "lint.log").read_text()


def test_the_memories_drive_a_plain_verilog_bench(folder):
    (folder / "bench.v").write_text(BENCH)
    icarus, log = find_tool("iverilog"), folder / "run.log"
    icarus.run(["-o", "bench", *(path.name for path in folder.glob("*.v"))], log_file=log)
    icarus.sibling("vvp").run(["bench"], log_file=log)
    assert "4 votes, 0 wrong" in log.read_text()
    assert any(int(word, 16) for word in (folder / "block0" / "totals.hex").read_text().split())


def test_vectors_of_an_earlier_run_are_named(cli, tmp_path):
    (tmp_path / "block3").mkdir()
    status, _, err = cli("rtl", "--design", "matrix", "--room", SMALL_ROOM, "-o", tmp_path)
    assert (status, "also holds block3, which" in err) == (0, True)
