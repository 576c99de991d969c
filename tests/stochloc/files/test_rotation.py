import numpy as np
import pytest

import stochloc
from stochloc.files.audio import array_recording
from tests.talking import RATE, talking


def eight_channels(name, playing):
    """As a Raspberry Pi should give them: the microphones, any empty ones, and two loopbacks."""
    room = stochloc.load_room(array=name)
    heard = talking(np.add(room.centre[:2], (0.8, 1.2)), room=room, blocks=3, rt60=0.2, snr_db=30)
    audio = np.pad(heard, ((0, 0), (0, 8 - heard.shape[1])))
    if playing:
        audio[:, 6:] = talking((1, 1), blocks=3, seed=1)[::-1, :1]
    return room, audio


def read(audio, room):
    return np.concatenate(list(array_recording(audio, RATE, room).chunks))


@pytest.mark.parametrize("playing", [False, True])
@pytest.mark.parametrize("turn", [0, 2, 4, 6])
@pytest.mark.parametrize("name", ["respeaker-6", "respeaker-linear"])
def test_a_rotation_is_undone_and_named(name, turn, playing, caplog):
    room, audio = eight_channels(name, playing)
    last = stochloc.locate(np.roll(audio, turn, axis=1), RATE, room=room, talkers=1)[-1]
    assert (last.faults, last.talkers[0].azimuth) == ((), pytest.approx(56, abs=6))
    assert (f"start at channel {turn + 1}" in caplog.text) == bool(turn)


@pytest.mark.parametrize("playing", [False, True])
@pytest.mark.parametrize("dead", [[0], [5], [0, 1], [4, 5]])
def test_dead_microphones_are_no_rotation(dead, playing, caplog):
    room, audio = eight_channels("respeaker-6", playing)
    audio[:, dead] = 0
    assert not read(audio, room)[:, dead].any()
    assert "rotated" not in caplog.text
