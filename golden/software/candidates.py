"""Who may be speaking in each block of a window, and the features that a network judges them by.

A sitter is one of the mixture's sources, and a walker is one of the best paths through the grid.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..front.lines import DIRECTION_RANGE
from .geometry import Geometry
from .mixture import RIVAL, Mixture, Source
from .parameters import SPAN, STEP
from .spans import Spans
from .walks import Walk

#: A source's azimuth is sought again in each block, at these degrees from its own, with a
#: penalty that reaches 1 at the second. It must have the third share of the block's best gain.
_TURNS, _USUAL_TURN, _LEADS = np.arange(-16, 16.1, 0.5), 20.0, 0.75
#: Places within so many metres share their evidence.
_NEAR = 0.45
#: Where a walker may be, about its path.
_AROUND_A_PATH = 0.3 * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])


class Levels(NamedTuple):
    """How many decibels each frame is `over` the window's floor, and `under` its loud speech."""

    over: Floats
    under: Floats


class Candidates(NamedTuple):
    """`gains` has shape (blocks, candidates), and `features` (features, blocks, candidates).

    `points` has shape (blocks, candidates, 3). `clouds` has one more axis before its last, with
    draws from where each candidate may be. `faintness` is how far `under` it is in each block.
    """

    points: Floats
    clouds: Floats
    gains: Floats
    features: Floats
    faintness: Floats


def sitters(
    geometry: Geometry,
    mixture: Mixture,
    sources: Sequence[Source],
    walks: Sequence[Walk],
    spans: Spans,
    levels: Levels,
) -> Candidates:
    """`sources` has the strongest first."""
    _, fits, found = (np.array(each) for each in zip(*sources, strict=True))
    rivals = [[o for o in sources if o is not s and o.gain > RIVAL * s.gain] for s in sources]
    clouds = np.array(list(map(mixture.cloud, rivals, sources)))
    # The draw nearest to the others errs least on average.
    nearest = _apart(clouds[:, None], clouds[:, :, None]).sum(axis=2).argmin(axis=1)
    points, in_span = clouds[np.arange(len(clouds)), nearest], spans.frames()
    gains = np.array(list(map(mixture.frame_gains, sources, rivals)))
    alone = np.array([mixture.frame_gains(each, ()) for each in sources])
    totals, blockwise = gains.sum(axis=1), in_span @ gains.T
    shares = gains / (totals[:, None] + 1e-6)
    leads = blockwise / (blockwise.max(axis=1, keepdims=True) + 2)
    stronger = _log(np.maximum(np.cumsum(alone, axis=0) - alone, 0) / (mixture.weights + 1e-6))
    pairs = np.einsum("spf,sf->sp", list(map(mixture.pair_evidences, sources)), shares)
    gaps = np.where(np.tri(len(points), k=-1), _apart(points[:, None], points), 4).min(axis=1)
    features = (
        # How strong it is: beside its rivals, when it was found, alone, and at its best.
        *map(_log, (totals, found, alone.sum(axis=1), blockwise.max(axis=0), gains.max(axis=1))),
        _log(np.sum(shares * np.maximum(fits, 0), axis=1)),
        # Clutter has a frame or two, and a talker many.
        *map(_log, (np.sqrt(gains).sum(axis=1), np.sqrt(blockwise).mean(axis=0))),
        # How strong the first is, and the last.
        *map(_log, (found[0], found[-1], np.arange(len(sources)))),
        # An echo never leads, and comes in the frames of its source, or just after them.
        leads.max(axis=0),
        *(np.sum(shares * np.roll(stronger, n, axis=1), axis=1) for n in (-1, 0, 1)),
        # A fan is in every frame, and most of all in the faint ones.
        *(shares @ mixture.weights, np.arcsinh(np.median(fits, axis=1))),
        np.arcsinh(fits @ (faint := (1 - mixture.weights) ** 4) / faint.sum()),
        *_loudness(gains, in_span, levels),
        # A ghost has the evidence of only some pairs.
        *(each(pairs, axis=1) * len(pairs.T) ** 0.5 for each in (np.min, np.mean, np.std)),
        # Its part in this block, and in those around.
        *map(_log, (blockwise, in_span @ alone.T, (in_span @ mixture.weights)[:, None])),
        *(_log(spans.frames(shift) @ gains.T) for shift in (-1, 0.1, 1)),
        leads,
        *_beside_walks(mixture, sources, walks, in_span),
        # Where it is: how surely, and how near a stronger source.
        *map(_log, (3 * _apart(clouds, points[:, None]).mean(axis=1), 3 * gaps)),
        *_setting(geometry, points, spans),
    )
    places, around = (np.broadcast_to(e, (spans.blocks, *e.shape)) for e in (points, clouds))
    if geometry.directions:
        turned = [_turned(geometry, mixture, *e, in_span) for e in zip(points, rivals, strict=True)]
        heard = in_span @ alone.T
        leaders = heard > _LEADS * heard.max(axis=1, keepdims=True)
        moves = (np.stack(turned, axis=1) - places) * leaders[..., None]
        places, around = places + moves, around + moves[:, :, None]
    return _candidates(places, around, gains, features, spans, levels)


