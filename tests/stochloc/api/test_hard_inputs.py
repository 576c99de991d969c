"""Recordings on which `locate` could easily be sure of a wrong answer."""

import math

import numpy as np
import pytest
import soundfile

from bench.localization import everyday
from stochloc import PAPER_ROOM, locate
from stochloc.golden.room import Room
from stochloc.golden.scene import image
from stochloc.tracking.array import Array
from tests.talking import BLOCK, COMPACT, RATE, SPREAD, talking


def ring(count, radius, height):
    return Room(size=(6, 5, 2.8), microphones=everyday.ring(count, radius, (2.8, 2.3, height)))


def talkers_in(audio, room=PAPER_ROOM):
    blocks = locate(audio, RATE, room=room)
    assert sum(bool(block.talkers) for block in blocks) > len(blocks) / 2
    return [talker for block in blocks for talker in block.talkers]


def turn(talker, room, spot):
    return Array.turns(talker.azimuth, room.azimuths(spot))


@pytest.mark.parametrize("spot", [(2.86, 0.4), (3.04, 0.27), (3.39, 0.4), (0.4, 3.55)])
def test_a_talker_beside_a_pair_is_never_surely_placed_far_out(spot):
    for talker in talkers_in(talking(spot, blocks=8, rt60=0.4)):
        assert math.dist((talker.x, talker.y), spot) < max(1, 3 * talker.sigma)


def test_a_pair_with_more_gain_moves_nobody():
    audio = talking((4.5, 3.9), blocks=4, rt60=0.2) / 4
    even, uneven = (talkers_in(audio * gains)[-1] for gains in (1, [4, 4, 1, 1]))
    assert math.dist((even.x, even.y), (uneven.x, uneven.y)) < 0.3


@pytest.mark.parametrize(
    ("room", "spot"), [(COMPACT, (4.6, 4.2)), (ring(8, 0.1, 2.7), (2.5, 2.1))], ids=["by", "under"]
)
def test_echoes_on_a_small_array_get_no_id(room, spot):
    assert {t.id for t in talkers_in(talking(spot, room=room, blocks=8, rt60=0.4), room)} == {1}


def test_a_fan_that_starts_with_the_recording_gets_no_id():
    spot, hiss = (4.6, 4.2), np.random.default_rng(0).standard_normal(4 * BLOCK)
    speech = talking(spot, room=COMPACT, blocks=4, rt60=0.2, snr_db=30)
    fan = image(COMPACT, np.array([2.2, 3.3, 0.5]), hiss, RATE, 0.2)
    for talker in talkers_in(speech + fan * speech.std() / fan.std() / 10, COMPACT):
        assert turn(talker, COMPACT, spot) < 15


def test_speech_that_clipping_has_flattened_is_one_doubtful_talker():
    room, spot = ring(8, 0.1, 0.8), (4.0, 2.9)
    audio = talking(spot, room=room, blocks=6, rt60=0.4)
    talkers = talkers_in(np.clip(6 * audio / audio.std(), -1, 1), room)
    assert np.median([turn(talker, room, spot) for talker in talkers]) < 5
    assert len(talkers) <= 6


@pytest.mark.parametrize("degrees", [353, 0, 30, 100])
def test_an_array_that_is_wider_than_stated_is_named_and_makes_no_ghosts(degrees):
    spot = 2.8 + 1.3 * math.cos(math.radians(degrees)), 2.3 + 1.3 * math.sin(math.radians(degrees))
    audio = talking(spot, room=ring(3, 0.121, 1.4), blocks=6, rt60=0.13)
    blocks = locate(audio, RATE, room=ring(3, 0.104, 1.4))
    assert "spacing" in blocks[-1].faults[0]
    assert max(len(block.talkers) for block in blocks) == 1


@pytest.mark.parametrize(("name", "lossy"), [("a.ogg", True), ("a.flac", False)])
@pytest.mark.parametrize("spot", [(4.5, 2.0), (3.0, 2.0)], ids=["aside", "ahead"])
def test_stereo_that_vorbis_has_coupled_is_never_surely_wrong(name, lossy, spot, tmp_path):
    room = Room(size=(6, 5, 2.8), microphones=((2.95, 0.5, 1.4), (3.05, 0.5, 1.4)))
    audio = talking(spot, room=room, blocks=4, rt60=0.3, snr_db=30)
    soundfile.write(tmp_path / name, audio, RATE)
    blocks = locate(*soundfile.read(tmp_path / name), room=room)
    if spot[0] != 3 or not lossy:  # from straight ahead there is no delay to lose
        assert any("lossy" in fault for fault in blocks[-1].faults) == lossy
    for talker in (talker for block in blocks for talker in block.talkers):
        assert turn(talker, room, spot) < max(15, 3 * talker.azimuth_sigma)


def test_two_who_speak_at_once_among_spread_microphones_are_found_in_one_block():
    spots = np.array([(1.1, 1.3), (3.5, 4.7)])
    for seed in range(6):
        [block] = locate(talking(*spots, room=SPREAD, seed=seed), RATE, room=SPREAD, talkers=2)
        found = sorted((talker.x, talker.y) for talker in block.talkers)
        assert np.abs(found - spots).max() < 0.3
