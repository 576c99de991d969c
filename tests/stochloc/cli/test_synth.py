"""`stochloc synth` and `stochloc sweep`, which is built on it, on a matrix of 16 × 4."""

import csv
import json
import re

import numpy as np
import pytest
import soundfile

import stochloc
from stochloc.api import sweep as sweeping
from stochloc.cli.synth import quantity
from stochloc.plots.sweep import frontier

ROOM = """
[room]
size = [3.2, 3.2, 3.0]
[grid]
cell = 0.8
[microphones]
positions = [[1.5, 0.02, 1.4], [1.7, 0.02, 1.4], [0.02, 1.6, 1.4]]
[machine.matrix]
frame_samples = 2
frames = 12
cycles = 16
"""


@pytest.fixture
def room(tmp_path):
    (path := tmp_path / "small room.toml").write_text(ROOM)
    return path


@pytest.fixture
def synth(cli, room):
    def run(*arguments):
        status, out, err = cli("synth", "--design", "matrix", "--room", room, "--json", *arguments)
        assert status == 0, err
        return json.loads(out)

    return run


def test_the_modules_add_up_to_the_totals_and_python_agrees(synth, room):
    report = synth()
    modules = report["modules"].values()
    for key in ("area_um2", "energy_per_block_j", "power_w"):
        assert sum(module[key] for module in modules) / report[key] == pytest.approx(1)
    assert report["fmax_hz"] == min(module["fmax_hz"] or np.inf for module in modules)
    assert report["modules"]["column"]["flip_flops"] == 2 * 10 * 6
    assert report["energy_by_phase_j"]["load"] > 0 < report["energy_by_phase_j"]["run"]
    twin = stochloc.synthesize(room=stochloc.load_room(room), design="matrix")
    assert twin.as_json().items() <= report.items()


def test_the_table_has_a_row_for_each_module(cli, synth, room):
    report, (_, out, _) = synth(), cli("synth", "--design", "matrix", "--room", room)
    rows = {line.split()[0]: line for line in out.splitlines() if line}
    assert report["modules"].keys() <= rows.keys()
    assert rows["total"].endswith(quantity(report["power_w"], "W"))


def test_gating_the_clocks_saves_clock_energy(synth):
    gated, ungated = (synth("--design", "paper", *more) for more in ([], ["--no-clock-gating"]))
    assert ungated["energy_by_kind_j"]["clock"] > 3 * gated["energy_by_kind_j"]["clock"]


def test_a_recording_is_costed_on_its_sound_and_not_on_its_pauses(synth, tmp_path):
    sound = np.random.default_rng(0).normal(0, 0.1, (5000, 1)) * np.linspace(0, 1, 5000)[:, None]
    reports = []
    for pause in (0, 10_000):
        soundfile.write(tmp_path / "a.wav", np.pad(sound.repeat(3, 1), [(pause,), (0,)]), 8000)
        reports.append(synth(tmp_path / "a.wav"))
    assert reports[0] == reports[1] != synth()


@pytest.mark.parametrize(
    "value, text", [(0, "0 J"), (9.996e-4, "1 mJ"), (2.184e-4, "218 µJ"), (5.84e7, "58.4 MJ")]
)
def test_quantities_have_three_figures(value, text):
    assert quantity(value, "J") == text


def test_bad_input_to_synth_is_refused(refused, room):
    assert "nowhere.lib: No such file" in refused("synth", "--liberty", "nowhere.lib")
    assert "not a Liberty file" in refused("synth", "--liberty", room)
    assert "too large to map flat" in refused("synth", "--design", "paper", "--flat")
    assert "number of blocks" in refused("synth", "--blocks", 0)
    assert "nowhere is not a PDK" in refused("synth", "--pdk", "nowhere")
    assert "did you mean 'bit_um2'" in refused("synth", "--assume", "bit_um=3")
    assert "fill must be between" in refused("synth", "--assume", "fill=80")
    assert "is a file, not a folder" in refused("synth", "-o", room)


def test_a_process_is_chosen_by_name_and_the_netlist_is_written(
    cli, synth, room, round_pdk, monkeypatch, tmp_path
):
    monkeypatch.setenv("PDK_ROOT", str(round_pdk.parent))
    report = synth("--pdk", "round130", "--assume", "Fill=0.5", "-o", tmp_path / "my chip")
    assert (report["timing_library"], report["assumptions"]["fill"]) == ("round_slow", 0.5)
    ((name, macro),) = [(each["name"], each["macro"]) for each in report["memories"]]
    assert (name, macro) == ("matrix.fusion.counters.words", "RAM1_16x8")
    written = {path.name: path.read_text() for path in (tmp_path / "my chip").iterdir()}
    simulation = {"models.v", "delays.sdf", "delays.sv"}
    assert written.keys() == {"netlist.v", "memories.v", "constraints.sdc", *simulation}
    assert "ICG" in written["netlist.v"] and macro in written["memories.v"]
    assert f"-period {1e9 / report['clock_hz']:.6g} " in written["constraints.sdc"]

    options = {"room": stochloc.load_room(room), "design": "matrix", "assume": {"fill": 0.5}}
    twin = stochloc.synthesize(pdk=round_pdk, output=tmp_path / "twin", **options)
    assert twin.as_json().items() <= report.items()
    assert (tmp_path / "twin/netlist.v").read_text() == written["netlist.v"]


