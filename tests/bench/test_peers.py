import pytest

from bench.peers.onset_srp import OnsetSrp, Settings
from bench.peers.tuning import installed_peers, tuned
from stochloc.golden.suites import position_errors
from tests.talking import RATE, SPREAD, talking


@pytest.mark.parametrize("kind", installed_peers())
def test_each_tuned_peer_finds_two_talkers_on_cell_centres(kind):
    spots = (1.7, 4.9), (4.9, 2.1)
    found = tuned(kind, "centres").locate(talking(*spots, snr_db=None), 2)
    assert position_errors(spots, found).max() < 0.01


def test_srp_phat_with_onsets_finds_two_talkers_between_cells():
    spots, peer = ((1.73, 4.86), (3.62, 2.04)), OnsetSrp(SPREAD)
    audio = talking(*spots, room=SPREAD, blocks=4, rt60=0.2)
    found = peer.locate(peer.correlations(audio, RATE, Settings()), 2, Settings())
    assert position_errors(spots, found).max() < 0.05
