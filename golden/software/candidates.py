"""Who may be speaking in each block of a window, and the features that a network judges them by.

A sitter is one of the window's sources. A walker is nowhere for long enough to be one, so each
block also gives its own best points of the grid.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..front.lines import DIRECTION_RANGE
from .geometry import Geometry
from .mixture import RIVAL, Mixture, Source

_CLOUD = 32
#: Columns are far from independent, so places are weighed at this temperature, times the best
#: gain to this power.
_TEMPERATURE, _TEMPERATURE_POWER = 0.25, 0.7
_TURNS, _USUAL_TURN = np.arange(-16, 16.1, 0.5), 20.0
_LEADS = 0.75
_WALKERS = 3
#: A walker goes about this many metres in a block.
_STRIDE = 0.45


class Candidates(NamedTuple):
    """`gains` has shape (blocks, candidates), and `features` (features, blocks, candidates).

    `points` has shape (blocks, candidates, 3). `clouds` has one more axis before its last, with
    draws from where each candidate may be.
    """

    points: Floats
    clouds: Floats
    gains: Floats
    features: Floats


def candidates(
    geometry: Geometry, mixture: Mixture, sources: Sequence[Source], by_block: Floats, inner: Bools
) -> dict[str, Candidates]:
    """By the name of the network that judges them.

    `sources` has the strongest first, and `by_block` sums the columns of each block. A column
    that is not `inner` lies across a block's edge, and does not show on which side a sitter spoke.
    """
    columns, passing, maps = by_block.argmax(axis=0), list[Source](), []
    for _ in range(_WALKERS):
        maps.append(by_block @ mixture.grid_supports(passing).T * geometry.priors)
        best = maps[-1].argmax(axis=1)[columns]
        passing.append(Source(geometry.points[best], mixture.grid[best, np.arange(len(best))], 0))
    sitting, gains = _sitters(geometry, mixture, sources, passing, by_block)
    walking = _walkers(geometry, np.array(maps), sitting)
    return {"sitters": sitting._replace(gains=(by_block * inner) @ gains.T), "walkers": walking}


def _sitters(
    geometry: Geometry,
    mixture: Mixture,
    sources: Sequence[Source],
    passing: Sequence[Source],
    by_block: Floats,
) -> tuple[Candidates, Floats]:
    """And their gains in each column. Each of `passing` has a point for each column."""
    points, fits, found = (np.array(each) for each in zip(*sources, strict=True))
    rivals = [[o for o in sources if o is not s and o.gain > RIVAL * s.gain] for s in sources]
    clouds = np.array([_cloud(geometry, mixture.grid_gains(each)) for each in rivals])
    gains = np.array(list(map(mixture.column_gains, sources, rivals)))
    alone = np.array([mixture.column_gains(each, ()) for each in sources])

    def beside_walkers(source: Source) -> Floats:
        far = (np.where(_apart(p.point, source.point) > _STRIDE, p.fits, 0) for p in passing)
        return mixture.column_gains(source, [source._replace(fits=each) for each in far])

    unshared = by_block @ np.transpose(list(map(beside_walkers, sources)))
    totals, blockwise = gains.sum(axis=1), by_block @ gains.T
    shares = gains / (totals[:, None] + 1e-6)
    leads = blockwise / (blockwise.max(axis=1, keepdims=True) + 2)
    stronger = (np.cumsum(alone, axis=0) - alone) / (mixture.weights + 1e-6)
    around = np.pad(blockwise, ((1, 1), (0, 0)), "edge")
    opening = np.diff(by_block, axis=1, prepend=0) > 0
    spreads = _apart(clouds, points[:, None]).mean(axis=1)
    gaps = np.where(np.tri(len(points), k=-1), _apart(points[:, None], points), 4).min(axis=1)
    features = (
        # How strong it is: beside its rivals, when it was found, alone, and at its best.
        *map(_log, (totals, found, alone.sum(axis=1), blockwise.max(axis=0), gains.max(axis=1))),
        _log(np.sum(shares * np.maximum(fits, 0), axis=1)),
        # Clutter has a column or two, and a talker many.
        *map(_log, (np.sqrt(gains).sum(axis=1), np.sqrt(blockwise).sum(axis=0))),
        # How strong the first is, and the last.
        *map(_log, (found[0], found[-1], np.arange(len(sources)))),
        # An echo never leads, and comes in the columns of its source. A fan's columns are faint.
        leads.max(axis=0),
        np.sum(shares * _log(np.maximum(stronger, 0)), axis=1),
        shares @ mixture.weights,
        # Its part in this block, past its first column too, and in the blocks around.
        *map(_log, (blockwise, by_block @ alone.T, (by_block - opening) @ gains.T)),
        *map(_log, (around[:-2], around[2:], (by_block @ mixture.weights)[:, None])),
        leads,
        # What is left of that beside each block's best points elsewhere.
        *map(_log, (unshared, unshared.sum(axis=0), np.sqrt(unshared).sum(axis=0))),
        # Where it is: how surely, and how near a stronger source.
        *map(_log, (3 * spreads, 3 * gaps)),
        *_setting(geometry, points, len(by_block)),
    )
    every = (np.broadcast_to(each, (len(by_block), *each.shape)) for each in (points, clouds))
    places, around = every
    if geometry.directions:
        turned = [
            _turned(geometry, mixture, *each, by_block) for each in zip(points, rivals, strict=True)
        ]
        # Only a source near a block's strongest sound is heard clearly enough for that.
        heard = by_block @ alone.T
        leaders = heard > _LEADS * heard.max(axis=1, keepdims=True)
        moves = (np.stack(turned, axis=1) - places) * leaders[..., None]
        places, around = places + moves, around + moves[:, :, None]
    return Candidates(places, around, blockwise, _stacked(features)), gains


def _turned(
    geometry: Geometry, mixture: Mixture, point: Floats, rivals: Sequence[Source], by_block: Floats
) -> Floats:
    """Each block's own best azimuth near `point`: shape (blocks, 3).

    A small array's beam is so broad that neighbours who take turns pass for one source.
    """
    x, y, z = point - geometry.room.centre
    rays = complex(x, y) * np.exp(1j * np.radians(_TURNS))
    near = geometry.room.centre + np.column_stack([rays.real, rays.imag, np.full(len(rays), z)])
    gains = by_block @ mixture.supports_at(near, rivals).T
    return np.asarray(near[np.argmax(gains - (_TURNS / _USUAL_TURN) ** 2, axis=1)])


def _walkers(geometry: Geometry, maps: Floats, sitting: Candidates) -> Candidates:
    """`maps`, shape (walkers, blocks, points), has the gains beside the walkers before."""
    best, blocks = maps.argmax(axis=2).T, np.arange(maps.shape[1])
    own = blocks[:, None]
    points, gains = geometry.points[best], np.max(maps, axis=2).T
    # Its place's gain in each block of the window, with nobody else there.
    lasting = maps[0].T[best]
    alone = lasting[own, np.arange(_WALKERS), own]
    seated = _apart(points[:, :, None], sitting.points[0])
    seat, totals = seated.argmin(axis=2), sitting.gains.sum(axis=0)
    features = [
        *map(_log, (gains, alone, lasting.sum(axis=2) - alone, np.median(lasting, axis=2))),
        *map(_log, (gains[:, :1], gains[:, -1:], np.arange(_WALKERS), totals.max())),
        _log(sitting.gains.sum(axis=1, keepdims=True)),
        # The nearest of the window's sources: how far, and how strong here and in all.
        *map(_log, (3 * seated.min(axis=2), sitting.gains[own, seat], totals[seat])),
        *_setting(geometry, points, len(blocks)),
    ]
    # A walker was a stride away in each of the blocks around.
    for shift in (-2, -1, 1, 2):
        there = (blocks + shift).clip(0, blocks[-1])
        strides = _apart(points[:, :, None], points[there, None]) / (abs(shift) * _STRIDE)
        nearness = (
            np.exp(-4 * np.log(strides + 0.05) ** 2) * (there == blocks + shift)[:, None, None]
        )
        features += [_log(np.max(nearness * gains[there, None], axis=2)), _log(strides.min(axis=2))]
    around = _STRIDE / 3 * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
    return Candidates(points, points[:, :, None] + 2 * around, gains, _stacked(features))


def _setting(geometry: Geometry, points: Floats, blocks: int) -> Iterable[Floats | float]:
    """How steep or near a wall `points` are; the array; and the length of the window."""
    steepness = np.abs(points[..., 2] - geometry.room.centre[2]) / DIRECTION_RANGE
    yield steepness * geometry.directions
    yield geometry.prior(points.reshape(-1, 3)).reshape(steepness.shape)
    yield from (float(geometry.directions), float(geometry.close.mean()))
    yield from np.log([len(geometry.pairs), geometry.reach / geometry.oversampling, blocks])


def _cloud(geometry: Geometry, gains: Floats) -> Floats:
    """Evenly spaced draws from the grid's points, each as likely as its gain makes it."""
    best = gains.max() + 1e-6
    sums = np.cumsum(np.exp((gains - best) / (_TEMPERATURE * best**_TEMPERATURE_POWER)))
    draws = np.searchsorted(sums, (np.arange(_CLOUD) + 0.5) / _CLOUD * sums[-1])
    return np.asarray(geometry.points[draws])


def _apart(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.linalg.norm((first - second)[..., :2], axis=-1))


def _log(values: Floats | Ints) -> Floats:
    return np.asarray(np.log(values + 0.3))


def _stacked(features: Sequence[Floats | float]) -> Floats:
    return np.array(np.broadcast_arrays(*features), np.float32)
