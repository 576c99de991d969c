"""In each file of ogg/, FFmpeg 5.1 was given a WAV whose channel n is a tone of 300 n hertz."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from stochloc import InputError, read_audio

FILES = Path(__file__).with_name("ogg")


def tones(path):
    audio, rate = read_audio(path)
    hertz = np.abs(np.fft.rfft(audio, axis=0)).argmax(axis=0) * rate / len(audio)
    return np.rint(hertz / 300).tolist()


@pytest.mark.parametrize("path", sorted(FILES.glob("*mpeg*")) + sorted(FILES.glob("unmapped*")))
def test_the_channels_come_in_the_order_that_ffmpeg_was_given(path):
    assert tones(path) == list(range(1, int(path.stem[-1]) + 1))


@pytest.mark.parametrize("codec", ["VORBIS", "OPUS"])
def test_libsndfile_keeps_the_order(codec, tmp_path):
    audio = np.sin(2 * np.pi * 300 * np.outer(np.arange(3200) / 16_000, range(1, 6)))
    soundfile.write(tmp_path / "a.ogg", audio / 3, 16_000, codec)
    assert tones(tmp_path / "a.ogg") == list(range(1, 6))


def test_a_file_that_cannot_tell_is_refused():
    with pytest.raises(InputError, match="Ogg has its own order for 7 channels"):
        read_audio(FILES / "unclear-7.opus")
