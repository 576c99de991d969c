"""Khan et al.'s method: MESSL, with a spatial covariance model made from the room's geometry."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.errors import require_known
from stochloc.golden.room import Room

from . import COVARIANCE_USES
from .geometry import diffuse_coherence, direct_covariance
from .hermitian import conditioned, invert, outer_products, quadratic_forms
from .messl import ITERATIONS, Messl, fit_masks
from .spectra import TINY, blur

#: In seconds, for a room that gives none.
ASSUMED_RT60 = 0.3
#: Diagonal loading. Set by hand: the least that keeps a covariance of nine points invertible.
_LOADING = 1e-3
_ITERATIONS_OF = {
    "once": range(1, 2),
    "from-second": range(1, ITERATIONS),
    "always": range(ITERATIONS),
}


@dataclass(frozen=True, kw_only=True)
class Khan(Messl):
    """The paper's term "contributes once at the second iteration", which can be read two ways.

    `covariance` "once" uses it in that iteration alone, and "from-second" from then on. "always"
    uses it in the first iteration too, which the paper rules out.
    """

    covariance: str = "always"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_known(self.covariance, COVARIANCE_USES, "use of the covariance")

    def masks(
        self, spectra: Complexes, frequencies: Floats, pair: Room, positions: Floats
    ) -> Floats:
        term = log_likelihoods(spectra, spatial_covariances(pair, positions, frequencies))
        used_in = _ITERATIONS_OF[self.covariance]
        return fit_masks(spectra, frequencies, pair, positions, self.form, term, used_in)


def reverberant_variance(room: Room) -> float:
    """σ² = 4β² / A(1 - β²), with the walls' reflection coefficient β from Eyring's formula."""
    rt60 = ASSUMED_RT60 if room.rt60 is None else room.rt60
    x, y, z = room.size
    area = 2 * (x * y + y * z + z * x)
    bounces = room.sound_speed * rt60 * area / (4 * x * y * z)
    beta_squared = math.pow(1e-6, 1 / bounces) if bounces else 0.0
    return 4 * beta_squared / (area * (1 - beta_squared))


def spatial_covariances(pair: Room, positions: Floats, frequencies: Floats) -> Complexes:
    """Eq. 2, with a direction vector of unit length: shape (bins, talkers, 2, 2)."""
    gains = np.full((len(positions), 2), math.sqrt(0.5))
    direct = direct_covariance(pair, positions, frequencies, gains)
    diffuse = reverberant_variance(pair) * diffuse_coherence(pair, frequencies)
    return conditioned(direct + diffuse, _LOADING)


def log_likelihoods(spectra: Complexes, covariances: Complexes) -> Floats:
    """log N(x | 0, vᵢRᵢ), up to a constant, with vᵢ from eq. 6 over 3 bins by 3 frames.

    Eq. 5 as printed has the mixture's covariance here, which is the same for every talker and
    cancels.
    """
    inverses, log_determinants = invert(covariances)
    distances = np.maximum(quadratic_forms(inverses, outer_products(spectra)), TINY)
    variances = blur(blur(distances, 0, 1 / 3), 2, 1 / 3) / 2
    return np.asarray(-distances / variances - 2 * np.log(variances) - log_determinants[..., None])
