"""Estimates how well an array will locate one talker at each spot, from its geometry alone."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from stochloc.designs.base import Design
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import require_range
from stochloc.golden.room import Room
from stochloc.tracking.array import Array
from stochloc.tracking.places import Places, gives_directions

DEFAULT_TOLERANCE = 0.005

# All are set by hand.
#: These keep the estimate within seconds.
_TRIALS, _MAX_CELLS = 48, 4096
#: The standard deviation of a mouth's height about the grid's, in metres.
_HEIGHT_SPREAD = 0.1
#: The error in a path difference for one talker, in metres: in a dry room, and for each second
#: of RT60.
_DRY_NOISE = 0.0005
_ECHO_NOISE = 0.025


@dataclass(frozen=True, kw_only=True)
class ExpectedError:
    """Mean errors for a talker in each cell of `room`, each of shape `room.shape`.

    `exact` holds if the microphones are just where the room says, and `mismeasured` if each
    coordinate is off by `tolerance` metres, RMS. They are in metres or, if the array gives only
    `directions`, in degrees. `mirrored` is the share of the room that has a mirror image; an
    answer at the image counts as right.
    """

    room: Room
    exact: Floats
    mismeasured: Floats
    tolerance: float
    directions: bool
    mirrored: float


def estimate_error(design: Design, tolerance: float) -> ExpectedError:
    """A grid of over `_MAX_CELLS` cells is estimated on a coarser one."""
    require_range("the tolerance, in metres,", tolerance, 0, 1)
    room = design.room
    coarse = math.sqrt(room.size[0] * room.size[1] / _MAX_CELLS)
    room = dataclasses.replace(room, cell=min(max(room.cell, coarse), *room.size[:2]))
    places = Places(Array(room, design.pairs), gives_directions(design))
    mirrored = 0.0
    if places.array.normal is not None:
        images = [places.mirror_of(places.place_of(cell)) for cell in room.cells]
        mirrored = float(np.mean([image is not None for image in images]))
    return ExpectedError(
        room=room,
        exact=_mean_errors(places, 0.0),
        mismeasured=_mean_errors(places, tolerance),
        tolerance=tolerance,
        directions=places.directions,
        mirrored=mirrored,
    )


def _mean_errors(places: Places, tolerance: float) -> Floats:
    """Draw talkers, misplace the microphones, add noise, and take the place that fits best."""
    array, room, rng = places.array, places.array.room, np.random.default_rng(0)
    noise = _DRY_NOISE + _ECHO_NOISE * (room.rt60 or 0)
    candidates = places.raised(places.points)
    paths = array.paths(candidates)
    weights = 1 / (noise**2 + 0.002**2 + (array.slopes(candidates) * places.spacing) ** 2 / 12)
    # The weighted square of the misfit, expanded, is one matrix product for all talkers.
    terms = np.column_stack([weights, -2 * weights * paths, np.sum(weights * paths**2, axis=1)])
    total = np.zeros(len(room.cells))
    for _ in range(_TRIALS):
        shifts = (rng.random(room.cells.shape) - 0.5) * room.cell
        shifts[:, 2] = rng.normal(0, _HEIGHT_SPREAD, len(shifts))
        talkers = room.cells + shifts
        microphones = rng.normal(room.microphones, tolerance)
        distances = np.linalg.norm(talkers[:, None] - microphones, axis=-1)
        heard = rng.normal(distances[:, array.first] - distances[:, array.second], noise)
        misfits = np.column_stack([heard**2, heard, np.ones(len(heard))]) @ terms.T
        found = places.points[misfits.argmin(axis=1)]
        answers = [found] if array.normal is None else [found, array.reflect(found)]
        total += np.min([_errors(places, talkers[:, :2], answer) for answer in answers], axis=0)
    return (total / _TRIALS).reshape(room.shape)


def _errors(places: Places, truth: Floats, found: Floats) -> Floats:
    if places.directions:
        return places.array.turns(
            places.array.room.azimuths(truth), places.array.room.azimuths(found)
        )
    return np.asarray(np.linalg.norm(truth - found, axis=-1))
