"""Watches a recording for wiring faults, knowing nothing of where the talkers are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room

from .channels import ChannelWatch, Trouble, Troubles
from .coupling import Coupling
from .faults import Verdict, judge_copy
from .levels import Loudness, balance, clipped_share
from .wiring import WiringWatch, named

#: The share of samples that must be clipped for it to be named, and for it to mislead.
_CLIPS = 0.02
_CLIPS_BADLY = 0.25
#: While all is well, this many blocks in a row get only a glance, unless a channel's share of the
#: power moves by more than `_SHIFT` times.
_GLANCES = 7
_SHIFT = 4.0


@dataclass(frozen=True)
class Repair:
    """The microphones to keep, the sign to give each, and a sentence for each fault.

    None is kept where no position can be had. `doubtful` is true where it cannot be relied on.
    Sound that is `flattened` by clipping has no quiet frames to tell speech by.
    """

    kept: tuple[int, ...]
    signs: tuple[int, ...] = ()
    faults: tuple[str, ...] = ()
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
        self._last, self._glances = Repair(()), 0
        self._usual: Floats = np.zeros(0)

    def inspect(self, block: Floats, recorded: Floats | None = None) -> Repair:
        """`block` has shape (samples, microphones). `recorded` is the same before resampling."""
        clipped, shares = clipped_share(block if recorded is None else recorded), balance(block)
        if self._glances and shares is not None and clipped <= _CLIPS:
            moved = (shares / self._usual).tolist()
            if min(moved) > 1 / _SHIFT and max(moved) < _SHIFT:
                self._glances -= 1
                return self._last
        self._last, self._glances = self._examine(block, clipped), 0
        if shares is not None and self._wiring.resting and not self._last.faults:
            self._usual, self._glances = shares, _GLANCES
        return self._last

    def _examine(self, block: Floats, clipped: float) -> Repair:
        room, wiring, levels = self._room, self._wiring, Loudness(block, self._rate)
        self._find_troubles(block, levels)
        self._find_copies(block, levels)
        kept, lost = self._survivors()
        if lost and len(kept) < 3:
            return Repair((), faults=(*lost, "too few microphones are left to locate with"))
        if levels.voiced:
            wiring.listen(block, kept)
            if block.shape[1] == 2:
                self._coupling.listen(block)
        misfits = [wiring.finding.sentence] if wiring.finding.sentence else []
        if wiring.finding.swap:
            return Repair((), faults=(*lost, *misfits))
        doubts = [
            f"{named(room, each)} may be duplicated" for each in self._judged(Verdict.DOUBTFUL)
        ]
        if deaf := [mic for mic in self._channels.doubted if mic in kept]:
            doubts.append(f"{named(room, deaf)} may be dead")
        if self._coupling.found:
            doubts.append("lossy stereo coding seems to have erased the delays; use WAV or FLAC")
        if self._left_out:
            doubts.append(
                f"the room leaves out channels that carry sound, {list(self._left_out)}, which may"
                " be the dead microphones; check its `channels`"
            )
        clipping = ["the recording is clipped; turn the gain down"] * (clipped > _CLIPS)
        inverted = wiring.inverted.tolist()
        flipped = [f"{named(room, [mic])} is inverted" for mic in kept if inverted[mic]]
        return Repair(
            kept,
            signs=tuple(-1 if inverted[mic] else 1 for mic in kept),
            faults=(*lost, *doubts, *misfits, *clipping, *flipped),
            doubtful=bool(doubts or wiring.finding.verdict) or clipped > _CLIPS_BADLY,
            flattened=clipped > _CLIPS_BADLY,
        )

    def _find_troubles(self, block: Floats, levels: Loudness) -> None:
        self._troubles = troubles = self._channels.inspect(block, levels)
        dead = [mic for mic, trouble in troubles.items() if trouble is Trouble.DEAD]
        # A noisy microphone is better than too few.
        if block.shape[1] - len(troubles) < 3:
            self._troubles = dict.fromkeys(dead, Trouble.DEAD)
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

    def _survivors(self) -> tuple[tuple[int, ...], list[str]]:
        """Nothing says which of two copies is the true one, so both go."""
        troubles = sorted(self._troubles.items())
        copied = sorted({mic for pair in self._judged(Verdict.FAULT) for mic in pair})
        lost = [f"{named(self._room, [mic])} {trouble.value}" for mic, trouble in troubles]
        if copied:
            lost.append(f"{named(self._room, copied)} are duplicated: they carry one signal")
        gone = {*self._troubles, *copied}
        return tuple(mic for mic in range(len(self._ever_heard)) if mic not in gone), lost
