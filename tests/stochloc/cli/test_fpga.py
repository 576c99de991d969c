import json

import numpy as np
import pytest

import stochloc


def test_a_folded_matrix_is_routed_and_timed_against_real_time(cli, tmp_path):
    np.save(tmp_path / "e.npy", np.ones((10, 40, 3)))
    options = "synth", "--evidences", tmp_path / "e.npy", "--set", "lanes=2", "--fpga", "ECP5-25"
    status, out, err = cli(*options, "--json")
    assert status == 0, err
    fit = json.loads(out)
    assert 2 * 3 * 8 + 3 * 31 < fit["used"]["flip-flops"] < 40 * 3 * 8
    assert fit["available"]["flip-flops"] == 24_288
    assert fit["clock_hz"] == pytest.approx(10 * 20 * 1028 / 0.625, rel=0.01)
    assert fit["real_time"] and fit["fmax_hz"] > 10e6
    assert "which it meets" in cli(*options)[1]


def test_the_whole_parallel_paper_is_refused_at_once_with_the_remedy():
    with pytest.raises(stochloc.InputError, match=r"737,280 flip-flops.*fewer lanes, now 1,024"):
        stochloc.fit_fpga(design="paper")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--design", "stream"], "takes --board"),
        (["--design", "matrix", "--flat"], "takes only"),
        (["--design", "matrix", "--fpga", "ecp5-26"], "did you mean"),
    ],
)
def test_what_cannot_be_routed_is_refused(refused, arguments, cause):
    assert cause in refused("synth", "--fpga", "ecp5-25", *arguments)
