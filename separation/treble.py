"""Shares out the little of speech that a rate of 16 kHz leaves out.

It is mostly hiss, which dies away quickly and has no harmonics, so it needs no dereverberation and
no clustering. A frame is turned down as the octave below it was. In overlaps, it goes to the
talkers by their shares of that octave and by its own directions.
"""

from __future__ import annotations

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .casts import Batch, Casts
from .hermitian import directions
from .layout import Layout
from .reverberation import WINDOW_SECONDS
from .spectra import TINY, Stft, groups, power, shares

# All are set by hand, on voices played an octave up.
#: The octave that guides the treble, and the part of the treble whose directions are read.
_BELOW_HZ, _AIMED_HZ = (4000, 7000), (7000, 16_000)
#: In metres: the positions have been refined by now.
_POSITION_ERROR = 0.02
#: How sharply a frame goes to the talker whose direction fits it best.
_EXPONENT = 4


class Treble:
    """From the spectra of the `voices` and of their `mixture` at 16 kHz, which `casts` sorts."""

    def __init__(self, voices: Complexes, mixture: Complexes, casts: Casts, layout: Layout) -> None:
        below = slice(*np.searchsorted(casts.stft.frequencies, _BELOW_HZ))
        self._owned = power(voices[below]).sum(axis=0) / (power(mixture[below]).sum(axis=0) + TINY)
        self._casts, self._layout = casts, layout

    def separate(self, treble: Floats, audio: Floats, rate: float) -> Floats:
        """Each talker's part of microphone 1's `treble`, given every microphone's whole `audio`."""
        stft, samples = Stft(WINDOW_SECONDS, rate), audio.shape[1]
        aimed = slice(*np.searchsorted(stft.frequencies, _AIMED_HZ))
        times, known = stft.times(samples), self._casts.times
        owned = np.array([np.interp(times, known, row) for row in self._owned], np.float32)

        def masked(batch: Batch) -> Complexes:
            frames = batch.frames[: batch.own]
            weights, spectra = owned[None, batch.talkers[:, None], frames], stft(treble, frames)
            spectra *= np.sqrt(np.minimum(weights.sum(axis=1), 1))
            if len(batch.talkers) == 1:
                return spectra
            legs = self._casts.route.legs(self._layout, batch.times, batch.talkers)
            heard, expected = (
                stft(audio, frames, aimed),
                legs.expected(stft.frequencies[aimed], _POSITION_ERROR),
            )
            parts = groups(len(heard), heard[0].size * len(audio))
            masks = shares(
                np.concatenate(
                    [
                        legs.likelihoods(expected[:, part], directions(heard[part]))[0]
                        for part in parts
                    ]
                )
            )
            directed = shares(np.sum(masks * power(spectra[aimed]), axis=0, keepdims=True))
            weights = shares(directed**_EXPONENT * np.sqrt(weights))
            voices = weights * spectra
            voices[aimed] = shares(masks * weights) * spectra[aimed]
            return np.asarray(voices)

        return stft.inverse(self._casts.within(stft, samples).each(masked), samples)
