import pytest

from bench.peers.tuning import installed_peers, tuned
from stochloc.golden.suites import position_errors
from tests.talking import talking


@pytest.mark.parametrize("kind", installed_peers())
def test_each_tuned_peer_finds_two_talkers_on_cell_centres(kind):
    spots = (1.7, 4.9), (4.9, 2.1)
    found = tuned(kind, "centres").locate(talking(*spots, snr_db=None), 2)
    assert position_errors(spots, found).max() < 0.01