def test_the_assumed_share_stands_beside_the_total(cli, room):
    free = [f"--assume={term}_um2=1" for term in ("macro", "column", "bit")]
    _, out, _ = cli("synth", "--design", "matrix", "--room", room, *free)
    assert re.search(r"\ntotal .*\n\d+% of the area and \d+% of the power are assumed", out)


@pytest.fixture
def sweep(cli, room, tmp_path):
    def run(*arguments, folder=tmp_path / "the sweep"):
        common = "--design", "matrix", "--room", room, "--scenes", 4, "-o", folder
        status, _, err = cli("sweep", *common, *arguments)
        if status:
            return status, err
        with (folder / "sweep.csv").open() as file:
            return list(csv.DictReader(file))

    return run


def test_a_sweep_tries_every_combination(sweep, tmp_path):
    vary = "--vary", "cycles=8,64", "--vary", "Sharpness=1, 12"
    rows = sweep(*vary, "--suite", "anywhere", "--jobs", 1)
    points = {(row["cycles"], row["sharpness"]): row for row in rows}
    assert list(points) == [("8", "1"), ("8", "12"), ("64", "1"), ("64", "12")]
    short, full = points["8", "12"], points["64", "12"]
    assert float(short["cycles_per_block"]) < float(full["cycles_per_block"])
    assert float(short["energy_per_block_j"]) < float(full["energy_per_block_j"])
    assert all(0 < float(row["error_m"]) <= 3 for row in rows)
    assert (tmp_path / "the sweep" / "sweep.png").read_bytes().startswith(b"\x89PNG")
    record = json.loads((tmp_path / "the sweep" / "sweep.json").read_text())
    errors = np.array([point["errors"] for point in record["points"]])
    assert errors.shape == (4, 4)
    assert errors.mean(axis=1) == pytest.approx([float(row["error_m"]) for row in rows], rel=1e-5)


def test_a_sweep_on_a_compact_array_is_in_degrees(sweep, room, tmp_path):
    room.write_text(ROOM.replace("[0.02, 1.6, 1.4]", "[1.6, 0.2, 1.4]"))
    [row] = sweep("--vary", "level_flips=0.001", "--suite", "anywhere", "--set", "frames=100")
    assert "error_m" not in row
    assert 0.1 < float(row["error_deg"]) < 15
    assert json.loads((tmp_path / "the sweep" / "sweep.json").read_text())["unit"] == "deg"


def test_a_sweep_resumes_after_an_interrupt_but_not_across_a_change(sweep, monkeypatch, tmp_path):
    evaluate, tried = sweeping._evaluate, []

    def interrupted_once(study, at, varied):
        tried.append(varied["sharpness"])
        if len(tried) == 2:
            raise KeyboardInterrupt
        return evaluate(study, at, varied)

    monkeypatch.setattr(sweeping, "_evaluate", interrupted_once)
    arguments = "--vary", "sharpness=1,12", "--jobs", 1
    assert sweep(*arguments)[0] == 130
    assert not (tmp_path / "the sweep" / "sweep.csv").exists()
    assert len(sweep(*arguments)) == 2
    assert tried == ["1", "12", "12"]
    sweep(*arguments, "--suite", "noisy")
    assert tried[3:] == ["1", "12"]


def test_local_cores_and_a_cluster_give_the_same_table(sweep, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {
        "processes": False,
        "protocol": "tcp",
        "threads_per_worker": 2,
        "dashboard_address": None,
    }
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        there = sweep("--vary", "sharpness=1,12", "--scheduler", cluster.scheduler_address)
    here = sweep("--vary", "sharpness=1,12", "--jobs", 2, folder=tmp_path / "here")
    assert len(here) == 2
    assert here == there


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--vary", "cycels=8,16"], "did you mean 'cycles'"),
        (["--vary", "cycles=8,many"], "whole number"),
        (["--vary", "cycles="], "at least one value"),
        (["--vary", "cycles=8", "--scheduler", "127.0.0.1"], "HOST:PORT"),
        (["--vary", "cycles=8", "--suite", "center"], "did you mean 'centres'"),
    ],
)
def test_bad_input_to_sweep_is_refused_before_any_work(sweep, tmp_path, arguments, cause):
    status, message = sweep(*arguments)
    assert status == 2
    assert cause in message
    assert not (tmp_path / "the sweep").exists()


def test_the_frontier_keeps_only_points_that_buy_accuracy():
    rest = dict.fromkeys(("power_w", "area_um2", "fmax_hz", "library", "version"), 0)
    points = [
        sweeping.Point(
            settings={}, energy_per_block_j=energy, errors=[error], cycles_per_block=0, **rest
        )
        for energy, error in [(3, 0.1), (1, 0.5), (2, 0.6), (1, 0.4), (4, 0.1)]
    ]
    assert frontier(points) == [points[3], points[0]]
