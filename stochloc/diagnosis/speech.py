"""Says whether one source's sound is a voice, by Silero's voice activity detector."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from stochloc.eda.errors import ToolError
from stochloc.eda.progress import log
from stochloc.files.models import VOICE
from stochloc.golden.arrays import Floats

#: The detector takes frames of this many samples, each after a few of the last one's.
_RATE, _FRAME, _CONTEXT = 16_000, 512, 64
_LEVEL = 0.05
#: A source is as likely a voice as not if this share of its sound is speech. So is one with this
#: many seconds of clear speech close together, however much it types besides.
_EVEN_SHARE, _EVEN_SECONDS, _CLEAR = 0.15, 2.0, 0.9
_TOGETHER_SECONDS = 10.0
#: Until it is heard, a source counts as so many frames at even odds.
_PRIOR_FRAMES = 4
_SURE = 0.95


class Hearsay:
    """What has been heard of one source."""

    def __init__(self) -> None:
        self._frames = self._speech = self._clear = self._clearest = 0.0
        self._state = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))

    @property
    def speech(self) -> float | None:
        """The chance that it is a voice; None if none of it has been judged."""
        if not self._frames:
            return None
        share = (self._speech + _EVEN_SHARE * _PRIOR_FRAMES) / (self._frames + _PRIOR_FRAMES)
        odds = max(share / _EVEN_SHARE, self._clearest * _FRAME / _RATE / _EVEN_SECONDS) ** 3
        return odds / (1 + odds)

    @property
    def seconds(self) -> float:
        return self._frames * _FRAME / _RATE

    @property
    def is_sure_voice(self) -> bool:
        return self.seconds > _EVEN_SECONDS / 2 and (self.speech or 0) > _SURE

    def hear(self, sound: Floats, rate: float) -> None:
        """Take in more of its `sound`, shape (samples,), at any level."""
        if len(sound) / rate * _RATE < 2 * _FRAME or not (level := sound.std(dtype=float)):
            return
        if (detector := _detector()) is None:
            return
        samples = soxr.resample((sound * (_LEVEL / level)).astype(np.float32), rate, _RATE)
        frames = sliding_window_view(samples, _CONTEXT + _FRAME)[::_FRAME].copy()
        inputs = {"input": frames, **self._state}
        chances, *state = detector.run(["speech_probs", "hn", "cn"], inputs)
        self._state = dict(zip("hc", state, strict=True))
        self._frames += len(frames)
        self._speech += float(chances.sum())
        self._clear *= math.exp(-len(sound) / rate / _TOGETHER_SECONDS)
        self._clear += float(np.sum(chances > _CLEAR))
        self._clearest = max(self._clearest, self._clear)


@cache
def _detector() -> Any:
    import onnxruntime

    try:
        weights = VOICE.read()
    except (ToolError, OSError) as error:
        log.warning("%s. Without it, every sound is taken for a voice", error)
        return None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
