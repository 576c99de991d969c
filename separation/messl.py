"""MESSL (Mandel, Weiss and Ellis, 2010): EM on the phase and level differences of one pair."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.errors import InputError, require_known
from stochloc.golden.room import Room

from . import FORMS, Separated
from .activity import Counter
from .geometry import confusable, subarray
from .spectra import TINY, Stft, power

WINDOW_SECONDS = 0.064
ITERATIONS = 16

# A talker's delays lie on a half-sample grid at 16 kHz, around the one that its position gives.
_SAMPLE_SECONDS = 1 / 16_000
_DELAY_SAMPLES = np.arange(-4, 4.5, 0.5)
# As in Mandel's code, their first weights spread over a sample, or over a fifth of the way to the
# nearest other talker if that is less.
_SPREAD_A_GAP = 0.2
# Set by hand: wide enough to start with no opinion, and floors that keep EM from collapsing.
_FIRST_ILD_VARIANCE = 100.0
_LEAST_IPD_VARIANCE = 1e-3
_LEAST_ILD_VARIANCE = 0.1
# Left free, the level models part direct sound from reverberant, not talker from talker, and cost
# 3 dB. So each is fitted to the whole mixture, with this weight, as well as to its own points.
_ILD_PRIOR_WEIGHT = 2.0


@dataclass(frozen=True, kw_only=True)
class Messl:
    """`form` "00" models the phase alone, with one variance a talker.

    "omega" gives both the phase and the level a mean and a variance at each frequency.
    """

    form: str = "omega"
    piece_seconds: ClassVar[float] = 15.0
    sorts_sources: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require_known(self.form, FORMS, "form")

    def __call__(
        self, audio: Floats, rate: float, room: Room, positions: Floats, echo: Floats | None = None
    ) -> Separated:
        positions = np.median(positions.reshape(-1, *positions.shape[-2:]), axis=0)
        pair = _choose_pair(room, positions)
        stft = Stft(WINDOW_SECONDS, rate)
        level = audio[pair].std() + TINY
        spectra, scaled = stft(audio[pair] / level), None if echo is None else echo / level
        masks = self.masks(spectra, stft.frequencies, subarray(room, pair), positions)
        spans = Counter(spectra, stft, audio.shape[1], scaled).speech_in(masks * spectra[:, :1])
        return Separated(stft.inverse(masks * stft(audio[:1]), audio.shape[1]), spans)

    def masks(
        self, spectra: Complexes, frequencies: Floats, pair: Room, positions: Floats
    ) -> Floats:
        """Each talker's soft mask, shape (bins, talkers, frames), from `spectra` of a `pair`."""
        return fit_masks(spectra, frequencies, pair, positions, self.form)


def _choose_pair(room: Room, positions: Floats) -> list[int]:
    """Microphone 1, and the nearest to it that tells the talkers apart."""
    if len(positions) < 2:
        raise InputError("this method parts two or more talkers; for one, use the method guided")
    for other in np.argsort(room.distances(room.microphones[0]))[1:].tolist():
        if not confusable(subarray(room, [0, other]), positions):
            return [0, other]
    raise InputError("no pair with microphone 1 tells all the talkers apart; use the method guided")


