"""What one pick says: where, and how precisely."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from stochloc.designs.base import Design
from stochloc.golden.arrays import Floats
from stochloc.golden.front.lines import DIRECTION_RANGE
from stochloc.golden.front.pairs import CLOSE
from stochloc.golden.results import BlockResult, Pick

from .array import Array
from .gaussian import Gaussian
from .nearness import Nearness
from .places import Places, gives_directions
from .rule import TrackingRule

#: A mouth is about this far from the grid's height: below it if seated, and above if standing.
_HEIGHT_SPREAD = 0.26
#: What a pick's doubt is held to, in metres, where the pairs say nothing of one axis.
_VAGUEST = 1.0
#: A block's best score, with no echo to speak of and in a lively room.
_DRY, _LIVELY = 0.96, 0.82
_CLEAR_ODDS = 2.0
#: A pick this near a wall, in metres, may have been pushed from it.
_BY_A_WALL = 1.2
_ODDS = 1e-2, 50.0


@dataclass(slots=True)
class Observation:
    """A pick as `seen`. `bias` is the error that no number of picks averages away.

    `odds` are its score's, and `lead` is their share of the block's best. `strength` is 1 for a
    pick that is clear enough to take at its word, and less for a fainter one. `steepness` is 1
    for a direction straight up or down, and 0 for a level one or a place.
    """

    pick: Pick
    seen: Gaussian
    bias: Gaussian
    elevation: float | None
    odds: float
    lead: float
    strength: float
    steepness: float


@lru_cache(maxsize=4)
def observer(design: Design, rule: TrackingRule) -> Observer:
    """Recordings on one design share theirs."""
    return Observer(design, rule)


class Observer:
    """Works out each line's precision once, from how the pairs' paths change around it."""

    def __init__(self, design: Design, rule: TrackingRule) -> None:
        self._rule, room = rule, design.room
        array = Array(room, design.pairs)
        self.places = places = Places(array, gives_directions(design))
        plan = places.place_of(design.candidates)
        points = np.column_stack([plan, design.candidates[:, 2]])
        noise = rule.path_noise + rule.spacing_noise * array.spacings
        if places.directions:
            baselines = np.subtract(*np.array(room.microphones)[[array.first, array.second]])
            gradients = np.tile(baselines * [1, 1, 0] / DIRECTION_RANGE, (len(plan), 1, 1))
        else:
            gradients = array.gradients(points)
        # The pairs of one pick do not err apart, so together they count as two.
        weights = min(2 / len(noise), 1) / noise[:, None] ** 2
        flat, upright = gradients[..., :2], gradients[..., 2:]
        noisy = np.linalg.inv(flat.mT @ (weights * flat) + np.eye(2) / _VAGUEST**2)
        # How far a pick moves in the plan for each metre of error in each pair's path.
        moves = noisy @ (weights * flat).mT
        aside = moves @ upright
        close = (array.spacings <= CLOSE) & (not places.directions)
        pulled = (moves @ (array.paths(points) * close)[..., None])[..., 0] * design.gauges_echo
        grid = np.eye(2) * places.spacing**2 / 12
        reach = np.linalg.norm(plan - room.centre[:2], axis=1, keepdims=True) + 1e-9
        outwards = ((plan - room.centre[:2]) / reach)[..., None] * places.directions
        rough = grid + rule.radial_noise**2 * outwards @ outwards.mT
        clearance = np.minimum(plan, room.size[:2] - plan).min(axis=1)[:, None, None]
        by_walls = (clearance < _BY_A_WALL) & (not places.directions)
        echoed = np.where(by_walls, rule.bias_by_walls, rule.bias) ** 2 * noisy
        bias = grid + _HEIGHT_SPREAD**2 * aside @ aside.mT + echoed

        entries = (each.reshape(-1, 4)[:, [0, 1, 3]] for each in (noisy, rough, bias))
        elevations = _elevations(design.candidates, array, np.linalg.norm(aside, axis=(1, 2)))
        steepness = (1 - reach / DIRECTION_RANGE) * places.directions
        self._lines: Floats = np.column_stack([plan, pulled, elevations, steepness, *entries])
        self._width, self._depth, _ = room.size
        self._nearness = Nearness(array, close, rule)

    def observe(self, result: BlockResult) -> list[Observation]:
        """One for each pick, the strongest first."""
        rule, found = self._rule, list[Observation]()
        if not result.picks:
            return found
        pull = rule.pull * min(max(_DRY - result.picks[0].score, 0) / (_DRY - _LIVELY), 1)
        nearby = self._nearness.pair(result.levels)
        for pick in result.picks:
            x, y, dx, dy, elevation, steepness, *entries = self._lines[pick.line].tolist()
            x = min(max(x + pull * dx, 0), self._width) if dx else x
            y = min(max(y + pull * dy, 0), self._depth) if dy else y
            odds = min(max(pick.score / (1.001 - pick.score), _ODDS[0]), _ODDS[1])
            noisy, rough = Gaussian(x, y, *entries[:3]), Gaussian(x, y, *entries[3:6])
            seen, unsure = rough.plus(noisy, odds ** (-2 * rule.clearer)), pull * rule.pull_doubt
            bias = Gaussian(x, y, *entries[6:]).stretched(unsure * dx, unsure * dy)
            if nearby is not None:
                seen = self._nearness.doubted(seen, found[0].seen if found else seen, nearby)
            elevation = None if math.isnan(elevation) else elevation
            lead, strength = odds / found[0].odds if found else 1.0, min(odds / _CLEAR_ODDS, 1)
            found.append(Observation(pick, seen, bias, elevation, odds, lead, strength, steepness))
        return found


def _elevations(lines: Floats, array: Array, aside: Floats) -> Floats:
    """In degrees, and NaN where the array cannot tell.

    It can where the lines are directions. It also can where it is small, and a higher mouth would
    seem well `aside`: the cell is then wrong, but the direction to it is right.
    """
    room = array.room
    rays = lines - room.centre
    told = np.ptp(lines[:, 2]) > 0 or (np.linalg.norm(rays, axis=1) > 2 * array.aperture) & (
        aside > 0.5
    )
    told &= np.linalg.matrix_rank(room.microphones - room.centre, tol=1e-3) > 1
    return np.where(told, np.degrees(np.arctan2(rays[:, 2], np.hypot(*rays[:, :2].T))), np.nan)
