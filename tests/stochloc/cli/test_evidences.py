"""`--evidences` on `rtl`, `synth` and `sweep`, and the same from Python."""

import csv
import json
from importlib.metadata import version

import numpy as np
import pytest

import stochloc
from stochloc.api.infer import make_problem
from tests.delivered import run_bench

FRAMES = 12


@pytest.fixture
def evidences():
    return np.random.default_rng(0).uniform(0.3, 1, (FRAMES, 5, 3))


@pytest.fixture
def file(evidences, tmp_path):
    np.save(tmp_path / "my problem.npy", evidences)
    return tmp_path / "my problem.npy"


def test_the_verilog_is_of_their_size_and_its_vectors_are_their_votes(cli, file, tmp_path):
    out = tmp_path / "ip"
    assert cli("rtl", "--evidences", file, "--scale", "--set", "cycles=16", "-o", out)[0] == 0
    assert "5 lines of 3 columns" in (out / "datasheet.md").read_text("utf-8")
    assert f"PASS: 1 blocks, {FRAMES + 5} results" in run_bench(out)
    inferred = json.loads(cli("infer", file, "--scale", "--set", "cycles=16", "--json")[1])
    votes = [int(word, 16) & 7 for word in (out / "block0" / "votes.hex").read_text().split()]
    assert votes == inferred["votes"]
    names = stochloc.write_rtl(
        tmp_path / "py", evidences=np.load(file), scale=True, settings={"cycles": 16}
    )
    for name in (*(name for name in names if name != "block0"), "block0/evidences.hex"):
        assert (tmp_path / "py" / name).read_bytes() == (out / name).read_bytes()


def test_the_cost_is_of_their_matrix_at_work_on_them(cli, file, evidences):
    report = json.loads(cli("synth", "--evidences", file, "--set", "cycles=16", "--json")[1])
    assert report["design"] == "matrix"
    assert report["cycles_by_phase"]["load"] == FRAMES * 3
    dynamic = sum(
        joules for kind, joules in report["energy_by_kind_j"].items() if kind != "leakage"
    )
    assert report["energy_per_frame_j"] == pytest.approx(dynamic / FRAMES, rel=1e-6, abs=0)
    same, idle = (
        stochloc.synthesize(evidences=each, settings={"cycles": 16})
        for each in (evidences, 0 * evidences)
    )
    assert idle.energy_per_block_j < same.energy_per_block_j == report["energy_per_block_j"]
    assert f"{FRAMES} frames" in cli("synth", "--evidences", file, "--set", "cycles=16")[1]


def test_a_sweep_scores_agreement_and_records_each_frame(cli, file, evidences, tmp_path):
    out = tmp_path / "sweep"
    vary = "--vary", "cycles=2,512", "--jobs", 1
    status, shown, _ = cli("sweep", "--evidences", file, "--scale", *vary, "-o", out)
    assert (status, "agree with exact inference" in shown) == (0, True)
    short, long = csv.DictReader((out / "sweep.csv").read_text().splitlines())
    assert float(short["agreement"]) < float(long["agreement"])
    assert float(short["energy_per_frame_j"]) < float(long["energy_per_frame_j"])
    record = json.loads((out / "sweep.json").read_text())
    assert (record["version"], "osu018" in record["library"]) == (version("stochloc"), True)
    votes = stochloc.infer(evidences, settings={"cycles": 2}, scale=True).arrays["votes"]
    wrong = votes != evidences.prod(axis=2).argmax(axis=1)
    assert record["points"][0]["errors"] == wrong.tolist()
    assert float(short["agreement"]) == pytest.approx(1 - wrong.mean(), abs=1e-5)


def test_a_sweep_says_when_the_counters_starve(cli, evidences, tmp_path):
    np.save(tmp_path / "e.npy", evidences / 50)
    vary = "--vary", "cycles=2", "--jobs", 1
    assert (
        "try --scale" in cli("sweep", "--evidences", tmp_path / "e.npy", *vary, "-o", tmp_path)[2]
    )


def test_another_op_block_changes_the_cost(evidences):
    vary = {"op_block": ["comparator", "weighted"]}
    points = stochloc.sweep(vary, evidences=evidences, settings={"cycles": 512}, scale=True, jobs=1)
    assert points[0].area_um2 != points[1].area_um2
    assert min(point.agreement for point in points) > 0.8


def test_a_sweep_compares_arithmetics_and_flips_change_only_the_error(evidences):
    vary = {"arithmetic": ["stochastic", "log"], "stream_flips": [0, 0.4]}
    bits, flipped, logs, _ = stochloc.sweep(
        vary, evidences=evidences, settings={"cycles": 128}, scale=True, jobs=1
    )
    assert logs.agreement >= bits.agreement > flipped.agreement
    assert logs.energy_per_frame_j < bits.energy_per_frame_j == flipped.energy_per_frame_j


def test_either_line_of_a_tie_agrees_and_no_vote_only_with_no_answer():
    frames = [[[0.1, 0.3], [0.3, 0.1], [0.1, 0.1]]] * 4 + [[[0, 1], [1, 0], [0, 0]]]
    agrees = make_problem(frames).agrees(np.array([0, 1, 2, -1, -1]))
    assert agrees.tolist() == [True, True, False, False, True]


@pytest.mark.parametrize(
    ("command", "arguments", "cause"),
    [
        ("rtl", ["--design", "stream"], "matrix or paper, not 'stream'"),
        ("rtl", ["talk.wav"], "a recording is for sound"),
        ("rtl", ["--blocks", 2], "--blocks is for sound"),
        ("synth", ["--board", "icebreaker"], "--board is for sound"),
        ("synth", ["--room", "room.toml"], "--room is for sound"),
        ("sweep", ["--vary", "cycles=8", "--suite", "live"], "--suite is for sound"),
        ("sweep", ["--vary", "sharpness=1,2"], "sharpness is a setting for sound"),
        ("sweep", ["--vary", "op_block=comparator,other"], "OP block"),
    ],
)
def test_what_does_not_go_with_evidences_is_refused(
    refused, file, tmp_path, command, arguments, cause
):
    assert cause in refused(command, *arguments, "--evidences", file, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_scale_alone_is_refused(refused):
    assert "--scale needs --evidences" in refused("synth", "--scale")
