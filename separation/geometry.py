"""What the talkers' positions say about the sound at the microphones."""

from __future__ import annotations

import dataclasses
from itertools import combinations

import numpy as np

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.errors import InputError
from stochloc.golden.room import Room

# All are set by hand.
#: No mouth is nearer to a microphone, in metres.
_NEAREST = 0.05
#: Two talkers must differ by this much path, or by 3° at the broadside of a smaller array.
_LEAST_GAP = 0.01
_LEAST_GAP_SHARE = 0.05


def ranges(room: Room, positions: Floats) -> Floats:
    """From each talker to each microphone, never so short that 1/r blows up."""
    return np.maximum(room.distances(positions), _NEAREST)


def wavenumbers(room: Room, frequencies: Floats) -> Floats:
    return np.asarray(2 * np.pi * frequencies / room.sound_speed)


def phasors(angles: Floats) -> Complexes:
    """exp(i `angles`) in single precision, where NumPy's sine and cosine are vectorised."""
    single = angles.astype(np.float32)
    return np.asarray(np.cos(single) + 1j * np.sin(single))


def direct_covariance(
    room: Room, positions: Floats, frequencies: Floats, gains: Floats
) -> Complexes:
    """ddᴴ of each spherical wave, shape (bins, talkers, microphones, microphones).

    `gains` has shape (talkers, microphones).
    """
    angles = -wavenumbers(room, frequencies)[:, None, None] * ranges(room, positions)
    steering = gains.astype(np.float32) * phasors(angles)
    return np.asarray(steering[..., None] * steering[..., None, :].conj())


def diffuse_coherence(room: Room, frequencies: Floats) -> Floats:
    """Khan et al.'s Ω, shape (bins, 1, microphones, microphones)."""
    angles = wavenumbers(room, frequencies)[:, None, None, None] * room.distances(room.microphones)
    return np.asarray(np.sinc(angles.astype(np.float32) / np.pi))


def coherence_left(room: Room, positions: Floats, frequencies: Floats, error: float) -> Floats:
    """The share of each direct cross term that survives `error` metres of error in a position.

    The shape is that of `direct_covariance`.
    """
    bearings = (positions[:, None] - room.microphones) / ranges(room, positions)[..., None]
    parallax = np.sum((bearings[:, :, None] - bearings[:, None]) ** 2, axis=-1)
    exponents = (wavenumbers(room, frequencies)[:, None, None, None] * error) ** 2 * parallax / 2
    # The cap keeps later products clear of denormal numbers, which are slow.
    return np.asarray(np.exp(-np.minimum(exponents, 20), dtype=np.float32))


def path_gaps(room: Room, positions: Floats) -> Floats:
    """How far apart the array hears each two talkers, shape (talkers, talkers).

    It is the most that their path differences disagree at any pair of microphones, in metres.
    """
    distances = room.distances(positions)
    return np.asarray(np.ptp(distances[:, None] - distances, axis=-1))


def confusable(room: Room, positions: Floats) -> list[tuple[int, int]]:
    """The pairs of talkers whose sound reaches the microphones with the same delays."""
    least = min(_LEAST_GAP, _LEAST_GAP_SHARE * room.distances(room.microphones).max())
    gaps = path_gaps(room, positions)
    return [pair for pair in combinations(range(len(positions)), 2) if gaps[pair] < least]


def require_distinct(room: Room, positions: Floats) -> None:
    """Refuse positions that the array cannot tell apart."""
    for first, second in confusable(room, positions):
        raise InputError(
            f"the microphones cannot tell talkers {first + 1} and {second + 1} apart: sound from "
            "both positions reaches them with the same delays"
        )


def best_placed(room: Room, positions: Floats, count: int) -> list[int]:
    """At most `count` microphones: the first, each talker's nearest, then the most far-flung."""
    gaps = room.distances(room.microphones)
    chosen = list(dict.fromkeys([0, *room.distances(positions).argmin(axis=1).tolist()]))[:count]
    while len(chosen) < min(count, len(gaps)):
        chosen.append(int(gaps[chosen].min(axis=0).argmax()))
    return sorted(chosen)


def subarray(room: Room, microphones: list[int]) -> Room:
    """The same room with only some of its `microphones`, counted from 0."""
    kept = tuple(room.microphones[index] for index in microphones)
    return dataclasses.replace(room, microphones=kept, channels=None)
