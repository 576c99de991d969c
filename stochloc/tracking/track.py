"""One source, carried from block to block: where it is, and whether it is a talker."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence

from .gaussian import Gaussian
from .observations import Observation
from .rule import TrackingRule

#: A talker who has been silent for this many blocks is remembered as they were.
BLOCKS_TO_REST = 3
_STEADY_SLOPE = 20
_TRUSTED_ODDS = 8.0
#: A pick beyond this many spreads of a walker is never a track's.
_REACH = 2.5
_LONGEST_STAND = 12
_FAINTEST = 0.01


class Record:
    """Sums over a track's picks, in which the older count for less."""

    def __init__(self) -> None:
        self.support = self.hits = self.heard = 0.0
        self._recurrence = self._lead = self._quiet = self._says = 0.0

    def add(self, seen: Observation, density: float, rule: TrackingRule) -> None:
        """`density` says how closely the track foretold the pick."""
        odds, quiet, memory = seen.odds, seen.pick.quiet, rule.memory
        voiced, say = odds * (1 - quiet) ** rule.hushed, math.sqrt(odds)
        self.hits, self.heard = memory * self.hits + 1, memory * self.heard + odds
        self.support = memory * self.support + voiced
        self._recurrence = memory * self._recurrence + density * min(voiced, 1)
        self._lead = memory * self._lead + odds * seen.lead
        self._quiet, self._says = memory * self._quiet + say * quiet, memory * self._says + say

    @property
    def quiet(self) -> float:
        return self._quiet / self._says

    def features(self, last: Observation, strongest: float, beside: float) -> tuple[float, ...]:
        """An echo is far fainter than the `strongest` track's support, and comes in its loud
        frames. It often lies `beside` a talker or, on a compact array, at a steep angle.
        """
        lead = self._lead / self.heard
        return (
            1.0,
            math.log(self.support / self.hits + _FAINTEST),
            math.log(last.odds),
            math.log(self.hits),
            math.log1p(self._recurrence),
            math.log(self.support / (strongest + _FAINTEST) + _FAINTEST),
            lead,
            self.quiet,
            beside,
            last.steepness * math.log(lead + _FAINTEST),
        )


class Track:
    """Two Kalman filters: one for a source that stands still, and one for a walker.

    `real` is the chance that it is a talker. Its `merit` is the same with the benefit of the doubt
    on whether it is steady. `id` is None until it is reported.
    """

    def __init__(self, first: Observation, rule: TrackingRule) -> None:
        self._rule = rule
        self._still = self._walker = first.seen
        self._walking, self._stood = rule.walking_at_first, 0
        self.id: int | None = None
        self.record, self.elevation = Record(), first.elevation
        self.real = self.merit = 0.0
        self.features: tuple[float, ...] = ()
        self._note(first, 0)

    @property
    def walks(self) -> bool:
        return self._walking > 0.5

    @property
    def estimate(self) -> Gaussian:
        return self._walker if self.walks else self._still

    def predict(self) -> None:
        """Let one block go by. Each filter goes on from whichever is its likelier past."""
        self.silent_blocks += 1
        if self.silent_blocks > BLOCKS_TO_REST:
            self._still = self._walker = self.estimate
            self._walking = 0.0
            return
        rule, walking, still, walker = self._rule, self._walking, self._still, self._walker
        sets_off, walks_on = (
            (1 - walking) * rule.sets_off / (1 + self._stood / rule.settling),
            walking * (1 - rule.stops),
        )
        self._still = (walker if walking * rule.stops > 1 - walking else still).blurred(rule.sway)
        self._walker = (walker if walks_on > sets_off else still).blurred(rule.step)
        self._walking = sets_off + walks_on

    def densities(self, observation: Observation) -> tuple[float, float] | None:
        """Those of `observation`, for each square metre, if it is this track's as it stands and as
        it walks; None if it is out of reach. A faint pick is seldom a step.
        """
        walker, seen, walking = self._walker, observation.seen, self._walking
        reach = walker.xx + walker.yy + seen.xx + seen.yy
        if (seen.x - walker.x) ** 2 + (seen.y - walker.y) ** 2 > _REACH**2 * reach:
            return None
        step = walking * observation.strength**self._rule.wary
        return (1 - walking) * self._still.density(seen), step and step * walker.density(seen)

    def correct(self, observation: Observation, still: float, walking: float) -> None:
        """Take in an `observation` that has those `densities`."""
        seen, doubt = observation.seen, observation.strength**-self._rule.heed
        self._still, self._walker = self._still.given(seen, doubt), self._walker.given(seen, doubt)
        self._walking = walking / (still + walking)
        self._stood = 0 if self.walks else min(self._stood + 1, _LONGEST_STAND)
        self._note(observation, still + walking)

    def judge(self, tracks: Sequence[Track]) -> None:
        """Work out `real`, beside all the `tracks`."""
        rule, record, place = self._rule, self.record, self.estimate
        strongest, beside = record.support, 0.0
        for other in tracks:
            if other.record.support > record.support:
                # Whoever has fallen silent makes no echo.
                strongest = max(strongest, other.record.support * rule.lingers**other.silent_blocks)
                beside = max(beside, other.real * math.exp(-place.distance(other.estimate)))
        self.features = record.features(self.last, strongest, beside)
        source = _logistic(sum(map(operator.mul, rule.weights, self.features)))
        bar = rule.steady_at_length + (rule.steady - rule.steady_at_length) / record.hits
        # A talker in line with a fan shares its track, so a clear pick speaks for itself.
        trust = self.last.odds / (self.last.odds + _TRUSTED_ODDS)
        quiet = record.quiet + trust * min(self.last.pick.quiet - record.quiet, 0)
        speaks = _logistic(_STEADY_SLOPE * (bar - quiet))
        self.real, self.merit = source * speaks, source * max(speaks, rule.benefit**record.hits)

    def _note(self, observation: Observation, density: float) -> None:
        self.last, self.silent_blocks = observation, 0
        self.record.add(observation, density, self._rule)
        if observation.elevation is None or self.elevation is None:
            self.elevation = observation.elevation
        else:
            share = observation.odds / self.record.heard
            self.elevation += share * (observation.elevation - self.elevation)


def _logistic(value: float) -> float:
    return 1 / (1 + math.exp(-value))
