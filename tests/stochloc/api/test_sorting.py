"""Only people get a voice."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile

import stochloc
from bench.separation import intruders
from bench.separation.meetings import SPEAKER, TABLE
from bench.separation.office import diarization_error
from stochloc.api import sorting
from stochloc.api.candidates import _walked, claim
from stochloc.tracking.settling import Place, Sighting
from tests.mixing import RATE, clips, decibels, office


@cache
def typing():
    return intruders.typing(clips()[:2], 1, seconds=16)


def saved(scene, folder):
    """The arguments that name the scene's recording and its room."""
    room = scene.stage.room
    soundfile.write(folder / "a.wav", scene.audio, RATE, "FLOAT")
    positions = np.array(room.microphones).tolist()
    (folder / "room.toml").write_text(
        f"room.size = {list(room.size)}\nmicrophones.positions = {positions}"
    )
    return folder / "a.wav", "--room", folder / "room.toml"


def test_a_keyboard_gets_no_file_and_no_turns_but_is_named(cli, tmp_path):
    status, out, err = cli("separate", *saved(typing(), tmp_path), "-o", tmp_path / "out")
    assert (status, len(out.splitlines()), err.count("no voice")) == (0, 2, 1)
    index = json.loads((tmp_path / "out/talkers.json").read_text())
    assert [each["speech"] > 0.5 for each in index["talkers"] + index["sounds"]] == [1, 1, 0]
    turns = stochloc.separate(typing().audio, RATE, room=TABLE).turns
    assert diarization_error(typing(), turns) < 10


def test_locate_reports_a_keyboard_as_a_source_and_not_as_a_person(cli, tmp_path):
    arguments = *saved(typing(), tmp_path), "--rttm", tmp_path / "a.rttm"
    blocks = map(json.loads, cli("locate", *arguments, "--json")[1].splitlines())
    speech = {talker["id"]: talker["speech"] for block in blocks for talker in block["talkers"]}
    assert sorted(each > 0.5 for each in speech.values()) == [False, True, True]
    assert cli("locate", *arguments)[1].count("Also heard, and no voice") == 1
    assert "talker3" not in (tmp_path / "a.rttm").read_text()
    assert "no voice" not in cli("locate", *arguments, "--talkers", 3)[1]
    assert "talker3" in (tmp_path / "a.rttm").read_text()


@pytest.mark.parametrize("talkers", [2, 3])
def test_a_count_takes_the_voices_first_and_then_overrules(talkers):
    result = stochloc.separate(typing().audio, RATE, room=TABLE, talkers=talkers)
    assert (len(result.voices), len(result.sounds)) == (talkers, 3 - talkers)


def test_a_keyboard_alone_is_nobody_unless_it_is_aimed_at():
    audio = intruders.only_typing((), 0).audio
    assert not stochloc.who_spoke(stochloc.locate(audio, RATE, room=SPEAKER), room=SPEAKER)
    with pytest.raises(stochloc.InputError, match="only sound that is no voice"):
        stochloc.separate(audio, RATE, room=SPEAKER)
    [place] = stochloc.separate(audio, RATE, room=SPEAKER, talkers=1).places
    assert stochloc.separate(audio, RATE, [place], room=SPEAKER).voices.any()


def test_one_who_only_laughs_gets_a_file():
    scene = intruders.laughing(clips(), 0)
    assert len(stochloc.separate(scene.audio, RATE, room=SPEAKER).voices) == 2


def test_one_person_is_given_without_the_television(caplog):
    scene = intruders.television(clips()[:2], 0, seconds=12)
    result = stochloc.separate(scene.audio, RATE, scene.stage.positions, room=SPEAKER)
    assert intruders.below_the_person(scene, result.voices[0]) > 20
    assert not result.voices[0, : 4 * RATE].any()
    assert decibels(result.others, scene.image[1]) > 3
    assert "speech that fits no talker is kept apart: 0." in caplog.text


def test_speech_that_fits_nobody_has_a_file_and_its_times(cli, tmp_path):
    scene, out = office(), tmp_path / "out"
    places = [f"--at={x},{y},{z}" for x, y, z in scene.stage.positions[:2]]
    assert "others.wav" in cli("separate", *saved(scene, tmp_path), "-o", out, *places)[1]
    [other] = json.loads((out / "talkers.json").read_text())["others"]
    np.testing.assert_allclose(other["turns"], scene.turns[2], atol=0.4)
    assert decibels(soundfile.read(out / "others.wav")[0], scene.image[2]) > 3
    assert "talker3" not in (out / "talkers.rttm").read_text()
    again = cli("separate", *saved(scene, tmp_path), "-o", out)[2]
    assert "others.wav is from an earlier run" in again


@pytest.mark.parametrize("false", ["echo", "beside", "empty"])
def test_a_false_source_gets_no_file_and_costs_nothing(false, monkeypatch):
    scene = intruders.by_the_wall(clips()[:1], 0)
    scene, room = replace(scene, audio=scene.audio[: 6 * RATE]), scene.stage.room
    mouth = scene.stage.positions[0]
    where = {
        "echo": room.centre + (mouth - room.centre) * (0.12, -0.12, 0.12),
        "beside": np.add(mouth, (0.5, 0, 0)),
        "empty": (0.2, 0.3, 1.2),
    }
    found = [Place.at(mouth, room, 1), Place.at(where[false], room, 2)]
    alone = stochloc.separate(scene.audio, RATE, [mouth], room=room).voices
    monkeypatch.setattr(sorting, "located", lambda *_: (found, []))
    result = stochloc.separate(scene.audio, RATE, room=room)
    assert (len(result.voices), result.others) == (1, None)
    assert decibels(result.voices, alone) > 20


def test_a_place_that_is_measured_badly_still_gives_its_talker():
    scene = office(2, 14)
    room, true = scene.stage.room, scene.stage.positions
    offsets = (true - room.centre)[:, :2] @ (1, 1j) * np.exp(1j * np.radians(15))
    off = np.column_stack([offsets.real, offsets.imag]) + room.centre[:2]
    assert stochloc.separate(scene.audio, RATE, off, room=room).others is None


def test_a_given_place_goes_with_the_walker_that_it_alone_stands_for():
    room, path = stochloc.PAPER_ROOM, np.array([[0, 2, 3, 1.4], [5, 4, 3, 1.4]])
    found = [Place.at((3, 3), room, 1, path), Place.at((5, 1.5), room, 2)]

    def paths(*spots):
        given = [Place.at(spot, room, 1) for spot in spots]
        return [each.path is path for each in claim(given, found, room)[0]]

    assert paths((3.2, 3), (5, 1.5), (1, 4)) == [True, False, False]
    assert paths((3.2, 3), (2.8, 3)) == [False, False]


@pytest.mark.parametrize(("count", "ids"), [(2, {1, 2}), (3, {1, 2, 4}), (4, {1, 2, 3, 4})])
def test_a_count_joins_the_ids_of_a_walk(count, ids):
    stops = [(1, 5, 1, range(16)), (2, 1, 3, range(5)), (3, 2.4, 3, range(6, 10))]
    seen = [
        Sighting(id=id, start=n * 0.625, end=(n + 1) * 0.625, x=x, y=y, existence=1)
        for id, x, y, blocks in [*stops, (4, 3.8, 3, range(11, 16))]
        for n in blocks
    ]
    assert {each.id for each in _walked(seen, stochloc.PAPER_ROOM, count)} == ids
