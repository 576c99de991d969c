import io
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile
from scipy.signal import oaconvolve

import stochloc
from bench.separation.meetings import SPEAKER
from stochloc.golden.scene import impulse_responses
from stochloc.separation.playback import cancelled
from tests.mixing import RATE, clips

SEAT, LENGTH = (3.9, 3.0, 1.2), 8 * RATE
ROOM = replace(SPEAKER, playback=(5,))


def heard(sound, position):
    taps = impulse_responses(SPEAKER, np.array(position), RATE, 0.3)
    image = oaconvolve(sound[:, None], taps, axes=0)[:LENGTH]
    return image / image.std()


@cache
def parts(delay=0.2):
    """A person, and an echo 15 dB louder from a loudspeaker that clips; then what was played."""
    man, woman = (np.resize(clip, LENGTH) / clip.std() for clip in clips()[:2])
    person = heard(man * (np.arange(LENGTH) > 4 * RATE), SEAT) / 2
    person += 0.01 * np.random.default_rng(0).normal(size=person.shape)
    sent = np.pad(6 * np.tanh(woman / 6), (round(delay * RATE), 0))[:LENGTH]
    return 0.01 * person, 0.04 * heard(sent, (2.86, 2.3, 0.7)), 0.03 * woman[:, None]


def cancel(audio, playback=1, live=False):
    chunks = iter(np.array_split(audio, 37))
    return np.concatenate(list(cancelled(chunks, playback, RATE, live=live)))[:, :-1]


@pytest.mark.parametrize(
    ("delay", "live", "depth"), [(0, False, 33), (0.2, False, 33), (0.2, True, 24)]
)
def test_the_echo_goes_and_the_person_stays(delay, live, depth):
    person, echo, played = parts(delay)
    left = cancel(np.hstack([person + echo, played]), live=live) - person
    assert 20 * np.log10(echo.std() / left.std()) > depth


def test_stereo_playback_may_be_two_sounds_or_one():
    person, echo, played = parts()
    other = 0.04 * heard(played[::-1, 0], (2.7, 2.3, 0.7))
    for second, more in ((played, 0), (played[::-1], other)):
        left = cancel(np.hstack([person + echo + more, played, second]), 2) - person
        assert 20 * np.log10(echo.std() / left.std()) > 25


def test_playback_that_nobody_hears_takes_little_and_idle_playback_nothing():
    person, _, played = parts()
    np.testing.assert_array_equal(cancel(np.hstack([person, 0 * played])), person)
    assert np.std(cancel(np.hstack([person, played])) - person) < 0.1 * person.std()


@pytest.mark.parametrize("samples", [37, 3000])
def test_a_scrap_keeps_its_length(samples):
    audio = np.random.default_rng(0).normal(size=(samples, 3))
    assert np.isfinite(cancel(audio)).all(axis=1).sum() == samples


def test_only_the_person_is_located_and_gets_a_voice():
    person, echo, played = parts()
    audio = np.hstack([person + echo, played])
    [found] = stochloc.who_spoke(stochloc.locate(audio, RATE, room=ROOM), room=ROOM)
    [place] = stochloc.separate(audio, RATE, room=ROOM).places
    assert [found.place.azimuth, place.azimuth] == pytest.approx([32, 32], abs=6)


def test_a_known_array_cancels_its_playback_on_a_pipe(cli, monkeypatch, tmp_path):
    person, echo, played = parts()
    samples = np.hstack([0 * played, person + echo, played]).astype("f4")
    options = "-", "--raw", f"FLOAT_LE,{RATE},6", "--array", "respeaker-usb"
    for command in ("locate",), ("separate", "-o", tmp_path):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(samples.tobytes())))
        out = cli(*command, *options)[1]
        assert "talker1" in out
        assert "talker2" not in out
    voice, _ = soundfile.read(tmp_path / "talker1.wav")
    assert voice[: 3 * RATE].std() < 0.01 * voice[4 * RATE :].std()


def test_a_room_file_names_the_playback(tmp_path):
    def load(keys):
        array = "[microphones]\npositions = [[1, 1, 1], [1.1, 1, 1]]\n"
        (tmp_path / "room.toml").write_text(f"[room]\nsize = [4, 4, 3]\n{array}{keys}")
        return stochloc.load_room(tmp_path / "room.toml")

    assert load("playback = [1]").channels == (2, 3)
    with pytest.raises(stochloc.InputError, match="both a microphone and playback"):
        load("playback = [1]\nchannels = [1, 2]")
    with pytest.raises(stochloc.InputError, match="2 channels, but playback is on 3"):
        stochloc.locate(np.zeros((RATE, 2)), RATE, room=load("playback = [3]"))
