"""From dereverberated spectra to the voices: masks first, then filters that learn from them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stochloc.golden.arrays import Complexes, Floats

from .background import Background
from .casts import Batch, Casts
from .clustering import Clustering, taught_masks
from .direct_paths import DirectPaths
from .layout import Layout
from .route import Legs
from .spectra import Stft, power, shares
from .wiener import wiener_filter


class _Schedule(NamedTuple):
    """How to cluster for one kind of array."""

    position_error: float  # in metres
    prior_frames: float  # the geometry's weight
    iterations: int  # in each run of EM
    restarts: int  # from the strongest paths, and then again in a longer window


# All are set by hand, for the SDR of the tuning scenes.
_COMPACT = _Schedule(0.2, 15.0, 6, restarts=0)
#: Between microphones far apart the direct path says little, and the echoes must say the rest.
_SPREAD = _Schedule(0.1, 4.0, 4, restarts=2)
_WALKING = _Schedule(0.1, 8.0, 6, restarts=0)
#: An array is spread from this width on, and a refined position is this far off, in metres.
_SPREAD_METRES, _REFINED_ERROR = 0.5, 0.03

#: What a filter gets wrong at one resolution is spread thin at the next, so each pass differs: here
#: are its window in seconds and its top in hertz. The clusters are nearly right at the top already.
_PASSES = ((0.128, 3000), (0.064, 3000), (0.192, math.inf))
#: A long piece teaches the first masks more. These passes come within 0.3 dB, in half the time.
_LONG_SECONDS, _LONG_PASSES = 25.0, ((0.128, 1500), (0.192, 3000))
#: Where this share of the speech is solos, one filter in the clusters' own window is nearly right.
_TURN_TAKING, _TURN_PASSES = 0.4, ((0.128, 1500),)
#: The Wiener filter's exponent. In turns its covariances are surer, and the powers count for less.
_EXPONENT, _TURN_EXPONENT = 0.75, 0.5
#: Longer windows hold more of a room's response. They grow as the root of the recording's length.
_SHORT_SECONDS, _MOST_STRETCH = 2.5, 2.0
#: A filter has one covariance for each talker, which holds only so long for one who moves.
_MOVING_SECONDS = 3.0

# From a batch's spectra and rough voices, in some window, to better voices.
_Step = Callable[[Complexes, Complexes, Stft, Batch], Complexes]


class Unmixer:
    """Separates `early` (bins, microphones, frames), whose frames `casts` has sorted."""

    def __init__(
        self, early: Complexes, casts: Casts, layout: Layout, background: Background
    ) -> None:
        self._early, self._casts, self._background = early, casts, background
        self._given, self._layout = layout, replace(layout, positions=layout.positions.copy())
        compact = layout.room.distances(layout.room.microphones).max() < _SPREAD_METRES
        self._walking = casts.route.moving.any()
        self._schedule = _WALKING if self._walking else _COMPACT if compact else _SPREAD
        self._in_turns = casts.solo_share > _TURN_TAKING
        self._below: dict[float, Floats] = {}

    def run(self) -> tuple[Complexes, Layout]:
        """The voices at microphone 1 (bins, talkers, frames), and the layout that fits them."""
        voices = self._casts.each(self._masked)
        most = 1 if self._walking else _MOST_STRETCH
        stretch = np.clip(math.sqrt(self._casts.seconds / _SHORT_SECONDS), 1, most)
        if self._schedule.restarts and not self._in_turns:
            self._rework(voices, stretch * _PASSES[0][0], math.inf, self._reclustered)
        passes = _LONG_PASSES if self._casts.seconds > _LONG_SECONDS else _PASSES
        for seconds, top in _TURN_PASSES if self._in_turns else passes:
            self._rework(voices, stretch * seconds, top, self._filtered)
        return voices, self._layout

    def _masked(self, batch: Batch) -> Complexes:
        spectra, stft = self._early.take(batch.frames, axis=2), self._casts.stft
        voices = self._background.subtracted(spectra, stft)
        if len(batch.talkers) > 1:
            voices = voices * self._masks(spectra, stft.frequencies, batch)
        return self._filtered(spectra, voices, stft, batch) if self._in_turns else voices

    def _masks(self, spectra: Complexes, frequencies: Floats, batch: Batch) -> Floats:
        schedule, speaking = self._schedule, batch.speaking
        legs = self._casts.route.legs(self._given, batch.times, batch.talkers)
        expected = legs.expected(frequencies, schedule.position_error)
        if batch.taught:
            return taught_masks(spectra, speaking, legs, schedule.prior_frames * expected)
        clustering = Clustering(spectra, frequencies)
        masks, activity = clustering.guess(legs, expected, speaking), speaking
        if len(legs.layouts) == 1:
            paths = DirectPaths(spectra, frequencies, self._layout.room)
            layout, delays = paths.follow(legs.layouts[0], masks)
            self._layout.positions[batch.talkers] = layout.positions
            legs, activity = Legs([layout], [0]), speaking * paths.direct_shares(layout, delays)
            expected = legs.expected(frequencies, _REFINED_ERROR)
            masks = clustering.guess(legs, expected, activity)
        prior, iterations = schedule.prior_frames * expected, schedule.iterations
        masks = clustering.fit(legs, masks, prior, iterations, activity)
        for _ in range(schedule.restarts):
            masks = clustering.fit(
                legs, clustering.restart(legs, masks), prior, iterations, activity
            )
        return masks

    def _rework(self, voices: Complexes, seconds: float, top: float, step: _Step) -> None:
        """Replace `voices` below `top` hertz by what `step` gives in a window of `seconds`.

        The way between the windows is through signals at a rate just high enough for `top`.
        """
        usual = self._casts.stft.narrowed(top)
        stft, bins = Stft(seconds, usual.rate), len(usual.frequencies)
        if top not in self._below:
            self._below[top] = usual.inverse(self._early[:bins])
        audio, rough = self._below[top], stft(usual.inverse(voices[:bins]))

        def reworked(batch: Batch) -> Complexes:
            own = rough.take(batch.frames, axis=2).take(batch.talkers, axis=1)
            return step(stft(audio, batch.frames), own, stft, batch)

        better = self._casts.within(stft, audio.shape[1]).each(reworked, _MOVING_SECONDS)
        low = slice(np.searchsorted(usual.frequencies, top))
        voices[low] = usual(stft.inverse(better, audio.shape[1]), bins=low)

    def _reclustered(
        self, spectra: Complexes, rough: Complexes, stft: Stft, batch: Batch
    ) -> Complexes:
        if len(batch.talkers) == 1:
            return rough
        legs = self._casts.route.legs(self._layout, batch.times, batch.talkers)
        expected = legs.expected(stft.frequencies, _REFINED_ERROR)
        prior, iterations = self._schedule.prior_frames * expected, self._schedule.iterations
        clustering = Clustering(spectra, stft.frequencies)
        masks = clustering.fit(legs, shares(power(rough)), prior, iterations, batch.speaking)
        return np.asarray(masks * rough.sum(axis=1, keepdims=True))

    def _filtered(self, spectra: Complexes, rough: Complexes, stft: Stft, _: Batch) -> Complexes:
        exponent = _TURN_EXPONENT if self._in_turns else _EXPONENT
        return wiener_filter(spectra, power(rough), self._background.powers(stft), exponent)
