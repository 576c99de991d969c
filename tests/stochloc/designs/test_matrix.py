"""`matrix`, bit-true and end to end, on synthetic voices."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from stochloc import PAPER_ROOM, locate
from stochloc.designs import make_design
from stochloc.golden.scene import image
from stochloc.golden.suites import position_errors
from tests.talking import COMPACT, RATE, talking

A, B = (1.73, 4.86), (4.62, 2.04)


def places(block):
    return [(talker.x, talker.y) for talker in block.talkers]


def test_one_talker_is_counted_and_placed_in_a_lively_room():
    blocks = locate(talking(A, blocks=5, rt60=0.4, snr_db=30), RATE, design="matrix")
    assert [len(block.talkers) for block in blocks] == [1] * 5
    assert max(math.dist(*places(block), A) for block in blocks) < 0.5


def test_two_are_counted_and_placed_with_echo():
    block = locate(talking(A, B, blocks=4, rt60=0.2), RATE, design="matrix")[-1]
    assert len(block.talkers) == 2
    assert position_errors([A, B], places(block)).max() < 0.35


def test_a_compact_array_gives_one_direction_for_one_talker():
    audio = talking((1, 5), room=COMPACT, blocks=4, rt60=0.3)
    talkers = [
        t for block in locate(audio, RATE, room=COMPACT, design="matrix") for t in block.talkers
    ]
    assert {(talker.id, talker.x) for talker in talkers} == {(1, None)}
    assert talkers[-1].azimuth == pytest.approx(135, abs=10)


@pytest.mark.parametrize("design", ["matrix", "stream"])
def test_a_fan_gets_no_id_while_someone_speaks(design):
    audio = talking(A, blocks=6)
    rumble = signal.lfilter([1], [1, -0.7], np.random.default_rng(0).standard_normal(len(audio)))
    fan = image(PAPER_ROOM, PAPER_ROOM.place(B), rumble, RATE)
    blocks = locate(audio + fan / fan.std() * audio.std() / 8, RATE, design=design)
    assert sum(map(len, map(places, blocks))) >= 5
    assert max(math.dist(place, A) for block in blocks for place in places(block)) < 0.5


@pytest.mark.parametrize(("name", "seconds"), [("matrix", 0.25), ("paper", 0.24)])
def test_power_and_the_data_sheets_clock_follow_the_blocks_length(name, seconds, tmp_path):
    settings = {"block_seconds": 0.24, "frame_samples": 2, "cycles": 8}
    design = make_design(name, replace(PAPER_ROOM, cell=1.6), settings)
    blocks = [np.random.default_rng(0).normal(0, 0.1, (design.block_samples, 4))]
    assert design.hardware(blocks).seconds == seconds
    design.write_rtl(tmp_path, blocks)
    assert f"A block is {seconds} s of sound" in (tmp_path / "datasheet.md").read_text()
