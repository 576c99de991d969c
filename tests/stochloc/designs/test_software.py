"""`software`, end to end, on synthetic voices at 16 kHz."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import stochloc
from bench.localization.everyday import mismeasured, ring
from stochloc import PAPER_ROOM, InputError, Room, locate, who_spoke
from stochloc.api.locate import locate_blocks
from stochloc.designs import make_design
from stochloc.designs.base import Run
from stochloc.files.audio import Recording
from stochloc.files.example import voices
from stochloc.golden.scene import add_noise, image
from stochloc.golden.suites import position_errors
from tests.talking import SPREAD

RATE, BLOCK = 16_000, 10_000
FOUR = replace(SPREAD, microphones=SPREAD.microphones[:4])
PUCK = Room(size=(6, 5, 2.8), microphones=ring(4, 0.032, (2.8, 2.3, 0.8)))
TABLE = replace(PUCK, microphones=ring(8, 0.1, (2.8, 2.3, 0.76)))
MOUTHS = np.array([(1.23, 1.71, 1.16), (3.62, 4.87, 1.73)])


def meeting(room, mouths, turns, blocks=4, rt60=0.3):
    """In each of `turns`, those mouths speak for so many blocks."""
    clips, rng = [each / each.std() for each in voices(RATE)], np.random.default_rng(0)
    audio = 0
    for n, mouth in enumerate(mouths):
        gate = np.repeat([n in turn for turn in turns], blocks * BLOCK)
        voice = np.resize(clips[n % 2], len(gate)) * gate
        audio = audio + image(room, np.array(mouth), voice, RATE, rt60)
    return add_noise(audio / np.abs(audio).max() / 2, 30, rng)


def seats(degrees, distance=1.3):
    angles = np.radians(degrees)
    return [(2.8 + distance * math.cos(a), 2.3 + distance * math.sin(a), 1.2) for a in angles]


def azimuths(audio, room):
    return [each.place.azimuth for each in who_spoke(locate(audio, RATE, room=room), room=room)]


@pytest.mark.parametrize(("walls_off", "within"), [(0, 0.1), (0.05, 0.15)])
def test_two_are_counted_and_placed_with_their_heights(walls_off, within):
    room = mismeasured(FOUR, walls_off, np.random.default_rng(0))
    blocks = locate(meeting(FOUR, MOUTHS, [(0,), (1,), (0, 1)], 8, 0.4), RATE, room=room)
    found = sorted(tuple(each.place.point(room)) for each in who_spoke(blocks, room=room))
    errors = found - (MOUTHS + room.centre - FOUR.centre)
    assert np.abs(errors[:, :2]).max() < within
    assert walls_off or np.abs(errors[:, 2]).max() < 0.2  # heights rest on the echoes


def test_a_pipe_is_answered_block_by_block():
    read, pieces = [], np.split(meeting(FOUR, MOUTHS[:1], [(0,)]), 4)
    chunks = (read.append(piece) or piece for piece in pieces)
    blocks = locate_blocks(Recording("pipe", RATE, chunks), make_design("software", FOUR), Run())
    told = [(len(read), block.talkers) for block in blocks]
    assert [count for count, _ in told] == [1, 2, 3, 4]
    assert position_errors(MOUTHS[:1], [(t.x, t.y) for t in told[-1][1]]).max() < 0.1


@pytest.mark.parametrize("degrees", [[40, 57], [140, 155], [195, 210]])
def test_neighbours_who_take_turns_at_a_small_array_are_two(degrees):
    audio = meeting(PUCK, seats(degrees, 2), [(0,), (1,)] * 2)
    assert azimuths(audio, PUCK) == pytest.approx(degrees, abs=4)


def test_two_who_speak_at_once_are_told_apart_in_one_block():
    audio = meeting(PAPER_ROOM, MOUTHS, [(0, 1)], 2, 0)[BLOCK:]
    [block] = locate(audio, RATE, talkers=2)
    assert position_errors(MOUTHS, [(t.x, t.y) for t in block.talkers]).max() < 0.15


def test_one_who_walks_and_speaks_over_another_is_one_person():
    steps = np.linspace((5, 1.2, 1.4), (1.5, 4, 1.4), 41)
    voice, stride = np.resize(voices(RATE)[1], 10 * BLOCK), BLOCK // 4
    audio = meeting(PAPER_ROOM, [(4.6, 4.9, 1.4)], [(0,)], 10, 0)
    for n, spot in enumerate(steps):
        fade = np.maximum(1 - np.abs(np.arange(len(voice)) / stride - n), 0)
        audio += image(PAPER_ROOM, spot, voice * fade, RATE) * 0.2 / voice.std()
    people = who_spoke(locate(audio, RATE))
    [walker] = [each.place for each in people if each.place.path is not None]
    followed = walker.points(PAPER_ROOM, np.arange(41) * stride / RATE)
    assert len(people) == 2
    assert np.median(np.linalg.norm((followed - steps)[:, :2], axis=1)) < 0.25


@pytest.mark.parametrize("seconds", [0.125, 1.25])
def test_blocks_may_have_another_length(seconds):
    audio = meeting(PUCK, seats([30, 140]), [(0,), (1,)])
    blocks = locate(audio, RATE, room=PUCK, design="software", settings={"block_seconds": seconds})
    first, second = who_spoke(blocks, room=PUCK)
    assert len(blocks) == 5 / seconds
    assert (first.place.azimuth, second.place.azimuth) == pytest.approx((30, 140), abs=4)
    assert (first.turns[-1].end, second.turns[0].start) == pytest.approx((2.5, 2.5), abs=0.5)


def test_ten_at_a_table_are_ten():
    degrees = np.arange(10) * 36 + 5
    audio = meeting(TABLE, seats(degrees), [(n,) for n in range(10)], rt60=0.2)
    assert azimuths(audio, TABLE) == pytest.approx(degrees, abs=4)


def test_a_loud_fan_is_nobody_and_hides_nobody():
    *mouths, spot = seats([20, 130, 260])
    audio, rng = meeting(PUCK, mouths, [(0,), (1,)], 6), np.random.default_rng(1)
    rumble = signal.lfilter([1], [1, -0.8], rng.standard_normal(len(audio)))
    fan = image(PUCK, np.array(spot), rumble, RATE, 0.3)
    audio += fan / fan.std() * audio.std() * 10 ** (-5 / 20)
    assert azimuths(audio, PUCK) == pytest.approx([20, 130], abs=6)


@pytest.mark.parametrize("rate", [60e-6, -40e-6])
def test_a_second_card_whose_clock_drifts_is_followed(rate):
    audio = meeting(FOUR, MOUTHS, [(0,), (1,)] * 4, 6)
    fine, times = signal.resample_poly(audio[:, 2:], 8, 1), 8 * np.arange(len(audio)) / (1 + rate)
    audio[:, 2:] = np.transpose([np.interp(times, np.arange(len(fine)), each) for each in fine.T])
    blocks = locate(audio, RATE, room=FOUR)
    assert len(who_spoke(blocks, room=FOUR)) == 2
    assert not any(block.faults for block in blocks)
    late = [(t.x, t.y) for block in blocks[-5:] for t in block.talkers]
    assert max(math.dist(place, MOUTHS[1, :2]) for place in late) < 0.1


@pytest.mark.parametrize(
    ("options", "design"),
    [((), "software"), (("--on", "model"), "stream"), (("--set", "max_talkers=3"), "stream")],
)
def test_it_is_the_default_unless_something_of_a_chips_is_asked_for(cli, options, design):
    assert json.loads(cli("locate", "--json", *options)[1])["design"] == design


@pytest.mark.parametrize(
    ("options", "design"),
    [({}, "software"), ({"on": "model"}, "stream"), ({"detail": 1}, "stream")],
)
def test_and_so_in_python(options, design):
    audio = meeting(PAPER_ROOM, MOUTHS[:1], [(0,)], 1, 0)
    assert locate(audio, RATE, **options) == locate(audio, RATE, design=design)


def test_it_has_no_hardware(refused, tmp_path):
    assert "no RTL" in refused("locate", "--design", "software", "--on", "icarus")
    assert "block_seconds" in refused("locate", "--design", "software", "--set", "max_talkers=1")
    with pytest.raises(InputError):
        stochloc.write_rtl(tmp_path / "ip", design="software")


def test_its_working_peaks_at_the_talker():
    audio = meeting(PAPER_ROOM, MOUTHS[:1], [(0,)], 2, 0)
    arrays = locate(audio, RATE, design="software", detail=True)[-1].arrays
    assert math.dist(PAPER_ROOM.cells[arrays["fused"].argmax(), :2], MOUTHS[0, :2]) < 0.3
    assert np.allclose(arrays["posteriors"].sum(axis=1), 1)