def fit_masks(
    spectra: Complexes,
    frequencies: Floats,
    pair: Room,
    positions: Floats,
    form: str,
    extra: Floats | float = 0.0,
    extra_in: Container[int] = (),
) -> Floats:
    """Run EM from the positions (Khan et al., eq. 5), and sum the posteriors over the delays.

    `extra` (bins, talkers, frames) is a further log likelihood, for the iterations in `extra_in`.
    Inside, the axes are (bins, talkers, delays, frames).
    """
    leads = np.diff(pair.distances(positions)) / pair.sound_speed
    residuals = _phase_residuals(spectra, frequencies, leads + _DELAY_SAMPLES * _SAMPLE_SECONDS)
    levels = 10 * np.log10(power(spectra) + TINY)
    ild = (levels[:, 0] - levels[:, 1])[:, None, None]
    log_weights = _first_log_weights(leads)
    ipd_errors, ipd_variance = residuals**2, np.ones(1, np.float32)
    ild_errors, ild_variance = ild**2, np.full(1, _FIRST_ILD_VARIANCE, np.float32)

    for iteration in range(ITERATIONS):
        posteriors = _log_normal(ipd_errors, ipd_variance, log_weights)
        if form == "omega":
            posteriors += _log_normal(ild_errors, ild_variance)
        if iteration in extra_in:
            posteriors += np.expand_dims(extra, 2)
        posteriors -= posteriors.max(axis=(1, 2), keepdims=True)
        np.exp(np.maximum(posteriors, -40, out=posteriors), out=posteriors)
        posteriors /= posteriors.sum(axis=(1, 2), keepdims=True)
        masks = posteriors.sum(axis=2, keepdims=True)

        counts = posteriors.sum(axis=-1, keepdims=True)
        log_weights = np.log(counts.sum(axis=0))
        if form == "00":
            spread = np.vecdot(posteriors, ipd_errors).sum(axis=(0, 2))[:, None, None]
            ipd_variance = spread / counts.sum(axis=(0, 2))[:, None] + _LEAST_IPD_VARIANCE
        else:
            # Free at every bin from the start, talkers would swap between bins. So, as in
            # Mandel's paper, bins share their parameters in bands that narrow as EM goes on.
            bands = 2**iteration if 2 * iteration < ITERATIONS else len(spectra)
            ipd_errors, ipd_variance = _fit_normal(residuals, posteriors, bands)
            ild_errors, ild_variance = _fit_normal(ild, masks + _ILD_PRIOR_WEIGHT, bands)
            ipd_variance += _LEAST_IPD_VARIANCE
            ild_variance += _LEAST_ILD_VARIANCE
    return np.asarray(masks[:, :, 0])


def _first_log_weights(leads: Floats) -> Floats:
    """For each talker's delays, shape (talkers, delays, 1), from `leads` (talkers, 1)."""
    gaps = np.sort(np.abs(leads - leads.T), axis=1)[:, 1:2] / _SAMPLE_SECONDS
    weights = np.exp(-0.5 * (_DELAY_SAMPLES / np.clip(_SPREAD_A_GAP * gaps, 0.01, 1)) ** 2) + 1e-6
    return np.asarray(np.log(weights / weights.sum(axis=1, keepdims=True)), np.float32)[..., None]


def _phase_residuals(spectra: Complexes, frequencies: Floats, leads: Floats) -> Floats:
    """The observed phase difference less that of each of `leads` (talkers, delays), within ±π."""
    observed = np.angle(spectra[:, 0] * spectra[:, 1].conj()) / (2 * np.pi)
    expected = (frequencies[:, None, None] * leads).astype(np.float32)
    turns = observed[:, None, None] - expected[..., None]
    return np.asarray(2 * np.pi * (turns - np.rint(turns)))


def _log_normal(squared_errors: Floats, variance: Floats, offset: Floats | float = 0.0) -> Floats:
    densities = squared_errors * (-0.5 / variance)
    densities += offset - 0.5 * np.log(variance)
    return densities


def _fit_normal(values: Floats, weights: Floats, bands: int) -> tuple[Floats, Floats]:
    """The squared errors of `values` about their weighted mean in each band, and the variances."""
    band = np.arange(len(values)) * min(bands, len(values)) // len(values)
    starts = np.flatnonzero(np.diff(band, prepend=-1))

    def pooled(sums: Floats) -> Floats:
        return np.asarray(np.add.reduceat(sums, starts)[band, ..., None])

    counts = pooled(weights.sum(axis=-1))
    errors = values - pooled(np.vecdot(weights, values)) / counts
    errors *= errors
    return errors, pooled(np.vecdot(weights, errors)) / counts
