import numpy as np
import pytest
import soundfile

from bench.localization.scenes import Scenes


def test_every_kind_of_scene_plays_its_clips_at_their_own_pitch(tmp_path):
    soundfile.write(tmp_path / "tone.wav", 0.5 * np.sin(2 * np.pi * np.arange(96_000) / 32), 16_000)
    source = Scenes(tmp_path)
    for scene in *source.everyday("pairs", 1), *source.suite("anywhere", 1):
        spectrum = np.abs(np.fft.rfft(scene.audio[:, 0]))
        assert spectrum.argmax() * scene.rate / len(scene.audio) == pytest.approx(500, abs=2)
