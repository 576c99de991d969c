"""The spatial model of talkers who may move: a covariance for each leg of their way."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stochloc.golden.arrays import Complexes, Floats, Ints

from .hermitian import invert, quadratic_forms, scatter
from .layout import Layout

#: A leg ends once a talker has gone this far, in metres, and it has lasted this long. Set by hand:
#: shorter legs have too few frames to learn from, and in longer ones the covariance blurs.
_STRIDE, _LEAST_SECONDS = 0.2, 0.5
#: Keeps later products clear of denormal numbers, which are slow.
_LEAST_LIKELIHOOD = 1e-12


@dataclass(frozen=True)
class Route:
    """The talkers stand at `stops[n]` (legs, talkers, 3) from `starts[n]` seconds on.

    Where nobody moves there is one leg.
    """

    starts: Floats
    stops: Floats

    @classmethod
    def through(cls, positions: Floats, seconds: float) -> Route:
        """From `positions` (..., talkers, 3), which are spread evenly over that many `seconds`."""
        points = positions.reshape(-1, *positions.shape[-2:])
        times, firsts = np.linspace(0, seconds, len(points)), [0]
        for n in range(len(points)):
            gone = np.linalg.norm(points[n] - points[firsts[-1]], axis=1).max()
            if gone > _STRIDE and times[n] - times[firsts[-1]] >= _LEAST_SECONDS:
                firsts.append(n)
        stops = [np.median(leg, axis=0) for leg in np.split(points, firsts[1:])]
        return cls(times[firsts] - seconds / len(points) / 2, np.array(stops))

    @property
    def usual(self) -> Floats:
        """Each talker's median position, shape (talkers, 3)."""
        return np.asarray(np.median(self.stops, axis=0))

    @property
    def moving(self) -> Floats:
        """For each talker, whether it moves."""
        return np.asarray(np.linalg.norm(np.ptp(self.stops, axis=0), axis=1) > _STRIDE)

    def legs(self, layout: Layout, times: Floats, talkers: Ints | slice = slice(None)) -> Legs:
        """The legs of some `talkers` among frames at the ascending `times`."""
        if not self.moving[talkers].any():
            return Legs([layout.of(talkers)], [0])
        numbers = np.searchsorted(self.starts[1:], times)
        numbers, firsts = np.unique(numbers, return_index=True)
        return Legs(
            [replace(layout, positions=stop[talkers]) for stop in self.stops[numbers]],
            firsts.tolist(),
        )


class Legs:
    """Each of `layouts` holds from its frame in `firsts`, and the last to the end.

    Covariances have shape (legs, bins, talkers, microphones, microphones), and directions are
    packed as `hermitian.directions` packs them.
    """

    def __init__(self, layouts: list[Layout], firsts: list[int]) -> None:
        self.layouts = layouts
        self.frames = [slice(*each) for each in pairwise([*firsts, None])]
        stops = np.stack([layout.positions for layout in layouts], axis=1)
        gaps = np.linalg.norm(stops[:, :, None] - stops[:, None], axis=-1) / _STRIDE
        self._kinship = np.exp(-np.minimum(gaps**2 / 2, 20), dtype=np.float32)

    def expected(self, frequencies: Floats, error: float) -> Complexes:
        return np.stack([layout.expected(frequencies, error) for layout in self.layouts])

    def heard(self, weights: Floats, directions: Floats) -> Complexes:
        """Each talker's weighted scatter, pooled over the legs where it is in about one place."""
        sums = np.stack([scatter(weights[..., leg], directions[..., leg]) for leg in self.frames])
        pooled = [np.tensordot(kin, sums[:, :, k], 1) for k, kin in enumerate(self._kinship)]
        return np.asarray(np.stack(pooled, axis=2) * sums.shape[-1])

    def likelihoods(self, covariances: Complexes, directions: Floats) -> tuple[Floats, Floats]:
        """The angular Gaussian density of each direction z, and 1 / zᴴB⁻¹z."""
        _, bins, talkers, channels, _ = covariances.shape
        fits, closeness = np.empty((2, bins, talkers, directions.shape[2]), np.float32)
        for own, leg in zip(covariances, self.frames, strict=True):
            inverses, log_determinants = invert(own)
            forms = quadratic_forms(inverses, directions[..., leg])
            np.divide(1, np.maximum(forms, 1e-2, out=forms), out=closeness[..., leg])
            scales = np.exp(-log_determinants / channels)[..., None]
            np.multiply(closeness[..., leg], scales, out=fits[..., leg])
        # Only ratios matter, and with many channels single precision holds nothing else.
        fits /= fits.max(axis=1, keepdims=True)
        np.maximum(fits, _LEAST_LIKELIHOOD ** (1 / channels), out=fits)
        return np.power(fits, channels, out=fits), closeness
