import json

import numpy as np
import pytest

import stochloc


@pytest.fixture
def evidences():
    values = np.random.default_rng(0).uniform(0.3, 0.8, (3, 6, 4))
    values[:2, 4] = values[2, 1] = 0.95
    return values


def test_every_back_end_finds_the_likeliest_line(cli, evidences, tmp_path):
    np.save(tmp_path / "e.npy", evidences)
    exact, model, rtl = (
        json.loads(cli("infer", tmp_path / "e.npy", "--on", on, "--json")[1])
        for on in ("exact", "model", "icarus")
    )
    assert (exact["line"], exact["votes"]) == (model["line"], model["votes"]) == (4, [4, 4, 1])
    assert model["fused"] == pytest.approx(exact["fused"], rel=0.05)
    assert rtl.pop("cycles") > 3 * 1024
    assert rtl == model


def test_scaling_feeds_starved_counters(evidences):
    assert stochloc.infer(evidences / 50).line is None
    assert stochloc.infer(evidences / 50, scale=True).line == 4
    assert stochloc.infer(evidences * 50, scale=True).line == 4


@pytest.mark.parametrize("arithmetic", ["stochastic", "log"])
@pytest.mark.parametrize("lanes", [1, 3])
def test_fewer_lanes_take_more_cycles_for_the_same_votes(evidences, lanes, arithmetic):
    settings = {"cycles": 16, "arithmetic": arithmetic}
    evidences[:, 5] = evidences[:, 4]
    whole, folded = (
        stochloc.infer(evidences, on="icarus", settings=settings | {"lanes": each})
        for each in (0, lanes)
    )
    assert folded.cycles > 2 * whole.cycles
    np.testing.assert_equal(folded.arrays, whole.arrays)


@pytest.mark.parametrize("on", ["exact", "icarus"])
def test_only_the_model_flips_bits(evidences, on):
    with pytest.raises(stochloc.InputError, match="level_flips is for --on model"):
        stochloc.infer(evidences, on=on, settings={"level_flips": 0.1})


def test_the_papers_votes_weigh_one(cli, evidences, tmp_path):
    np.save(tmp_path / "e.npy", evidences)
    out = cli("infer", tmp_path / "e.npy", "--design", "paper", "--json")[1]
    assert json.loads(out)["weights"] == [1, 1, 1]


def test_a_setting_that_would_do_nothing_is_refused(evidences):
    with pytest.raises(stochloc.InputError, match="sigma"):
        stochloc.infer(evidences, settings={"sigma": 0.1})


def test_a_dumped_block_runs_again_to_the_same_counts():
    scene = stochloc.scene(seconds=0.625)
    (block,) = stochloc.locate(scene.audio, scene.rate, design="matrix", detail=True)
    settings = {"cycles": 16, "evidence_bits": 6, "sources": 18}
    again = stochloc.infer(block.arrays["evidences"], settings=settings)
    assert np.array_equal(again.arrays["counts"], block.arrays["counts"])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.ones((3, 4)), "shape (frames, lines, columns)"),
        (np.ones((0, 3, 4)), "shape (frames, lines, columns)"),
        (np.full((1, 2, 2), 1.5), "1.5 at frame 0, line 0, column 0"),
        (np.full((1, 2, 2), np.nan), "not a probability"),
        (np.array([[[None]]]), "numpy.save"),
    ],
)
def test_bad_evidences_get_one_line(refused, tmp_path, values, cause):
    np.save(tmp_path / "e.npy", values)
    assert cause in refused("infer", tmp_path / "e.npy")
