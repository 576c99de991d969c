"""Shares a block's sound out among some places, roughly and quickly, for the voice detector."""

from __future__ import annotations

from functools import cache

import numpy as np

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.room import Room
from stochloc.separation.geometry import best_placed, phasors
from stochloc.separation.spectra import TINY, Stft, blur, power, shares

# All are set by hand, on keyboards beside talkers and on soft talkers beside loud ones.
#: More microphones cost time, and tell little more.
_MICROPHONES = 4
#: Channels are brought into step to within this many seconds, which a compact array is already.
_ALIGNED = 0.001
#: How far off a place may be, in metres, and the shares of that at which a pair's delay is tried.
_POSITION_ERROR, _STEPS = 0.1, np.linspace(-1, 1, 13)
#: Below this, echoes drown the direct sound even as it starts.
_LOWEST_HZ = 250
#: Exponents: how sharply a point goes to the place that it fits best, and a frame to its leader.
_SHARPNESS, _LEAD = 20, 4


def shared_out(
    block: Floats, stft: Stft, array: Room, points: Floats, count: int
) -> tuple[Floats, Floats]:
    """The sound from each of the first `count` of the `points`, as its nearest microphone has it.

    With those (count, samples) comes each one's support, as a share of the best place's.
    """
    used = best_placed(array, points[:1], _MICROPHONES)
    sounds = block.T[used] - block.T[used].mean(axis=1, keepdims=True)
    sounds = (sounds / (np.abs(sounds).max() or 1)).astype(np.float32)
    offsets = points[:, None] - np.array(array.microphones)[used]
    fits, onsets = _fits(sounds, stft, offsets, array.sound_speed)
    # Low sounds fit every place alike, so they go to whichever leads in the rest of their frame.
    chance = np.maximum(np.median(fits, axis=1, keepdims=True), 0)
    support = np.sum(np.maximum(fits - chance, 0) * onsets, axis=0, keepdims=True)
    leads = shares(blur(support, 2, 1 / 3)) ** _LEAD
    masks = shares(np.exp(_SHARPNESS * (fits - fits.max(axis=1, keepdims=True))) * leads)
    spectra = stft(sounds[np.linalg.norm(offsets[:count], axis=2).argmin(axis=1)])
    # A hard mask chops up a faint voice, which the detector then takes for a noise.
    spectra *= np.repeat(np.sqrt(masks[:, :count]), 2, axis=2)[..., : spectra.shape[2]]
    totals = support.sum(axis=(0, 2)) + TINY
    return stft.inverse(spectra, len(block)), totals[:count] / totals.max()


def _fits(sounds: Floats, stft: Stft, offsets: Floats, speed: float) -> tuple[Floats, Floats]:
    """How well the phases fit each place, up to 1, and the size of the sound that is new.

    Both have shape (bins, places, every second frame). `offsets` (places, microphones, 3) lead from
    each microphone to each place. A place is known only roughly, so each pair finds its own delay.
    """
    first, second = np.triu_indices(len(sounds), 1)
    frames = np.arange(0, len(stft.times(sounds.shape[1])), 2)

    @cache
    def heard(*shifts: int) -> tuple[Complexes, Floats]:
        spectra = stft(np.stack(list(map(np.roll, sounds, np.negative(shifts)))), frames)
        phases, powers = spectra * (1 / (np.abs(spectra) + TINY)), power(spectra).mean(axis=1)
        new = powers[:, 2:] - 2 * np.maximum(powers[:, 1:-1], powers[:, :-2])
        new[stft.frequencies < _LOWEST_HZ] = 0
        onsets = np.pad(np.sqrt(np.maximum(new, 0)), ((0, 0), (2, 0)))
        return phases[:, first] * phases[:, second].conj(), onsets

    fits, onsets = np.empty((2, len(stft.frequencies), len(offsets), len(frames)), np.float32)
    for place, own in enumerate(offsets):
        distances = np.linalg.norm(own, axis=1)
        delays = (distances - distances.min()) / speed
        shifts = np.rint(np.rint(delays / _ALIGNED) * _ALIGNED * stft.rate).astype(int)
        crossed, onsets[:, place] = heard(*shifts)
        bearings, left = own / (distances[:, None] + _POSITION_ERROR), delays - shifts / stft.rate
        slack = _POSITION_ERROR / speed * np.linalg.norm(bearings[first] - bearings[second], axis=1)
        lags = (left[first] - left[second])[:, None] + np.outer(slack, _STEPS)
        steering = phasors(2 * np.pi * stft.frequencies[:, None, None] * lags)
        best = np.sum(steering * (crossed @ onsets[:, place, :, None]), axis=0).real.argmax(axis=1)
        fits[:, place] = (steering[:, None, np.arange(len(best)), best] @ crossed)[:, 0].real
    return fits / len(first), onsets
