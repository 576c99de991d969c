"""The measurement model: where a pick puts a source, and how much it sounds like a talker."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from stochloc.designs.base import Design
from stochloc.golden.arrays import Floats
from stochloc.golden.front.lines import DIRECTION_RANGE
from stochloc.golden.front.pairs import CLOSE
from stochloc.golden.results import BlockResult, Fix, Pick

from .array import Array
from .gaussian import Gaussian
from .parameters import Parameters
from .places import Places, gives_directions

#: A mouth is about this far from the grid's height: below it if seated, and above if standing.
_HEIGHT_SPREAD = 0.26
#: A fix rests on its echoes, so it is no surer along each axis than a room's walls are measured.
_SURVEY = 0.04
#: What a pick's doubt is held to, in metres, where the pairs say nothing of one axis.
_VAGUEST = 1.0
#: A block's best score, with no echo to speak of and in a lively room.
_DRY, _LIVELY = 0.96, 0.82
#: A talker within `_NEAR` metres of a pair is 6 dB, or 8 levels, fainter from twice as far.
_NEAR, _LOUDER = 0.6, 7
_SAME_BEARING = 0.97
_SNRS = 1e-2, 50.0
_SUREST = 0.998


@dataclass(slots=True)
class Detection:
    """A pick as `seen`. `bias` is the error that no number of picks averages away.

    `evidence` is the log likelihood ratio of a talker to clutter. `lead` is its share of the
    block's best SNR.
    """

    seen: Gaussian
    bias: Gaussian
    height: float
    elevation: float | None
    score: float
    snr: float
    quiet: float
    evidence: float
    lead: float = 1.0
    fix: Fix | None = None


@lru_cache(maxsize=4)
def sensor(design: Design, parameters: Parameters) -> Sensor:
    """Recordings on one design share theirs."""
    return Sensor(design, parameters)


class Sensor:
    """Works out each line's precision once, from how the pairs' paths change around it."""

    def __init__(self, design: Design, parameters: Parameters) -> None:
        self._parameters, self._room = parameters, design.room
        room, array = design.room, Array(design.room, design.pairs)
        self.places = places = Places(array, gives_directions(design))
        plan = places.place_of(design.candidates)
        points = np.column_stack([plan, design.candidates[:, 2]])
        noise = parameters.delay_noise + parameters.delay_noise_slope * array.spacings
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
        radial = parameters.elevation_noise**2 * outwards @ outwards.mT
        coarse = grid + _HEIGHT_SPREAD**2 * aside @ aside.mT

        matrices = noisy, radial, np.broadcast_to(grid, noisy.shape), coarse
        entries = (each.reshape(-1, 4)[:, [0, 1, 3]] for each in matrices)
        elevations = _elevations(design.candidates, array, np.linalg.norm(aside, axis=(1, 2)))
        steepness = (1 - reach / DIRECTION_RANGE) * places.directions
        self._lines: Floats = np.column_stack([plan, pulled, elevations, steepness, *entries])
        self._close_pairs: list[tuple[int, int, list[int], complex]] = []
        for first, second in np.column_stack([array.first, array.second])[close].tolist():
            middle = np.add(room.microphones[first], room.microphones[second]) / 2
            if far := np.flatnonzero(room.distances(middle) > 2 * _NEAR).tolist():
                self._close_pairs.append((first, second, far, complex(*middle[:2])))

    def detect(self, result: BlockResult, usual_score: float) -> list[Detection]:
        """One for each pick, the strongest first. The `usual_score` of a block's best pick tells
        how lively the room is.
        """
        liveliness = min(max(_DRY - usual_score, 0) / (_DRY - _LIVELY), 1)
        found: list[Detection] = []
        for pick in result.picks:
            if pick.fix:
                found.append(self._fixed(pick, pick.fix))
            else:
                found.append(self._of(pick, found, result.levels, liveliness))
        return found

    def _of(
        self, pick: Pick, stronger: list[Detection], levels: tuple[int, ...], liveliness: float
    ) -> Detection:
        """A chip's pick, which has only a line and a score."""
        model, (width, depth, _) = self._parameters, self._room.size
        x, y, dx, dy, elevation, steepness, *entries = self._lines[pick.line].tolist()
        dx, dy = (model.multipath_bias * liveliness * each for each in (dx, dy))
        x, y = min(max(x + dx, 0), width) if dx else x, min(max(y + dy, 0), depth) if dy else y
        noisy, radial, grid, coarse = (Gaussian(x, y, *entries[n : n + 3]) for n in (0, 3, 6, 9))
        snr = _snr(pick)
        seen = grid.plus(radial, 1).plus(noisy, 1 / snr)
        back = self._way_back(seen, stronger[0].seen if stronger else seen, levels) / 2
        seen, coarse = (each.stretched(back.real, back.imag) for each in (seen, coarse))
        evidence = model.snr_exponent * math.log(snr / model.clutter_snr)
        evidence += model.quiet_weight * pick.quiet
        lead = min(snr / stronger[0].snr, 1) if stronger else 1
        if stronger:
            # An echo is fainter than its source, and the more so if it comes steeply.
            evidence += model.echo_exponent * (1 + 2 * steepness) * math.log(lead)
            nearest = min(seen.distance(each.seen) for each in stronger)
            evidence -= model.sidelobe_penalty * math.exp(-nearest)
        bias = coarse.plus(noisy, model.systematic_error**2).stretched(dx, dy)
        angle = None if math.isnan(elevation) else elevation
        height = self._room.height
        return Detection(seen, bias, height, angle, pick.score, snr, pick.quiet, evidence, lead)

    def _fixed(self, pick: Pick, fix: Fix) -> Detection:
        model, room, places = self._parameters, self._room, self.places
        _, _, _, _, elevation, _, *entries = self._lines[pick.line].tolist()
        plan = places.place_of(np.vstack([fix.point, fix.cloud]))
        (x, y), offsets = plan[0].tolist(), plan[1:] - plan[0]
        xx, xy, _, yy = (offsets.T @ offsets * model.fix_inflation**2 / len(offsets)).flat
        bias = Gaussian(x, y, 0, 0, 0).plus(Gaussian(x, y, *entries[:3]), model.systematic_error**2)
        seen = bias.plus(Gaussian(x, y, *entries[3:6]), 1).plus(Gaussian(x, y, xx, xy, yy), 1)
        bias = bias if places.directions else bias.blurred(_SURVEY)
        dx, dy, dz = (fix.point - room.centre).tolist()
        angle = None if math.isnan(elevation) else math.degrees(math.atan2(dz, math.hypot(dx, dy)))
        height = room.height if places.directions else float(fix.point[2])
        chance = min(max(fix.existence, 1 - _SUREST), _SUREST)
        evidence = math.log(chance / (1 - chance))
        return Detection(
            seen, bias, height, angle, pick.score, _snr(pick), pick.quiet, evidence, fix=fix
        )

    def _way_back(self, seen: Gaussian, strongest: Gaussian, levels: tuple[int, ...]) -> complex:
        """The vector to `seen` from beside a close pair that is far louder than the rest, or 0.

        Beside a pair, its delay changes too much across a cell, so a line further out on the same
        bearing can fit better. The pair may also just have more gain, so nobody is moved.
        """
        for first, second, far, middle in self._close_pairs if levels else ():
            if min(levels[first], levels[second]) - max(levels[mic] for mic in far) >= _LOUDER:
                ray, bearing = (complex(each.x, each.y) - middle for each in (seen, strongest))
                if (ray * bearing.conjugate()).real > _SAME_BEARING * abs(ray * bearing):
                    return ray * max(1 - _NEAR / abs(ray), 0)
        return 0


def _snr(pick: Pick) -> float:
    return min(max(pick.score / (1.001 - pick.score), _SNRS[0]), _SNRS[1])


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
