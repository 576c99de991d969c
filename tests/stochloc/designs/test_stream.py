"""The stream designs, end to end, on synthetic voices."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import stochloc
from stochloc.designs import make_design
from stochloc.designs.base import Run
from stochloc.files.example import voices
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.scene import image
from stochloc.golden.suites import SUITES, position_errors
from tests.talking import talking

SPOTS = np.array([[1.73, 4.84, 1.4], [4.66, 1.81, 1.4]])
TIME = np.arange(5000)[:, None] / 8000
HISS = np.random.default_rng(0).standard_normal((5000, 4))
FAN = image(
    PAPER_ROOM, np.array([4.5, 5, 1.4]), signal.lfilter([1], [1, -0.9], HISS.T[:2].ravel()), 8000
)[5000:]


def scene(spots=SPOTS, room=PAPER_ROOM, suite="anywhere"):
    levels = [0] * len(spots)
    return SUITES[suite].scene(voices(8000), 1, room=room, positions=spots, levels_db=levels).audio


def locate(audio, room=PAPER_ROOM, name="stream", **run):
    design = make_design(name, room)
    [result] = design.locate([audio], Run(**run))
    return result, design.candidates[[pick.line for pick in result.picks]]


@pytest.mark.parametrize("name", ["stream", "stream-stochastic"])
@pytest.mark.parametrize("on", ["exact", "model"])
@pytest.mark.parametrize("count", [1, 2])
def test_talkers_are_counted_and_placed(name, on, count):
    _, block = stochloc.locate(talking(*SPOTS[:count], blocks=2), 8000, design=name, on=on)
    found = [(talker.x, talker.y) for talker in block.talkers]
    assert len(found) == count
    assert position_errors(SPOTS[:count], found).max() < 0.25


@pytest.mark.parametrize("rms", [1e-3, 0.3, 5000])
def test_the_level_does_not_matter(rms):
    audio = scene() * [1, 0.5, 1, 1]
    _, found = locate(audio * rms / audio.std(), talkers=2)
    assert position_errors(SPOTS, found).max() < 0.25


def test_a_lively_room_needs_no_rt60():
    result, found = locate(scene(SPOTS[:1], suite="live"), talkers=1)
    assert position_errors(SPOTS[:1], found).max() < 0.6
    assert 0.3 < result.picks[0].score < 0.9


@pytest.mark.parametrize(
    "microphones",
    [
        ((0.1, 0.1, 1.2), (6.2, 0.2, 1.8), (6.3, 6.1, 1.0), (0.1, 6.0, 2.0)),
        tuple((2.1 + 0.3 * n, 0.05, 2.2) for n in range(8)),
        PAPER_ROOM.microphones[:3],
    ],
    ids=["spread", "line", "a pair and one more"],
)
def test_other_arrays_need_no_tuning(microphones):
    room = replace(PAPER_ROOM, microphones=microphones)
    _, found = locate(scene(room=room), room)
    assert len(found) == 2
    assert position_errors(SPOTS, found).max() < 0.45


def test_a_compact_array_gives_the_direction():
    square = tuple((3 + x, 3 + y, 0.8) for x in (-0.023, 0.023) for y in (-0.023, 0.023))
    room = Room(size=PAPER_ROOM.size, microphones=square)
    _, [point] = locate(scene(SPOTS[:1], room), room)
    heard, true = (np.arctan2(y - 3, x - 3) for x, y, _ in (point, SPOTS[0]))
    assert abs(np.degrees(heard - true)) < 4


@pytest.mark.parametrize("talkers", [None, 2])
@pytest.mark.parametrize(
    "sound",
    [
        0 * HISS,
        HISS / 10,
        np.sin(2 * np.pi * 50 * TIME) / 2 + HISS / 1e4,
        0.3 + HISS / 1e5,
        signal.sawtooth(2 * np.pi * 60 * TIME) / 5 + HISS / 1e4,
        FAN / 10,
        FAN / 10 * (TIME < 0.4),
    ],
    ids=["silence", "hiss", "hum", "DC", "buzz", "fan", "fan cut off"],
)
def test_steady_noise_is_no_talker(sound, talkers):
    [block] = stochloc.locate(sound, 8000, talkers=talkers)
    assert (block.talkers, block.faults) == ((), ())


def test_a_fan_beside_a_talker_is_not_counted():
    audio = scene(SPOTS[:1])
    [block] = stochloc.locate(audio + FAN / FAN.std() * audio.std() * 10**-0.5, 8000)
    [talker] = block.talkers
    assert position_errors(SPOTS[:1], [(talker.x, talker.y)]).max() < 0.25


def test_a_dead_microphone_is_flagged():
    assert locate(scene() * [1, 1, 0, 1] + HISS / 1e5)[0].dead == (2,)


def test_more_talkers_can_be_asked_for_than_the_chip_counts():
    assert len(locate(scene(suite="live"), talkers=6)[0].picks) == 6


def test_detail_gives_the_working():
    result, _ = locate(scene(SPOTS[:1]), detail=True)
    fused, votes, weights = (result.arrays[name] for name in ("fused", "votes", "weights"))
    assert (
        fused[result.picks[0].line]
        == weights[votes == result.picks[0].line].sum()
        > fused.sum() / 5
    )
    assert result.arrays["posteriors"].shape == (100, 1024)
    assert np.allclose(result.arrays["posteriors"].sum(axis=1), 1)


@pytest.mark.parametrize("name", ["stream", "stream-stochastic", "matrix", "paper"])
def test_short_blocks_find_the_talker_too(name):
    spot = np.array([[1.7, 4.9, 1.4]])
    design, audio = (
        make_design(name, PAPER_ROOM, {"block_seconds": 0.125}),
        scene(spot, suite="centres"),
    )
    results = design.locate(np.split(audio, 5), Run(talkers=1))
    found = design.candidates[[pick.line for result in results for pick in result.picks]]
    assert design.block_samples == 1000
    assert np.sum(np.linalg.norm(found - spot, axis=1) < 0.3) >= 4


def test_a_guess_takes_nothing_from_a_sure_pick():
    audio = scene(SPOTS[:1], suite="room")
    [alone], (first, guess) = (locate(audio, talkers=count)[0].picks for count in (1, 2))
    assert first == alone
    assert guess.score < first.score / 3


def test_speech_below_the_chips_sixteen_bits_is_turned_up():
    _, found = locate(scene() * 1e-6)
    assert position_errors(SPOTS[:2], found).max() < 0.25


@pytest.mark.parametrize("name", ["stream", "matrix"])
def test_a_short_block_gives_an_echo_no_higher_score(name):
    audio = talking(SPOTS[0], blocks=8, rt60=0.4, snr_db=30)

    def strays(seconds):
        design = make_design(name, PAPER_ROOM, {"block_seconds": seconds})
        results = design.locate(np.split(audio, len(audio) // design.block_samples), Run(talkers=2))
        return [result.picks[1].score for result in results if len(result.picks) > 1]

    assert np.mean(strays(0.125)) <= np.mean(strays(0.625))
