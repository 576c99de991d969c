import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import stochloc
from stochloc.files.products import PRODUCTS
from tests.talking import RATE, talking

ROOM = "[room]\nsize = [5, 4, 3]\n[microphones]\n"


def recorded(room, azimuth):
    """A talker at `azimuth`, on the channels that the array's own recordings have."""
    angle = np.radians(azimuth)
    heard = talking(room.centre[:2] + 1.5 * np.array([np.cos(angle), np.sin(angle)]), room=room)
    audio = np.zeros((len(heard), max(room.channels) + 1))
    audio[:, np.subtract(room.channels, 1)] = heard
    return audio


@pytest.mark.parametrize("name", PRODUCTS)
def test_each_array_gives_a_direction_with_no_room(name):
    room = stochloc.load_room(array=name)
    (block,) = stochloc.locate(recorded(room, 70), RATE, room=room, talkers=1)
    (talker,) = block.talkers
    assert (talker.x, talker.mirror, talker.azimuth) == (None, None, pytest.approx(70, abs=8))


def test_a_room_that_stands_in_gives_no_place_on_any_design():
    room = stochloc.load_room(array="ami")
    (block,) = stochloc.locate(recorded(room, 70), RATE, room=room, talkers=1, design="matrix")
    assert [(talker.x, talker.sigma) for talker in block.talkers] == [(None, None)]


def test_a_recording_may_hold_only_the_microphones(cli, tmp_path):
    audio = recorded(stochloc.load_room(array="respeaker-usb"), 200)
    for samples, warns in ((audio, False), (audio[:, 1:5], True)):
        soundfile.write(tmp_path / "a.wav", samples, RATE)
        _, out, err = cli("locate", tmp_path / "a.wav", "--array", "ReSpeaker_USB", "--json")
        assert json.loads(out)["talkers"][0]["azimuth"] == pytest.approx(200, abs=8)
        assert ("taken to be its microphones" in err) == warns


def test_an_array_stands_in_a_room_file(tmp_path):
    path, placing = tmp_path / "room.toml", "origin = [2, 1, 0.8]\nturn = 45\nuse = [1, 3]\n"
    path.write_text(f'{ROOM}{placing}array = "respeaker-usb"')
    room = stochloc.load_room(path)
    np.testing.assert_allclose(room.microphones, [(2, 1.032, 0.8), (2, 0.968, 0.8)])
    assert room.channels == (2, 4)
    path.write_text(ROOM + placing)
    assert stochloc.load_room(path, array="respeaker-usb") == room


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('array = "uma8"', "did you mean 'uma-8'"),
        ('array = "ami"', "needs origin"),
        ('array = "ami"\npositions = "mics.csv"', "its own positions"),
        ('array = "ami"\norigin = [1, 1, 1]\nuse = [9]', "between 1 and 8"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, keys, cause):
    (tmp_path / "room.toml").write_text(ROOM + keys)
    with pytest.raises(stochloc.InputError, match=cause):
        stochloc.load_room(tmp_path / "room.toml")


#: The UMA-16's channels as they lie on its face, row by row from the top (Acoular's issue 63).
UMA_16_FACE = np.array([[8, 7, 10, 9], [6, 5, 12, 11], [4, 3, 14, 13], [2, 1, 16, 15]])


def uma_16_hears(spot, centre, right, up):
    """What the real board records, if one who looks at its face has these axes."""
    rows, columns = np.divmod(np.argsort(UMA_16_FACE, axis=None), 4)
    points = centre + 0.042 * (np.outer(columns - 1.5, right) + np.outer(1.5 - rows, up))
    return talking(spot, room=stochloc.Room(size=(6, 6, 3), microphones=points))


def test_a_uma_16_lies_face_up():
    audio = uma_16_hears((4.3, 3.75), (3, 3, 0.8), right=(1, 0, 0), up=(0, 1, 0))
    (block,) = stochloc.locate(audio, RATE, room=stochloc.load_room(array="uma-16"), talkers=1)
    assert block.talkers[0].azimuth == pytest.approx(30, abs=5)


def test_the_manuals_uma_16_faces_the_room(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/rooms.md").read_text("utf-8")
    [example] = [text for text in manual.split("```") if 'array = "uma-16"' in text]
    (tmp_path / "room.toml").write_text(example.removeprefix("toml"))
    audio = uma_16_hears((4, 1.8), (3, 0.05, 1.2), right=(-1, 0, 0), up=(0, 0, 1))
    (block,) = stochloc.locate(audio, RATE, room=tmp_path / "room.toml", talkers=1)
    assert block.talkers[0].azimuth == pytest.approx(60, abs=5)