def _beside_walks(
    mixture: Mixture, sources: Sequence[Source], walks: Sequence[Walk], in_span: Floats
) -> Iterable[Floats]:
    """What is left of each source beside the walks, and how the walk that passes it behaves."""
    paths = np.array([each.source.point for each in walks])
    away = _apart(np.array([each.point for each in sources])[:, None, None], paths)
    left, fits = [], np.array([each.source.fits for each in walks])
    for source, far in zip(sources, np.where(away > _NEAR, fits, 0), strict=True):
        left.append(mixture.frame_gains(source, [source._replace(fits=each) for each in far]))
    unshared = in_span @ np.transpose(left)
    yield from map(_log, (unshared, unshared.sum(axis=0)))
    gains = np.array([mixture.frame_gains(each.source, ()) for each in walks])
    near = np.exp(-((away / _NEAR) ** 2))
    passing = np.sum(near * gains, axis=2).argmax(axis=1)
    near, away = (each[np.arange(len(sources)), passing] for each in (near, away))
    gains, seated = gains[passing], np.array([w.seated.sum(axis=1).max() for w in walks])[passing]
    yield from map(_log, (np.sum(near * gains, axis=1), gains.sum(axis=1), seated))
    yield _log(3 * np.sum(away * gains, axis=1) / (gains.sum(axis=1) + 1e-6))
    yield _log(in_span @ (near * gains).T)


def _turned(
    geometry: Geometry, mixture: Mixture, point: Floats, rivals: Sequence[Source], in_span: Floats
) -> Floats:
    """Each block's own best azimuth near `point`: shape (blocks, 3).

    A small array's beam is so broad that neighbours who take turns pass for one source.
    """
    x, y, z = point - geometry.room.centre
    rays = complex(x, y) * np.exp(1j * np.radians(_TURNS))
    near = geometry.room.centre + np.column_stack([rays.real, rays.imag, np.full(len(rays), z)])
    gains = in_span @ mixture.supports_at(near, rivals).T
    return np.asarray(near[np.argmax(gains - (_TURNS / _USUAL_TURN) ** 2, axis=1)])


