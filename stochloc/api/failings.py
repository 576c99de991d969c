"""Chooses the microphones to separate with where some fail, and says what was done."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from stochloc.diagnosis.channels import failures
from stochloc.diagnosis.faults import FaultKind, Troubles, faults_of
from stochloc.eda.progress import log
from stochloc.files.audio import Recording
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError
from stochloc.golden.room import Room
from stochloc.separation.geometry import confusable, subarray
from stochloc.tracking.turns import joined

# Both are set by hand, on planted faults.
#: Filters learn best from a whole piece, so one that fails for this share is left out of all of it.
#: Noise hides behind speech, and lasts about this many times as long as it shows.
_LASTING, _HIDDEN = 0.25, 2.5
_WITHHELD = "the voices are silent there"


class Stretch(NamedTuple):
    """From sample `start` to `stop`, some microphones have `troubles`."""

    start: int
    stop: int
    troubles: Troubles


class Failings:
    """For one recording, of talkers who stay at `positions`."""

    def __init__(self, recording: Recording, room: Room, positions: Floats) -> None:
        self._positions = positions
        self._name, self._rate, self._room = recording.name, recording.rate, room
        self._faults: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        self._separated = False

    def find(self, piece: Floats) -> tuple[Troubles, list[Stretch]]:
        """The microphones to leave out of all of `piece` (microphones, samples), and of parts."""
        found = failures(piece, self._rate, self._room)
        # A noisy microphone is better than too few.
        if not self._enough({each.microphone: each.trouble for each in found}):
            found = [each for each in found if each.trouble is FaultKind.DEAD]
        lost = np.zeros(len(piece))
        for mic, trouble, start, stop in found:
            lost[mic] += (
                (stop - start) / piece.shape[1] * (1 if trouble is FaultKind.DEAD else _HIDDEN)
            )
        lasting = {mic: trouble for mic, trouble, *_ in found[::-1] if lost[mic] > _LASTING}
        if not self._enough(lasting):
            lasting = {mic: trouble for mic, trouble in lasting.items() if lost[mic] >= 1}
        brief: list[Stretch] = []
        for mic, trouble, start, stop in sorted(found, key=lambda each: each.start):
            if mic in lasting:
                continue
            if brief and start <= brief[-1].stop:
                last = brief.pop()
                brief.append(
                    Stretch(last.start, max(last.stop, stop), last.troubles | {mic: trouble})
                )
            else:
                brief.append(Stretch(start, stop, {mic: trouble}))
        return lasting, brief

    def usable(self, audio: Floats, start: int, troubles: Troubles) -> list[int]:
        """The microphones to use for `audio`, which begins at sample `start`; none if too few."""
        live = self._live(troubles)
        fault = ", ".join(faults_of(self._room, troubles))
        if not self._enough(troubles):
            fault, outcome = f"{fault}, which leaves too few microphones", _WITHHELD
        elif all(np.array_equal(audio[other], audio[live[0]]) for other in live[1:]):
            fault, outcome = "the channels all carry one signal", _WITHHELD
        else:
            outcome = "the other microphones are used"
        if fault:
            span = start / self._rate, (start + audio.shape[1]) / self._rate
            self._faults[fault, outcome].append(span)
        self._separated |= outcome != _WITHHELD
        return [] if outcome == _WITHHELD else live

    def report(self) -> None:
        """Name each fault once, or refuse a recording of which the faults left nothing."""
        for fault, outcome in self._faults:
            if outcome == _WITHHELD and not self._separated:
                raise InputError(f"{self._name}: {fault}")
        for (fault, outcome), spans in self._faults.items():
            (start, end), *others = joined(spans)
            again = f" and in {len(others)} later stretches" if others else ""
            log.warning(
                "%s: from %.1f to %.1f s%s, %s; %s", self._name, start, end, again, fault, outcome
            )

    def _live(self, troubles: Troubles) -> list[int]:
        return [mic for mic in range(len(self._room.microphones)) if mic not in troubles]

    def _enough(self, troubles: Troubles) -> bool:
        live = self._live(troubles)
        return not troubles or (
            len(live) > 1 and not confusable(subarray(self._room, live), self._positions)
        )
