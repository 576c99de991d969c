"""One Bernoulli component: the chance that a talker exists, and where it is if so."""

from __future__ import annotations

import math
from copy import copy
from dataclasses import dataclass

from .gaussian import Gaussian
from .parameters import Parameters
from .sensor import Detection

#: A pick beyond this many spreads of a walker is never a track's; nor is a fix, of a sitter.
#: By hand: a wider gate for fixes merges neighbours who take turns at a small array.
_GATE, _FIX_GATE = 3.0, 2.6
#: One pick's share of quiet support may be this much too high. A clear one's is trusted.
QUIET_STRAY, _SOFTNESS, CLEAR_SNR = 0.24, 0.05, 8.0
#: The chance that a fix is right about whether its talker walks.
_MODE_TRUST = 0.9


@dataclass(slots=True, kw_only=True)
class State:
    """A track after one block. `error` is that of its place, for a talker who does exist.

    `astray` is the chance that this place is nobody's, and `one_pick` the error of a single pick.
    """

    label: int
    place: Gaussian
    error: Gaussian
    walks: bool
    height: float
    elevation: float | None
    score: float
    existence: float
    astray: float
    one_pick: float


class Track:
    """Two interacting Kalman filters, for sitting and for walking.

    `existence` is the chance that it is a talker, by its latest picks, and `peak` the highest that
    this has been. `id` is None until it is reported. A track that has just taken a first step from
    a seat has that seat's track as its `parent`.
    """

    def __init__(self, label: int, first: Detection, parameters: Parameters) -> None:
        self._model, self.label = parameters, label
        self.id: int | None = None
        self.parent: Track | None = None
        self._sitter = self._walker = first.seen
        self.existence = self._speech = 0.0
        self.silent_blocks = 0
        walking = _walking(first)
        self._walking = math.sqrt(parameters.switch_probability) if walking is None else walking
        self._velocity = 0j
        self._evidence = self._count = self._weight = self._quiet = 0.0
        self._height, self._elevation = first.height, first.elevation
        self.hits, self.peak = 0, 0.0
        self._note(first, first.evidence)

    @property
    def walks(self) -> bool:
        return self._walking > 0.5

    @property
    def place(self) -> Gaussian:
        return self._walker if self.walks else self._sitter

    @property
    def speaks(self) -> bool:
        return not self.silent_blocks and bool(self._speech > self._model.detection_threshold)

    @property
    def rank(self) -> float:
        """How likely it is to be one of those who speak now, with the benefit of the doubt."""
        miss = (1 - self._model.detection_probability) / 4
        pause = (1 - miss) ** self.silent_blocks
        if self._last.fix:  # it has weighed whether it speaks
            return self._speech * (not self.silent_blocks) + miss * pause * self.existence
        source, speech = _quartered(self._source), _quartered(self._speech)
        now = speech**2 * self._last.lead * (not self.silent_blocks)
        return source * max(self._voiced, 0.35**self.hits) * (pause + now)

    def state(self) -> State:
        model, place, last = self._model, self.place, self._last
        # Errors that are alike from block to block do not average away.
        half = model.covariance_inflation**2 / 2
        error = last.bias.plus(place, half * self._redundancy).plus(last.seen, half)
        # A clear pick that the track did not follow may yet be right.
        doubt = self._speech / 2
        return State(
            label=self.label,
            place=place,
            error=error.stretched(doubt * (last.seen.x - place.x), doubt * (last.seen.y - place.y)),
            walks=self.walks,
            height=self._height,
            elevation=self._elevation,
            score=0.0 if self.silent_blocks else last.score,
            existence=self.existence,
            astray=self._astray,
            one_pick=last.seen.radius,
        )

    def predict(self, rest: int) -> None:
        """Let one block go by. Each filter goes on from whichever is its likelier past. After
        `rest` blocks of silence, the talker sits.
        """
        self.silent_blocks += 1
        if self.silent_blocks > rest:
            self.sit()
            return
        model, walking, sitter, walker = self._model, self._walking, self._sitter, self._walker
        starts, stops = (1 - walking) * model.switch_probability, walking * model.switch_probability
        self._sitter = (walker if stops > 1 - walking else sitter).blurred(model.sitting_noise)
        stride = self._velocity / self.silent_blocks
        ahead = walker.moved(stride.real, stride.imag) if walking - stops > starts else sitter
        self._walker, self._walking = ahead.blurred(model.walking_noise), walking - stops + starts

    def sit(self) -> None:
        self._sitter = self._walker = self.place
        self._walking, self._velocity = 0.0, 0j

    def densities(self, detection: Detection) -> tuple[float, float]:
        """Those of `detection`, for each square metre, as this talker's while sitting and while
        walking. Clutter is no step.
        """
        walker, seen, walking = self._walker, detection.seen, self._walking
        mouth = self._model.resolution / 5  # a head turns and leans
        reach = walker.xx + walker.yy + seen.xx + seen.yy + 2 * mouth**2
        if (seen.x - walker.x) ** 2 + (seen.y - walker.y) ** 2 > _GATE**2 * reach:
            return 0.0, 0.0
        real, seat = _logistic(detection.evidence), self._sitter.blurred(mouth)
        real = real if self.walks else _quartered(real)
        stay, step = (1 - walking) * seat.density(seen), walking * real**2 * walker.density(seen)
        if (says := _walking(detection)) is None:
            return stay, step
        near = seat.misfit(seen) < _FIX_GATE**2  # a fix has no far outliers
        return 2 * (1 - says) * stay * near, 2 * says * step

    def correct(self, detection: Detection, sitting: float, walking: float) -> None:
        """Take in a `detection` that has those `densities`. What may be clutter moves it less."""
        evidence = detection.evidence
        if not detection.fix:  # a fix has already had the benefit of recurring
            evidence += self._model.innovation_weight * math.log1p(sitting + walking)
        seen, doubt, before = detection.seen, 1 + math.exp(-evidence), self._heard_at
        # Nor does a track that may be clutter hold a likelier detection back.
        slack = max(1 / (doubt * self._source) - 1, 0)
        self._sitter, self._walker = (
            each.plus(each, slack).given(seen, doubt) for each in (self._sitter, self._walker)
        )
        self._walking = walking / (sitting + walking)
        stride = complex(self.place.x - before.x, self.place.y - before.y) / self.silent_blocks
        self._velocity = (self._velocity + stride) / 2 * self._walking
        self._note(detection, evidence)

    def spawned(self, label: int) -> Track:
        """A copy that takes the step, while this one keeps the seat."""
        child = copy(self)
        child.label, child.parent, child.hits = label, self, 0
        child._evidence = child._count = child.peak = 0.0
        self.sit()
        return child

    @property
    def _astray(self) -> float:
        """A fix's cloud already holds most of that chance."""
        return float(
            (1 - self.existence) ** 1.5
            if self._last.fix
            else 1 - self.existence * self._speech**0.25
        )

    @property
    def _redundancy(self) -> float:
        """How many of its picks are worth one. Fixes repeat one finding."""
        correlation = 1 if self._last.fix else self._model.evidence_correlation
        return 1 + correlation * (self._count - 1)

    def _note(self, detection: Detection, evidence: float) -> None:
        model, kept = self._model, self._model.forgetting_factor
        self._last, self._heard_at, self.silent_blocks = detection, self.place, 0
        if not self.hits:
            self.origin = detection.seen
        self.hits += 1
        # Tempered likelihood ratios add, so a clear pick is not undone by a faint one.
        tempered = math.exp(evidence * model.evidence_correlation)
        self._evidence, self._count = kept * self._evidence + tempered, kept * self._count + 1
        self._weight = kept * self._weight + math.sqrt(detection.snr)
        share = math.sqrt(detection.snr) / self._weight
        self._quiet += share * (detection.quiet - self._quiet)
        self._height += share * (detection.height - self._height)
        if detection.elevation is None or self._elevation is None:
            self._elevation = detection.elevation
        else:
            self._elevation += share * (detection.elevation - self._elevation)
        # A talker in line with a fan shares its track, so a clear pick speaks for itself.
        trust = detection.snr / (detection.snr + CLEAR_SNR)
        quiet = self._quiet + trust * min(detection.quiet - self._quiet, 0)
        self._voiced = _logistic(
            (model.steady_share + QUIET_STRAY / self._count - quiet) / _SOFTNESS
        )
        pooled = math.log(self._evidence / self._redundancy) / model.evidence_correlation
        self._source = _logistic(pooled)
        now = detection.fix.chance / (detection.fix.existence + 1e-9) if detection.fix else 1
        self._speech = _logistic(evidence) * now * self._voiced
        self.existence = self._source * self._voiced
        self.peak = max(self.peak, self.existence)


def _walking(detection: Detection) -> float | None:
    """The chance that its talker walks, where it says."""
    if detection.fix is None:
        return None
    return _MODE_TRUST if detection.fix.walks else 1 - _MODE_TRUST


def _quartered(chance: float) -> float:
    """At a quarter of its odds, which spreads out chances that are all high."""
    return chance / (4 - 3 * chance)


def _logistic(value: float) -> float:
    return 1 / (1 + math.exp(-value))