def walkers(
    geometry: Geometry,
    mixture: Mixture,
    walks: Sequence[Walk],
    sitting: Candidates,
    spans: Spans,
    levels: Levels,
) -> Candidates:
    sources, paths = [each.source for each in walks], geometry.points[[w.places for w in walks]]
    rivals = [[o for o in sources if o is not s] for s in sources]
    gains = np.array(list(map(mixture.frame_gains, sources, rivals)))
    alone = np.array([mixture.frame_gains(each, ()) for each in sources])
    means = (spans.by_step(shift) * (STEP / SPAN) for shift in (-1, 0, 1))
    before, points, after = ((each @ paths).swapaxes(0, 1) for each in means)
    in_span, by_step, totals = spans.frames(), spans.by_step(), gains.sum(axis=1)
    blockwise, seats = in_span @ gains.T, np.array([each.seated for each in walks])
    seated = seats.sum(axis=2)
    middles = paths[np.arange(len(walks)), seated.argmax(axis=1), None]
    ranging = _apart(np.array([each.point for each in sources]), middles) * gains
    gaps = _apart(points[:, :, None], sitting.points[0])
    seat, sat = gaps.argmin(axis=2), sitting.gains
    features = (
        # How strong it is, in all and here, and how steadily so.
        *map(_log, (totals, alone.sum(axis=1), np.array([each.gain for each in sources]))),
        *map(_log, (blockwise, in_span @ alone.T, np.median(blockwise, axis=0))),
        *(_log(spans.frames(shift) @ gains.T) for shift in (-1, 1)),
        *map(_log, (np.sqrt(gains).sum(axis=1), np.arange(len(walks)), totals.max(), totals.min())),
        *_loudness(gains, in_span, levels),
        # What it would gain by sitting still: at its best place, and at this block's.
        *map(_log, (seated.max(axis=1), by_step @ seated.T)),
        *(
            _log(np.einsum("bp,wps,bs->bw", by_step, seats, spans.by_step(n)))
            for n in (-2, -1, 1, 2)
        ),
        # How far it goes: in all, and around this block.
        _log(3 * ranging.sum(axis=1) / (totals + 1e-6)),
        *(_log(3 * _apart(*ends)) for ends in ((before, points), (points, after), (before, after))),
        _log(3 * _apart(before, after).mean(axis=0)),
        # The window's sitters: the nearest, and the strongest.
        *map(_log, (3 * gaps.min(axis=2), np.take_along_axis(sat, seat, 1), sat.sum(axis=0)[seat])),
        *map(_log, (sat.sum(axis=0).max(), sat.sum(axis=1, keepdims=True))),
        _log(3 * np.sum(gaps.min(axis=2) * blockwise, axis=0) / (blockwise.sum(axis=0) + 1e-6)),
        *_setting(geometry, points, spans),
    )
    clouds = points[:, :, None] + _AROUND_A_PATH
    return _candidates(points, clouds, gains, features, spans, levels)


def _loudness(gains: Floats, in_span: Floats, levels: Levels) -> Iterable[Floats]:
    """Of each candidate's own frames, in the window and in each block. A fan's are at the floor."""
    for level in levels:
        yield from (_mean(level, gains, each) / 10 for each in (in_span.max(axis=0), in_span))


def _mean(values: Floats, gains: Floats, frames: Floats) -> Floats:
    return np.asarray(frames @ (gains * values).T / (frames @ gains.T + 1e-3))


def _setting(geometry: Geometry, points: Floats, spans: Spans) -> Iterable[Floats | float]:
    """How steep or near a wall `points` are; the array; and the length of the window."""
    steepness = np.abs(points[..., 2] - geometry.room.centre[2]) / DIRECTION_RANGE
    yield steepness * geometry.directions
    yield geometry.prior(points.reshape(-1, 3)).reshape(steepness.shape)
    yield from (float(geometry.directions), float(geometry.close.mean()))
    widest, length = geometry.reach / geometry.oversampling, max(spans.length / SPAN, 1)
    yield from np.log([len(geometry.pairs), widest, length])


def _apart(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.hypot(first[..., 0] - second[..., 0], first[..., 1] - second[..., 1]))


def _log(values: Floats | Ints) -> Floats:
    return np.asarray(np.log(values + 0.3))


def _candidates(
    points: Floats,
    clouds: Floats,
    gains: Floats,
    features: Sequence[Floats | float],
    spans: Spans,
    levels: Levels,
) -> Candidates:
    own, stacked = spans.own, np.empty((len(features), *points.shape[:2]), np.float32)
    for row, feature in zip(stacked, features, strict=True):
        row[:] = feature
    return Candidates(
        points,
        clouds,
        own @ gains.T * (SPAN / spans.block),
        stacked,
        _mean(levels.under, gains, own),
    )
