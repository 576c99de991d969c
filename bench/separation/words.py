"""What a speech recogniser makes of the voices. It needs the extra `recognition`."""

from __future__ import annotations

from collections.abc import Sequence

import jiwer
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from stochloc.golden.arrays import Floats

from .meetings import Meeting, within
from .scenes import RATE

_MODEL = "openai/whisper-base"
#: Nobody says more tokens a second. Past that the recogniser is stuck in a loop.
_TOKEN_RATE = 8
_MARGIN_SECONDS = 0.15


class Recogniser:
    """The clips come with no text, so the reference is its own reading of each dry source."""

    def __init__(self, scenes: Sequence[Meeting]) -> None:
        self._processor = WhisperProcessor.from_pretrained(_MODEL)
        self._model = WhisperForConditionalGeneration.from_pretrained(_MODEL)
        self._scenes = scenes
        self._reference = self._texts([scene.dry for scene in scenes])

    @property
    def words(self) -> int:
        return sum(len(text.split()) for text in self._reference)

    def errors(self, voices: Sequence[Floats]) -> float:
        """In percent, given each scene's voices (talkers, samples)."""
        return 100 * float(jiwer.wer(self._reference, self._texts(voices)))

    def _texts(self, voices: Sequence[Floats]) -> list[str]:
        """Of each true turn, so that no method gains by its own silences."""
        return [
            self._read(voice[within([[turn]], len(voice), _MARGIN_SECONDS)[0] > 0])
            for scene, own in zip(self._scenes, voices, strict=True)
            for voice, turns in zip(own, scene.turns, strict=True)
            for turn in turns
        ]

    def _read(self, sound: Floats) -> str:
        level, most = 0.05 / (sound.std() or 1), 4 + round(_TOKEN_RATE * len(sound) / RATE)
        heard = self._processor(level * sound, sampling_rate=RATE, return_tensors="pt")
        tokens = self._model.generate(heard.input_features, language="en", max_length=most)
        [text] = self._processor.batch_decode(tokens, skip_special_tokens=True)
        return str(self._processor.tokenizer.normalize(text))
