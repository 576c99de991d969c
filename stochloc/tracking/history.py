"""Decides who is who from a whole recording, once the filter has been through it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from stochloc.designs.base import Design

from .parameters import Parameters, fitted
from .reporting import Reporter
from .roster import Roster
from .settling import Sighting
from .talker import Talker
from .track import State


class _Block(NamedTuple):
    states: list[State]
    reporter: Reporter
    doubtful: bool


class History:
    """Keeps the tracks that might be reported in each block, the likeliest first."""

    def __init__(self, design: Design, parameters: Parameters | None = None) -> None:
        self._room, self._model = design.room, parameters or fitted()
        self._seconds = design.block_samples / design.sample_rate
        self._blocks: list[_Block] = []
        self._states: dict[int, list[State]] = defaultdict(list)

    def add(self, states: list[State], reporter: Reporter, doubtful: bool) -> None:
        self._blocks.append(_Block(states, reporter, doubtful))
        for state in states:
            self._states[state.label].append(state)

    def relabel(self, old: int, new: int) -> None:
        for state in self._states.pop(old, ()):
            state.label = new
            self._states[new].append(state)

    def revised(self, talkers: int | None = None) -> Iterator[tuple[Talker, ...]]:
        """Each block's talkers: only people, each under one id and in its smoothed place.

        With `talkers`, each block that has anyone has so many, if the recording does.
        """
        for states in self._states.values():
            self._smooth(states)
        roster = Roster(self._room, self._sightings(), self._model)
        people = roster.people(least=talkers or 0)
        person = {label: n for n, labels in enumerate(people) for label in labels}
        latest = [self._states[labels[0]][0] for labels in people]
        peaks = [max(s.existence for n in labels for s in self._states[n]) for labels in people]
        ids: dict[int, int] = {}
        for states, reporter, doubtful in self._blocks:
            present: dict[int, State] = {}
            for state in states:
                if state.label in person:
                    n = person[state.label]
                    latest[n] = present.setdefault(n, state)
            for n in range(len(people) if talkers and states else 0):
                present.setdefault(n, replace(latest[n], score=0.0))
            yield tuple(
                reporter.talker(
                    replace(s, existence=peaks[n]), ids.setdefault(n, len(ids) + 1), doubtful
                )
                for n, s in sorted([*present.items()][:talkers], key=lambda each: -each[1].score)
            )

    def _smooth(self, states: list[State]) -> None:
        """Rauch, Tung and Striebel's backward pass, with one gain for both axes."""
        noise = self._model.every(self._seconds).sitting_noise
        for later, state in zip(states[:0:-1], states[-2::-1], strict=True):
            if not (later.walks or state.walks):
                spread = state.place.xx + state.place.yy
                gain = spread / (spread + 2 * noise**2)
                state.place = state.place.towards(later.place, gain)
                state.error = state.error.towards(later.error, gain)
                state.height += gain * (later.height - state.height)
                state.astray += gain * min(later.astray - state.astray, 0)
                state.one_pick += gain * (later.one_pick - state.one_pick)

    def _sightings(self) -> Iterator[Sighting]:
        for number, (states, reporter, _) in enumerate(self._blocks):
            start, end = number * self._seconds, (number + 1) * self._seconds
            for state in (each for each in states if each.score):
                yield Sighting.of(reporter.talker(state, state.label, False), start, end)
