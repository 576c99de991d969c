import pytest

from tests.delivered import unknown_after_reset

SMALL = ("--room", "examples/small-room.toml", "--blocks", 1)
CORES = {
    "stream": (("--wrapper", "axi-lite"), ("stochloc_stream", "stochloc_stream_axil")),
    "bit streams": (("--design", "stream-stochastic"), ("stochloc_stream",)),
    "i2s": (("--wrapper", "i2s"), ("stochloc_board",)),
    "pdm": (("--wrapper", "pdm"), ("stochloc_board",)),
    "matrix": (("--design", "matrix"), ("stochloc_matrix",)),
}


@pytest.mark.parametrize("name", CORES)
def test_every_output_is_known_after_any_reset(name, cli, tmp_path):
    options, tops = CORES[name]
    assert cli("rtl", *SMALL, *options, "-o", tmp_path / "ip")[0] == 0
    for top in tops:
        for standard in ("-g2005", "-g2012"):
            for cycles in (1, 5):
                assert not unknown_after_reset(tmp_path / "ip", top, standard, cycles)
