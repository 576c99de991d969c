"""Trains the network that tells `software` which bins hold direct sound."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyroomacoustics as pra
import soxr
from scipy import signal

from bench.common import TUNING_SEED, speech_clips
from bench.localization.scenes import Scenes
from stochloc.golden.arrays import Floats
from stochloc.golden.software.direct import CONTEXT, HISTORY, DirectSound, spectra
from stochloc.golden.software.parameters import SAMPLE_RATE

from .training import train

_SCENES, _BINS_A_SCENE, _SAMPLES = 400, 4000, 2 * SAMPLE_RATE
_UNITS, _STEPS = 16, 30_000


def fit(source: Scenes) -> str:
    clips = speech_clips(source.speech, SAMPLE_RATE, tuning=True)
    examples = [_examples(clips, TUNING_SEED + number) for number in range(_SCENES)]
    features, targets = map(np.concatenate, zip(*examples, strict=True))
    train(features, targets, _UNITS, _STEPS).save("gain")
    return "wrote golden/software/gain.json"


def _examples(clips: Sequence[Floats], seed: int) -> tuple[Floats, Floats]:
    """Some bins' features, and the cosine of their phase's error from the loudest direct path."""
    rng = np.random.default_rng(seed)
    heard, *directs = _scene(clips, rng)
    phases, features = DirectSound().analyse(heard)
    padded = (np.concatenate([each[HISTORY:0:-1], each]) for each in directs)
    clean = np.array([spectra(each)[:, CONTEXT:-CONTEXT] for each in padded])
    sizes = np.linalg.norm(clean, axis=1) + 1e-12
    cosines = np.sum(clean * phases, axis=1) / sizes
    targets = np.take_along_axis(cosines, sizes.argmax(axis=0)[None], axis=0).ravel()
    chosen = rng.choice(len(targets), _BINS_A_SCENE, replace=False)
    return features.T[chosen], targets[chosen]


def _scene(clips: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """What one microphone hears, and then each talker's direct path: (1 + talkers, samples)."""
    size, talkers = rng.uniform((4, 4, 2.5), (8, 8, 3.4)), rng.integers(1, 4)
    absorption, order = pra.inverse_sabine(rng.uniform(0.2, 0.8), size)
    microphone = rng.uniform(0.05, size - 0.05)
    mouths = rng.uniform((0.3, 0.3, 1.1), (size[0] - 0.3, size[1] - 0.3, 1.8), (talkers, 3))
    voices = [clips[n] / clips[n].std() for n in rng.integers(len(clips), size=talkers)]
    voices = [np.resize(np.roll(v, rng.integers(len(v))), _SAMPLES + 8000) for v in voices]

    def images(order: int) -> Floats:
        walls = pra.Material(absorption)
        box = pra.ShoeBox(size, fs=SAMPLE_RATE, materials=walls, max_order=order)
        for mouth in mouths:
            box.add_source(mouth)
        box.add_microphone(microphone)
        box.compute_rir()
        pairs = zip(voices, box.rir[0], strict=True)
        return np.array([signal.oaconvolve(v, taps)[: len(v)][-_SAMPLES:] for v, taps in pairs])

    heard = images(min(order, 30)).sum(axis=0)
    rumble = signal.butter(2, rng.uniform(500, 4000), fs=SAMPLE_RATE, output="sos")
    hiss, fan = rng.standard_normal(_SAMPLES), signal.sosfilt(rumble, rng.standard_normal(_SAMPLES))
    hiss_gain, fan_gain = heard.std() * 10 ** (rng.uniform((-50, -40), (-15, 0)) / 20)
    sounds = np.vstack([heard + hiss_gain * hiss + fan_gain * fan / fan.std(), images(0)])
    if rng.random() < 0.25:  # recorded at 8 kHz, so nothing above 4 kHz is of use
        sounds = soxr.resample(soxr.resample(sounds.T, 2, 1), 1, 2).T
    return np.asarray(sounds)
