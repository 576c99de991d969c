import re
from pathlib import Path

import numpy as np
import pytest

from stochloc.eda.tools import find_tool
from tests.delivered import run_bench

SMALL_ROOM = Path(__file__).parents[3] / "examples" / "small-room.toml"


@pytest.fixture
def rtl(cli, tmp_path):
    def write(name, *arguments):
        common = "--design", "paper", "--room", SMALL_ROOM, "--set", "frames=2", "--blocks", 2
        status, _, err = cli("rtl", "-o", tmp_path / name, *common, "--set", "cycles=8", *arguments)
        assert status == 0, err
        return tmp_path / name

    return write


def sources(folder):
    return [path for path in sorted(folder.glob("*.v")) if not path.stem.endswith("_tb")]


def test_the_verilog_passes_verilators_lint(rtl):
    folder = rtl("my rtl")
    names = [path.name for path in sources(folder)]
    find_tool("verilator").run(["--lint-only", *names], log_file=folder / "lint.log")
    assert "%Warning" not in (folder / "lint.log").read_text()


def test_the_bench_passes_on_votes_for_places_in_the_room(rtl):
    folder = rtl("my rtl", "--set", "frames=8")
    assert "PASS" in run_bench(folder)
    totals = [int(word, 16) for word in (folder / "block0" / "totals.hex").read_text().split()]
    assert any(totals)
    assert np.loadtxt(folder / "lines.csv", delimiter=",", skiprows=1).shape == (len(totals), 4)


@pytest.mark.parametrize("prefix", [[], ["--prefix", "matrix"]])
def test_the_core_file_and_the_data_sheet_name_every_file(rtl, prefix):
    folder = rtl("ip", *prefix)
    [core] = folder.glob("*.core")
    listed = set(re.findall(r"[\w/]+\.(?:v|hex)\b", core.read_text()))
    present = [*folder.glob("*.v"), *folder.rglob("*.hex")]
    assert listed == {path.relative_to(folder).as_posix() for path in present}
    assert f"toplevel: {core.stem}\n" in core.read_text()
    named = re.findall(r"\w+\.v\b", (folder / "datasheet.md").read_text("utf-8"))
    assert set(named) == {path.name for path in sources(folder)}


def test_cores_with_different_prefixes_live_in_one_design(rtl):
    left = rtl("left", "--prefix", "left")
    right = rtl("right", "--prefix", "right_", "--set", "evidence_bits=5")
    for path in right.glob("*.v"):
        modules = re.findall(r"^module \\?(\w+)", path.read_text(), re.M)
        assert all(re.match("right_[a-z]", name) for name in (path.name, *modules))
    assert "PASS" in run_bench(left, also=sources(right))
    assert "PASS" in run_bench(right, also=sources(left))


@pytest.mark.parametrize("prefix", ["1st", "a b", "x; endmodule", "../up", "é", "a\n"])
def test_a_prefix_that_is_no_name_is_refused(refused, tmp_path, prefix):
    assert "must be a letter" in refused("rtl", "--prefix", prefix, "-o", tmp_path / "ip")
    assert not (tmp_path / "ip").exists()


def test_vectors_of_an_earlier_run_are_named(cli, tmp_path):
    (tmp_path / "block9").mkdir()
    status, _, err = cli("rtl", "--design", "matrix", "--room", SMALL_ROOM, "-o", tmp_path)
    assert (status, "also holds block9, which" in err) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "added", "stated"),
    [
        (["axi-lite"], ["stream.h", "stream_axil.v"], "`my_stochloc_stream_poll`"),
        (["i2s", "--clock", 25], ["board.v", "stream_fpga.v"], "25 MHz, which gives 8138 samples"),
        (["pdm"], ["board.v", "stream_fpga.v"], "| `sck` | output | 4 |"),
    ],
)
def test_a_wrapper_is_delivered_with_the_core(cli, tmp_path, arguments, added, stated):
    common = "--room", SMALL_ROOM, "--blocks", 1, "--prefix", "my", "-o", tmp_path
    status, out, err = cli("rtl", *common, "--wrapper", *arguments)
    assert status == 0, err
    assert all(f"my_stochloc_{name}" in out for name in added)
    assert stated in (tmp_path / "datasheet.md").read_text("utf-8")
    names = [path.name for path in sources(tmp_path)]
    assert all(name in (tmp_path / "my_stochloc_stream.core").read_text() for name in names)
    find_tool("verilator").run(
        ["--lint-only", "-Wno-PINMISSING", *names], log_file=tmp_path / "lint.log"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--wrapper", "axi"], "unknown wrapper 'axi'"),
        (["--wrapper", "axi-lite", "--design", "matrix"], "is for the stream chip"),
        (["--clock", 27], "only a wrapper for microphones takes a clock"),
        (["--wrapper", "i2s", "--clock", 27e6], "in MHz, must be between 12 and 200"),
        (["--wrapper", "i2s", "--clock", "nan"], "in MHz, must be between 12 and 200"),
        (["--wrapper", "i2s", "--clock", 12.25], "make a multiple of 12 MHz"),
    ],
)
def test_a_wrapper_or_a_clock_that_cannot_work_is_refused(refused, tmp_path, arguments, cause):
    assert cause in refused("rtl", "--room", SMALL_ROOM, *arguments, "-o", tmp_path / "ip")
    assert not (tmp_path / "ip").exists()


@pytest.mark.parametrize("probe", [False, True])
def test_the_probe_is_delivered_only_if_it_is_asked_for(cli, tmp_path, probe):
    asked = ["--set", "probe=true"] * probe
    assert cli("rtl", "--room", SMALL_ROOM, "--blocks", 1, *asked, "-o", tmp_path)[0] == 0
    for name in ("stochloc_stream.v", "stochloc_stream_tb.v", "datasheet.md"):
        assert ("probe_valid" in (tmp_path / name).read_text("utf-8")) == probe


@pytest.mark.parametrize("command", ["rtl", "synth"])
def test_a_wrapper_takes_no_probe_and_at_most_eight_microphones(refused, tmp_path, command):
    wrapped = command, "--wrapper", "i2s", "-o", tmp_path / "ip"
    assert "for the bare core" in refused(*wrapped, "--set", "probe=true")
    assert "the wrapper is wired for 8" in refused(*wrapped, "--array", "uma-16")


def test_eight_microphones_get_their_pins_and_a_clock_that_keeps_up(cli, tmp_path):
    places = [
        [2 + 0.1 * np.cos(n * np.pi / 4), 2 + 0.1 * np.sin(n * np.pi / 4), 1] for n in range(8)
    ]
    room = tmp_path / "ring.toml"
    room.write_text(
        f"[room]\nsize = [4, 4, 3]\n[microphones]\npositions = {np.round(places, 3).tolist()}"
    )
    status, _, err = cli(
        "rtl", "--room", room, "--blocks", 1, "--wrapper", "pdm", "-o", tmp_path / "ip"
    )
    assert status == 0, err
    sheet = (tmp_path / "ip" / "datasheet.md").read_text("utf-8")
    assert "| `sd` | input | 8 |" in sheet and "| `sck` | output | 8 |" in sheet
