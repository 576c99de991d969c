"""Watches a recording for wiring faults, knowing nothing of where the talkers are."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room

from .channels import ChannelWatch
from .coupling import Coupling
from .faults import Fault, FaultKind, Troubles, Verdict, channels_of, faults_of
from .gathering import Gatherer
from .levels import Loudness, balance, clipped_share
from .pairs import judge_copy
from .wiring import WiringWatch

# All are set by hand: the first two by the errors that clipping causes, and the rest for speed.
#: The share of samples that must be clipped for it to be named, and for it to mislead.
_CLIPS = 0.02
_CLIPS_BADLY = 0.25
#: While all is well, this many blocks in a row get only a glance, unless a channel's share of the
#: power moves by more than `_SHIFT` times.
_GLANCES = 7
_SHIFT = 4.0

_TOO_FEW = Fault(FaultKind.TOO_FEW, "too few microphones are left to locate with")
_CLIPPED = Fault(FaultKind.CLIPPED, "the recording is clipped; turn the gain down")
_LOSSY = Fault(
    FaultKind.LOSSY, "lossy stereo coding seems to have erased the delays; use WAV or FLAC"
)


@dataclass(frozen=True)
class Repair:
    """The microphones to keep, the sign to give each, and the faults.

    None is kept where no position can be had. `doubtful` is true where it cannot be relied on.
    Sound that is `flattened` by clipping has no quiet frames to tell speech by.
    """

    kept: tuple[int, ...]
    signs: tuple[int, ...] = ()
    faults: tuple[Fault, ...] = ()
    doubtful: bool = False
    flattened: bool = False

    def apply(self, block: Floats) -> Floats:
        return block[:, self.kept] * self.signs if self.faults else block


class Monitor:
    """Says, for each block in turn, how to mend it.

    `spares` gives the channels of the recording that carry sound, but that the room leaves out.
    """

    def __init__(
        self, room: Room, rate: float, spares: Callable[[], Sequence[int]] = tuple
    ) -> None:
        self._room, self._rate, self._spares = room, rate, spares
        self._wiring = WiringWatch(room, rate)
        self._coupling = Coupling(rate)
        self._channels = ChannelWatch(room, rate)
        self._troubles: Troubles = {}
        self._ever_heard = np.zeros(len(room.microphones), bool)
        self._left_out: Sequence[int] = ()
        self._copies: dict[tuple[int, int], Verdict] = {}
        self._gatherer = Gatherer(rate)
        self._last, self._glances = Repair(tuple(range(len(room.microphones)))), 0
        self._usual: Floats = np.zeros(0)

    def inspect(self, block: Floats, recorded: Floats | None = None) -> Repair:
        """`block` has shape (samples, microphones). `recorded` is the same before resampling."""
        if (sound := self._gatherer.add(block)) is None:
            return self._last
        clipped, shares = clipped_share(block if recorded is None else recorded), balance(sound)
        if self._glances and shares is not None and clipped <= _CLIPS:
            moved = (shares / self._usual).tolist()
            if min(moved) > 1 / _SHIFT and max(moved) < _SHIFT:
                self._glances -= 1
                return self._last
        self._last, self._glances = self._examine(sound, clipped), 0
        if shares is not None and self._wiring.resting and not self._last.faults:
            self._usual, self._glances = shares, _GLANCES
        return self._last

    def _examine(self, block: Floats, clipped: float) -> Repair:
        room, wiring, levels = self._room, self._wiring, Loudness(block, self._rate)
        self._find_troubles(block, levels)
        self._find_copies(block, levels)
        kept, lost = self._survivors()
        if lost and len(kept) < 3:
            return Repair((), faults=(*lost, _TOO_FEW))
        if levels.voiced:
            wiring.listen(block, kept)
            if block.shape[1] == 2:
                self._coupling.listen(block)
        misfits = [wiring.finding.fault] if wiring.finding.fault else []
        if wiring.finding.swap:
            return Repair((), faults=(*lost, *misfits))
        doubts, clipping = list(self._doubts(kept)), [_CLIPPED] * (clipped > _CLIPS)
        inverted = {mic: FaultKind.INVERTED for mic in kept if wiring.inverted[mic]}
        return Repair(
            kept,
            signs=tuple(-1 if mic in inverted else 1 for mic in kept),
            faults=(*lost, *doubts, *misfits, *clipping, *faults_of(room, inverted)),
            doubtful=bool(doubts or wiring.finding.verdict) or clipped > _CLIPS_BADLY,
            flattened=clipped > _CLIPS_BADLY,
        )

    def _doubts(self, kept: tuple[int, ...]) -> Iterator[Fault]:
        for pair in self._judged(Verdict.DOUBTFUL):
            yield Fault(FaultKind.DUPLICATED, "{} may be duplicated", channels_of(self._room, pair))
        if deaf := [mic for mic in self._channels.doubted if mic in kept]:
            yield Fault(FaultKind.DEAD, "{} may be dead", channels_of(self._room, deaf))
        if self._coupling.found:
            yield _LOSSY
        if self._left_out:
            sentence = (
                f"the room leaves out channels that carry sound, {list(self._left_out)}, which may"
                " be the dead microphones; check its `channels`"
            )
            yield Fault(FaultKind.LEFT_OUT, sentence, self._left_out)

    def _find_troubles(self, block: Floats, levels: Loudness) -> None:
        self._troubles = troubles = self._channels.inspect(block, levels)
        dead = [mic for mic, trouble in troubles.items() if trouble is FaultKind.DEAD]
        # A noisy microphone is better than too few.
        if block.shape[1] - len(troubles) < 3:
            self._troubles = dict.fromkeys(dead, FaultKind.DEAD)
        self._ever_heard |= levels.lively & ~np.isin(range(block.shape[1]), dead)
        never = not self._ever_heard[dead].all()
        self._left_out = (self._left_out or self._spares()) if never else ()

    def _find_copies(self, block: Floats, levels: Loudness) -> None:
        count = block.shape[1]
        pairs = [pair for pair in levels.copies() if not self._troubles.keys() & set(pair)]
        if len(pairs) == count * (count - 1) // 2:
            self._copies = dict.fromkeys(pairs, Verdict.FAULT)
            return
        self._copies = {pair: self._copies.get(pair, Verdict.SOUND) for pair in pairs}
        # A fault stays one while the copy lasts; any other verdict rests on one block's talkers.
        for pair in pairs:
            if levels.voiced and self._copies[pair] is not Verdict.FAULT:
                self._copies[pair] = judge_copy(self._room, block, self._rate, pair, pairs)

    def _judged(self, verdict: Verdict) -> list[tuple[int, int]]:
        return [pair for pair, given in self._copies.items() if given is verdict]

    def _survivors(self) -> tuple[tuple[int, ...], list[Fault]]:
        """Nothing says which of two copies is the true one, so both go."""
        copied = sorted({mic for pair in self._judged(Verdict.FAULT) for mic in pair})
        lost = faults_of(self._room, self._troubles)
        if copied:
            sentence = "{} are duplicated: they carry one signal"
            lost.append(Fault(FaultKind.DUPLICATED, sentence, channels_of(self._room, copied)))
        gone = {*self._troubles, *copied}
        return tuple(mic for mic in range(len(self._ever_heard)) if mic not in gone), lost
