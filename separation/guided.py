"""The default method: find who may speak, dereverberate, unmix, and silence the rest.

audio ─ survey ─ WPE ─ masks ─ Wiener filters ─(+)─ gates ─ voices
                  └─── the tail, shared out ────┘
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import soxr

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.errors import require_range
from stochloc.golden.room import Room

from . import Separated
from .activity import Counter, gates, generous
from .casts import Casts
from .geometry import best_placed, subarray
from .reverberation import WINDOW_SECONDS, dereverberate, share_out
from .route import Route
from .spectra import TINY, Stft, owners
from .survey import survey, wired_layout
from .treble import Treble
from .unmixing import Unmixer

# All are set by hand, for the SDR of the tuning scenes.
#: Speech has little above 8 kHz, which `treble` shares out more cheaply.
_SPEECH_RATE = 16_000
#: More leave WPE too few taps for each and the filters too much to learn, and separate worse.
_MOST_MICROPHONES = 8
#: The share of the tail to keep, and the most to take from microphone 1, both in amplitude. With
#: them a voice is about as near its dry source as its image, even where WPE takes a great deal.
_KEPT, _MOST_TAKEN = 0.25, 0.46
#: The tail also covers the flaws of separation. So less is kept as the share of solos grows, and
#: none of a lone talker's.
_SOLO_SHARES, _KEPT_IN_TURNS = (0.3, 0.6, 1.0), (0.185, 0.0)
#: A file falls silent only in pauses this long, and stays open a little before and after speech.
_SILENT_SECONDS, _GATE_MARGINS = 1.2, (0.15, 0.25)


@dataclass(frozen=True, kw_only=True)
class Guided:
    """`reverberation` is the share of each voice's late reverberation to keep, in amplitude.

    At 0 the voices are as dry as they can be made. Above one half the noise comes back too, and
    at 1 they add up to microphone 1.
    """

    reverberation: float | None = None
    piece_seconds: ClassVar[float] = 60.0
    sorts_sources: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.reverberation is not None:
            require_range("the share of reverberation", self.reverberation, 0, 1)

    def __call__(
        self, audio: Floats, rate: float, room: Room, positions: Floats, echo: Floats | None = None
    ) -> Separated:
        samples, route = audio.shape[1], Route.through(positions, audio.shape[1] / rate)
        if len(audio) > _MOST_MICROPHONES:
            used = best_placed(room, route.usual, _MOST_MICROPHONES)
            audio, room = audio[used], subarray(room, used)
        # With every channel at unit power, the microphones' gains do not matter.
        scales = np.array([[1 / (channel.std() + TINY)] for channel in audio], np.float32)
        first = (audio[:1] * scales[0]).astype(np.float32)
        echo = None if echo is None else echo * scales[0]
        if rate <= _SPEECH_RATE:
            (voices, spans), _ = self._separate(audio, scales, rate, room, route, echo)
        else:
            echo = None if echo is None else _resampled([echo], rate, _SPEECH_RATE)[0]
            narrow = _resampled(audio, rate, _SPEECH_RATE)
            (voices, spans), treble = self._separate(
                narrow, scales, _SPEECH_RATE, room, route, echo
            )
            wide = _resampled([narrow[0] * scales[0], *voices], _SPEECH_RATE, rate)[:, :samples]
            voices = wide[1:] + treble.separate(first - wide[:1], audio * scales, rate)
        opened = generous(spans, samples / rate, _SILENT_SECONDS)
        voices *= gates(opened, samples, rate, *_GATE_MARGINS)
        if (restored := 2 * (self.reverberation or 0) - 1) > 0:
            stft = Stft(WINDOW_SECONDS, rate)
            rest = stft(first - voices.sum(axis=0))
            voices += restored * stft.inverse(owners(stft(voices)) * rest, samples)
        return Separated(voices / scales[0], spans)

    def _separate(
        self,
        audio: Floats,
        scales: Floats,
        rate: float,
        room: Room,
        route: Route,
        echo: Floats | None,
    ) -> tuple[Separated, Treble]:
        samples, stft = audio.shape[1], Stft(WINDOW_SECONDS, rate)
        spectra = stft(audio)
        spectra *= scales
        first, counter = spectra[:, :1].copy(), Counter(spectra, stft, samples, echo)
        guessed = wired_layout(spectra, stft, counter, room, route)
        casts = Casts(survey(spectra, stft, counter, guessed, route), route, stft, samples)
        if not (reverberant := dereverberate(spectra, stft.frequencies, casts)):
            np.multiply(stft(audio), scales, out=spectra)
        # Echoes can hide an inverted microphone, or feign one.
        layout = wired_layout(spectra, stft, counter, room, route)
        if np.any(layout.signs != guessed.signs):
            casts = Casts(survey(spectra, stft, counter, layout, route), route, stft, samples)
        voices, layout = Unmixer(spectra, casts, layout, counter.background).run()
        tail = first - spectra[:, :1]
        del spectra
        spans, treble = counter.speech_in(voices), Treble(voices, first, casts, layout)
        if reverberant and (kept := self._kept(tail, casts)):
            echoes = kept * counter.background.subtracted(tail, stft)
            share_out(echoes, voices, stft.frequencies, casts)
        return Separated(stft.inverse(voices, samples), spans), treble

    def _kept(self, tail: Complexes, casts: Casts) -> float:
        if self.reverberation is not None:
            return self.reverberation
        at_once = max(_KEPT, 1 - _MOST_TAKEN / (float(casts.stft.inverse(tail).std()) + TINY))
        return float(np.interp(casts.solo_share, _SOLO_SHARES, (at_once, *_KEPT_IN_TURNS)))


def _resampled(signals: Iterable[Floats], rate: float, new_rate: float) -> Floats:
    """A little longer than they were, so that no sample is lost on the way there and back."""
    return np.stack([soxr.resample(np.pad(each, (0, 64)), rate, new_rate) for each in signals])
