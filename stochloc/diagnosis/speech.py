"""Says whether one source's sound is a voice.

Silero's voice activity detector finds speech, whispers included, and takes little else for it. It
passes over much laughter, which `prosody` finds. That also stands in where the detector's weights
cannot be had. The detector wavers on tunes, so a tonal sound is a voice only if it is sure.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from stochloc.eda.errors import ToolError
from stochloc.eda.progress import log
from stochloc.files.models import VOICE
from stochloc.golden.arrays import Floats

from .prosody import RATE, has_syllables, is_clicking, is_laughter
from .sounds import is_tonal

#: The detector takes frames of this many samples, each after a few of the last one's.
_FRAME, _CONTEXT = 512, 64

# The rest are set by hand, on keyboards and talkers as `locate` and `separate` part them.
#: The RMS level that the detector is given, which is that of speech near a microphone.
_LEVEL = 0.05
#: No voice is below this many hertz, or none that the detector needs.
_LOWEST_HZ = 100
#: Hiss at this share of that level fills the holes that masks and low rates leave in the spectrum.
#: The detector takes a voice with such holes for a noise.
_HISS = 0.05
#: A source is as likely a voice as not if this share of its sound is speech. So is one with this
#: many seconds of clear speech close together, however much it types besides.
_EVEN_SHARE, _EVEN_SECONDS = 0.15, 2.0
_CLEAR, _TOGETHER_SECONDS = 0.9, 10.0
#: Until it is heard, a source counts as so many frames at even odds.
_PRIOR_FRAMES = 4
#: Listening may stop once the log odds, times the seconds heard, reach this.
_SURE = 6.0


class SpeechMeter:
    """What has been heard of one source."""

    def __init__(self) -> None:
        self._frames = self._speech = self._clear = self._clearest = 0.0
        self._state = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))
        self._random = np.random.default_rng(0)
        #: The chance that it is a voice; None if none of it has been judged.
        self.speech: float | None = None
        self.is_sure_voice = False

    def hear(self, sound: Floats, rate: float, weight: float = 1) -> None:
        """Take in up to a few seconds more of its `sound`, shape (samples,), at any level.

        `weight` is under 1 where it may be mostly another's.
        """
        if len(sound) / rate * RATE < 2 * _FRAME or not np.ptp(sound):
            return
        sound = _without_rumble(sound, rate)
        samples = soxr.resample((sound * (_LEVEL / sound.std())).astype(np.float32), rate, RATE)
        chances = self._chances(samples, leads=weight == 1)
        self._frames += weight * len(chances)
        self._speech += weight * float(chances.sum())
        self._clear *= math.exp(-len(sound) / rate / _TOGETHER_SECONDS)
        self._clear += weight * float(np.sum(chances > _CLEAR))
        self._clearest = max(self._clearest, self._clear)
        share = (self._speech + _EVEN_SHARE * _PRIOR_FRAMES) / (self._frames + _PRIOR_FRAMES)
        odds = max(share / _EVEN_SHARE, self._clearest * _FRAME / RATE / _EVEN_SECONDS) ** 3
        self.speech = odds / (1 + odds)
        self.is_sure_voice = math.log(odds) * self._frames * _FRAME / RATE > _SURE

    def _chances(self, samples: Floats, *, leads: bool) -> Floats:
        """That each frame is a voice's.

        Unless it `leads`, the sound holds scraps of a louder voice. Those would pass for laughter,
        and would lend speech to a keyboard.
        """
        chances = self._detected(samples)
        unsure = chances.mean() < 0.5
        if (unsure and is_tonal(samples[:, None])) or (not leads and is_clicking(samples)):
            return np.zeros_like(chances)
        laughs = leads and unsure and is_laughter(samples)
        return np.asarray(np.maximum(chances, _CLEAR * laughs))

    def _detected(self, samples: Floats) -> Floats:
        hiss = _HISS * _LEVEL * self._random.standard_normal(len(samples), np.float32)
        frames = sliding_window_view(samples + hiss, _CONTEXT + _FRAME)[::_FRAME].copy()
        if (detector := _detector()) is None:
            return np.full(len(frames), float(has_syllables(samples)))
        inputs = {"input": frames, **self._state}
        chances, *state = detector.run(["speech_probs", "hn", "cn"], inputs)
        self._state = dict(zip("hc", state, strict=True))
        return np.asarray(chances)


def _without_rumble(sound: Floats, rate: float) -> Floats:
    """Wind or handling can be far louder than the voice. A cosine transform leaves no edges."""
    spectrum = fft.dct(sound.astype(float))
    spectrum[: round(2 * _LOWEST_HZ * len(sound) / rate)] = 0
    return np.asarray(fft.idct(spectrum))


@cache
def _detector() -> Any:
    import onnxruntime

    try:
        weights = VOICE.read()
    except (ToolError, OSError) as error:
        log.warning("%s. Without it, voices are told by their rhythm, and some sounds pass", error)
        return None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
