"""The C driver's talkers, on the model's picks. tests/hdl/bus has it on the registers."""

import numpy as np
import pytest
from scipy import signal

from bench.hardware.firmware import Firmware
from stochloc import PAPER_ROOM
from stochloc.designs import make_design
from stochloc.golden.scene import image
from stochloc.golden.stream.chip import Chip
from tests.talking import BLOCK, COMPACT, RATE, talking

A, B, FAN = (1.73, 4.86), (4.62, 2.04), (5.2, 5.3)


def in_turn_beside_a_fan(room, seed=0, blocks=8):
    voices = [
        talking(spot, room=room, blocks=blocks, rt60=0.3, seed=seed + n)
        for n, spot in enumerate((A, B))
    ]
    audio = np.concatenate([each / each.std() for each in voices])
    rumble = signal.lfilter([1], [1, -0.7], np.random.default_rng(seed).standard_normal(len(audio)))
    fan = image(room, room.place(FAN), rumble, RATE)
    return np.split((audio + fan / fan.std() / 6) / 50, len(audio) // BLOCK)


@pytest.mark.parametrize("room", [PAPER_ROOM, COMPACT], ids=["places", "bearings"])
def test_two_in_turn_are_counted_and_placed_and_the_fan_is_not(room, tmp_path):
    design = make_design("stream", room)
    chip, talkers = Chip(design.machine, design.table), Firmware(design, tmp_path).talkers
    picks = [chip.run(block).found for block in design.samples(in_turn_beside_a_fan(room))]
    told = [talkers(found) for found in picks]
    assert np.mean([len(found) > 1 for found in picks]) > 0.5  # so the rule has work to do
    assert np.mean([len(each) == 1 for each in told]) >= 0.9
    for spot, blocks in ((A, told[:8]), (B, told[8:])):
        x, y, _, azimuth, _ = np.median(np.concatenate(blocks), axis=0)
        assert azimuth / 100 == pytest.approx(room.azimuths(spot), abs=10)
        assert room is COMPACT or np.hypot(x / 1000 - spot[0], y / 1000 - spot[1]) < 0.5


def test_talkers_come_strongest_first_and_not_from_a_dead_microphone_or_another_table(tmp_path):
    design = make_design("stream", PAPER_ROOM)
    talkers, half = Firmware(design, tmp_path).talkers, round(design.machine.half_score)
    a, b, beside_b = np.argsort(design.table.places)[[100, 900, 901]]
    picks = [(a, 3 * half, 0), (b, 4 * half, 0), (beside_b, 2 * half, 0), (2000, 3 * half, 0)]
    assert talkers(picks)[:, :2].tolist() == [[5700, 900], [700, 900]]
    assert not len(talkers(picks, dead=1))
    assert not len(talkers([(500, 0, 0)]))
