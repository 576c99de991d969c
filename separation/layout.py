"""What the talkers' positions and the microphones' wiring make us expect to hear."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from stochloc.golden.arrays import Complexes, Floats, Ints
from stochloc.golden.room import Room

from .geometry import coherence_left, diffuse_coherence, direct_covariance, ranges
from .hermitian import conditioned

#: The power of reverberation over that of the direct sound, 1 m from a mouth. Set by hand: it is
#: what WPE leaves in an office.
_DIFFUSE_AT_1_M = 0.1


@dataclass(frozen=True)
class Layout:
    """The talkers' `positions` (talkers, 3), and each microphone's polarity as a sign."""

    room: Room
    positions: Floats
    signs: Floats

    def of(self, talkers: Ints | slice) -> Layout:
        """The same for only some `talkers`."""
        return replace(self, positions=self.positions[talkers])

    def expected(self, frequencies: Floats, error: float) -> Complexes:
        """Each talker's direct path plus diffuse reverberation, for channels of equal power.

        A position may be `error` metres off. Shape: (bins, talkers, microphones, microphones).
        """
        room, positions = self.room, self.positions
        distances = ranges(room, positions)
        # Reflections and the way a talker faces flatten the 1/r law.
        powers = 1 / distances
        powers /= powers.mean(axis=1, keepdims=True)
        direct = direct_covariance(
            room, positions, frequencies, np.sqrt(powers / powers.mean(axis=0))
        )
        direct *= coherence_left(room, positions, frequencies, error)
        diffuse = (_DIFFUSE_AT_1_M / np.mean(distances**-2, axis=1)).astype(np.float32)
        upright = direct + diffuse[:, None, None] * diffuse_coherence(room, frequencies)
        return np.asarray(conditioned(upright, 1e-3) * np.outer(self.signs, self.signs))
