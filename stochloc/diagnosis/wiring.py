"""Judges the order, timing and polarity of the channels, from time to time as speech comes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room

from . import misfit, pairs
from .faults import Fault, FaultKind, Verdict, channels_of, named
from .hearing import Hearing
from .misfit import Judgement, Misfit

# All are set by hand, for speed.
#: Spectra are summed over a round of voiced blocks, and judged after this many. A round ends early
#: if it confirms the wiring. Cables seldom change, so each rest between rounds is a longer one.
#: Rests count only the blocks that the monitor looks at in full.
_JUDGED_AT = (1, 3, 8)
_FIRST_REST, _LONGEST_REST = 8, 32
_REMEDY = "`stochloc check REC --at X,Y` finds their order"


@lru_cache(maxsize=8)
def keeping(room: Room, kept: tuple[int, ...]) -> Room:
    """The room with only the microphones numbered in `kept`, from 0."""
    microphones = tuple(room.microphones[mic] for mic in kept)
    return replace(room, microphones=microphones, channels=channels_of(room, kept))


@dataclass(frozen=True)
class Finding:
    """What is wrong with the delays. A sure swap leaves them of no use at all."""

    verdict: Verdict = Verdict.SOUND
    fault: Fault | None = None
    swap: bool = False


class WiringWatch:
    """Holds the latest `finding`, and marks the microphones that are `inverted`.

    Two talkers or an echo can mimic a fault for a moment, so the finding has its fault only if
    it is a sure swap, is sure and was suspected before, or has lasted a round.
    """

    def __init__(self, room: Room, rate: float) -> None:
        self._room, self._rate = room, rate
        self._hearing: Hearing | None = None
        self._resting, self._rest = 0, _FIRST_REST
        self._settled = False
        self.finding = Finding()
        self.inverted = np.zeros(len(room.microphones), bool)

    @property
    def resting(self) -> bool:
        return self._resting > 0

    def listen(self, block: Floats, kept: tuple[int, ...]) -> None:
        """Take in a voiced block, shape (samples, microphones), of which those `kept` are sound."""
        if self._resting:
            self._resting -= 1
            return
        hearing = self._hearing = self._hearing or Hearing(self._room, self._rate, block.shape[1])
        hearing.add(block)
        if hearing.blocks not in _JUDGED_AT:
            return
        room, last = keeping(self._room, kept), hearing.blocks == _JUDGED_AT[-1]
        agreement = hearing.agreement()[np.ix_(kept, kept)]
        correlations = hearing.correlations(kept, misfit.reach(room))
        judged = misfit.judge(room, correlations)
        found = _finding(room, judged, agreement)
        inverted = None if found.verdict else pairs.inverted(room, agreement, correlations, last)
        if inverted is not None or (last and not found.verdict):
            self.inverted[list(kept)] = False if inverted is None else inverted
        ends = last or (judged.confirmed and inverted is not None)
        # What a whole round has found stands until the next one ends.
        if ends or not (self._settled and self.finding.fault):
            sure, again = found.verdict is Verdict.FAULT, bool(self.finding.verdict)
            said = (sure and found.swap) or (again and (sure or last))
            self.finding = found if said else Finding(found.verdict)
        if ends:
            self._hearing, self._settled = None, True
            if not found.verdict:
                self._resting, self._rest = self._rest, min(4 * self._rest, _LONGEST_REST)


def _finding(room: Room, judged: Judgement, agreement: Floats) -> Finding:
    """Strange neighbours show a swap, and the delays can say which one it is."""
    odd, strangers = pairs.strangers(room, agreement)
    verdict, misfits = max(judged.verdict, odd), judged.misfits if judged.verdict else ()
    if not verdict:
        return Finding()
    swaps = [channels_of(room, m.microphones) for m in misfits if m.cause is FaultKind.SWAPPED]
    others = [each for each in misfits if each.cause is not FaultKind.SWAPPED]
    if others and not odd:
        sentence = _sentence(others[0]) + (
            f", or else {named(swaps[0])} are swapped" if swaps else ""
        )
        return Finding(
            verdict, Fault(others[0].cause, sentence, channels_of(room, others[0].microphones))
        )
    alike = [channels_of(room, pair) for pair in strangers]
    who = ", or ".join(map(named, swaps))
    who = who or f"{', and '.join(map(named, alike))} sound like neighbours, so two"
    sure = verdict is Verdict.FAULT
    sentence = f"{who} seem to be swapped; {_REMEDY}" if sure else f"{who} may be swapped"
    channels = sorted({channel for pair in swaps or alike for channel in pair})
    return Finding(verdict, Fault(FaultKind.SWAPPED, sentence, channels), swap=sure)


def _sentence(found: Misfit) -> str:
    if found.cause is FaultKind.LATE:
        return "{} seem to be late, as from a second sound card"
    if found.cause is FaultKind.SPACING:
        way = "farther apart" if found.wider else "closer together"
        return f"the spacing seems wrong: the microphones sound {way} than the room file says"
    return "the speech fits no place; check the microphones' positions and the channels' order"
