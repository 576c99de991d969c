import numpy as np
import pytest
import soxr
from scipy import signal

from bench.separation.intruders import keystrokes, laughter
from stochloc.diagnosis import speech
from stochloc.separation.spectra import Stft, blur, power
from tests.mixing import RATE, clips

NOISE = np.random.default_rng(0).normal(size=4 * RATE)
VOICE = np.resize(clips()[0], 4 * RATE) / clips()[0].std()
KEYS = keystrokes(60, np.random.default_rng(0))


def whispered(voice):
    """Noise with the voice's formants, and none of its pitch."""
    stft = Stft(0.008, RATE)
    envelope = blur(blur(power(stft(np.diff(voice, prepend=0)[None])), 2, 1 / 3), 0, 0.25)
    return stft.inverse(stft(NOISE[None]) * np.sqrt(envelope), len(voice))[0]


def judged(sound, rate=RATE):
    meter = speech.SpeechMeter()
    for start in range(0, len(sound), rate):
        meter.hear(sound[start : start + rate], rate)
    return meter.speech


def tune():
    """Plucked notes, three a second."""
    time, sound = np.arange(RATE) / RATE, np.zeros(5 * RATE)
    for n, step in enumerate(np.random.default_rng(0).integers(18, size=12)):
        phases = 2 * np.pi * 220 * 2 ** (step / 12) * time
        note = sum(np.sin(k * phases + k) / k for k in range(1, 8)) * np.exp(-4 * time)
        sound[n * RATE // 3 :][:RATE] += note
    return sound[: 4 * RATE]


VOICES = {
    "faint": 1e-20 * VOICE,
    "whisper": whispered(VOICE),
    "child": soxr.resample(VOICE, 1.5, 1),
    "laughter": laughter(4, np.random.default_rng(0)),
    "one who mostly types": np.r_[KEYS, VOICE, KEYS],
}
SOUNDS = {"keys": KEYS, "hiss": NOISE, "alarm": np.sin(np.arange(4 * RATE) * 0.4)}


@pytest.fixture(params=["with the detector", "without"])
def either_way(request, monkeypatch):
    if request.param == "without":
        monkeypatch.setattr(speech, "_detector", lambda: None)


@pytest.mark.parametrize("name", VOICES)
def test_voices(name, either_way):
    assert judged(VOICES[name]) > 0.7


@pytest.mark.parametrize("name", SOUNDS)
def test_sounds_that_are_no_voice(name, either_way):
    assert judged(SOUNDS[name]) < 0.1


@pytest.mark.parametrize("rate", [8000, 44_100])
def test_any_rate(rate):
    assert judged(soxr.resample(VOICE, RATE, rate), rate) > 0.9


def test_a_tune_is_no_voice_but_speech_beside_a_whine_is():
    assert judged(tune()) < 0.1
    assert judged(VOICE + 0.5 * np.sin(np.arange(len(VOICE)) * 1.3)) > 0.7


def test_a_voice_under_rumble():
    rumble = signal.sosfilt(signal.butter(4, 50, fs=RATE, output="sos"), NOISE)
    assert judged(VOICE + 30 * rumble / rumble.std()) > 0.9


def test_one_who_types_while_speaking_is_a_voice():
    assert judged(VOICE + 0.5 * np.resize(KEYS[: 2 * RATE], len(VOICE)) / KEYS.std()) > 0.7


def test_a_keyboard_is_no_voice_for_what_leaks_from_a_louder_one():
    meter, keys = speech.SpeechMeter(), np.resize(KEYS[: 2 * RATE], len(VOICE)) / KEYS.std()
    for sound in np.split(keys + 0.5 * VOICE, 4):
        meter.hear(sound, RATE, weight=0.5)
    assert meter.speech < 0.1


def test_with_no_detector_it_says_so(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("STOCHLOC_CACHE", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setattr(speech, "_detector", speech._detector.__wrapped__)
    assert judged(KEYS[:RATE]) < 0.5
    assert "voices are told by their rhythm" in caplog.text
