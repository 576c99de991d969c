from dataclasses import replace

import numpy as np
import pytest

import stochloc
from stochloc.diagnosis.channels import ChannelWatch, failures, from_peaks
from stochloc.diagnosis.faults import FaultKind
from stochloc.diagnosis.levels import Loudness
from tests.mixing import RATE, office
from tests.talking import COMPACT, LINE, SPREAD, talking


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ((60, 125, 62, 61), {1: FaultKind.LOUD}),
        ((110, 111, 50, 109), {2: FaultKind.DEAD}),
        ((110, 111, 50, 50), {2: FaultKind.DEAD, 3: FaultKind.DEAD}),
        ((0, 0, 0, 60), dict.fromkeys(range(3), FaultKind.DEAD)),
        ((131, 131, 60, 60), {0: FaultKind.GARBLED, 1: FaultKind.GARBLED}),
        ((100, 75, 60, 80), {}),
        ((100, 60, 70, 80), {1: FaultKind.DEAD}),
    ],
)
def test_who_is_blamed_on_the_board(levels, expected):
    assert from_peaks(levels, stochloc.PAPER_ROOM) == expected


def spoilt(sound, how):
    """`sound` from its third second on."""
    rng, start = np.random.default_rng(0), 2 * RATE
    rest, noise = sound[start:], rng.normal(size=len(sound) - start)
    ways = {
        "noise alone": 0.1 * noise,
        "faint noise alone": 0.003 * noise,
        "hiss": rest + 0.04 * noise,
        "crackle": rest + 0.5 * noise * (rng.random(len(rest)) < 5 / RATE),
        "cuts": rest * (np.arange(len(rest)) % 3000 > 200),
    }
    return np.r_[sound[:start], ways[how]]


@pytest.mark.parametrize(
    ("how", "said"),
    [
        ("noise alone", "is dead"),
        ("faint noise alone", "is dead"),
        ("hiss", "hisses"),
        ("crackle", "crackles"),
        ("cuts", "is dead"),
    ],
)
@pytest.mark.parametrize("mic", [0, 2])
def test_a_bad_channel_costs_only_its_own_microphone(how, said, mic, caplog):
    scene = office(2, 14)
    room, spots, audio = scene.stage.room, scene.stage.positions, scene.audio[: 9 * RATE].copy()
    fewer = replace(room, microphones=np.delete(room.microphones, mic, axis=0))
    without = stochloc.separate(np.delete(audio, mic, axis=1), RATE, spots, room=fewer).voices
    audio[:, mic] = spoilt(audio[:, mic], how)
    voices = stochloc.separate(audio, RATE, spots, room=room).voices
    np.testing.assert_allclose(voices, without, atol=1e-4)
    assert f"channel {mic + 1} {said}; the other microphones are used" in caplog.text
    if how not in ("cuts", "hiss"):  # locating looks at few blocks in full, and minds those little
        blocks = stochloc.locate(audio, RATE, room=room)
        assert f"channel {mic + 1} {said}" in {fault for each in blocks for fault in each.faults}


@pytest.mark.parametrize("room", [stochloc.PAPER_ROOM, SPREAD, LINE, COMPACT])
@pytest.mark.parametrize("rt60", [0, 0.3])
def test_gains_a_near_talker_and_clicks_in_the_room_are_no_failures(room, rt60):
    beside = np.add(room.microphones[0][:2], 0.25)
    audio = talking(beside, (4.6, 2.1), room=room, blocks=4, rt60=rt60)
    for mic, metres in enumerate(room.distances(room.place((1, 5)))):
        audio[7000 + round(metres / 343 * 8000), mic] += 1 / metres
    audio[:, 1] *= 4
    assert failures(audio.T, 8000, room) == []


@pytest.mark.parametrize("cut", [[0], [0, 1]])
@pytest.mark.parametrize("gone", [slice(2000, 5000), slice(0, 2000), slice(1500, 3500)])
@pytest.mark.parametrize("dither", [0, 1e-5])
def test_channels_that_cut_out_in_a_pause_accuse_no_others(cut, gone, dither):
    rng = np.random.default_rng(0)
    pause = 0.003 * rng.normal(size=(5000, 4))
    pause[gone, cut] = dither * rng.normal(size=pause[gone, cut].shape)
    watch = ChannelWatch(stochloc.PAPER_ROOM, 8000)
    troubles = watch.inspect(pause, Loudness(pause, 8000))
    assert {*troubles, *watch.doubted} <= set(cut)
