"""Decides whose each pick is, and which tracks to report."""

from __future__ import annotations

from stochloc.designs.base import Design
from stochloc.golden.results import BlockResult

from .observations import Observation, observer
from .reporting import Reporter
from .rule import TrackingRule
from .talker import Talker
from .track import Track

MAX_TRACKS = 16

#: A track that is less likely than this to be a talker lasts only while it is heard now and then.
_LIKELY = 0.5
_PATIENCE = 9
#: What a track's claim to a pick is worth beyond its chance of being a talker.
_LEAST_CLAIM = 0.2
#: Of two silent talkers, the one who spoke last ranks higher, by this factor for each block.
_FADING = 0.93


class Tracker:
    """Follows the talkers of one recording. Its state never grows past `MAX_TRACKS` tracks.

    Every pick joins a track or starts one, so faint picks at one place add up to a talker, and a
    steady source gathers its own. With `talkers`, the likeliest so many are reported in each block
    that has any pick but a steady one.
    """

    def __init__(
        self, design: Design, talkers: int | None = None, rule: TrackingRule | None = None
    ) -> None:
        self._talkers, self._rule = talkers, rule or TrackingRule()
        self._whole = design.room
        self._start(design)
        self.tracks: list[Track] = []
        self._issued = 0
        self._spare_ids: list[int] = []

    def _start(self, design: Design) -> None:
        self._design = design
        self._observer = observer(design, self._rule)
        self._reporter = Reporter(self._observer.places, self._whole, self._rule)

    def switch(self, design: Design) -> None:
        """Take picks from `design` from now on: the same room, with other microphones."""
        if design is not self._design:
            before = self._observer.places
            self._start(design)
            if before.directions != self._observer.places.directions:
                self.tracks.clear()

    def update(self, result: BlockResult, *, doubtful: bool = False) -> tuple[Talker, ...]:
        """The talkers of the next block, the strongest first.

        Those of a `doubtful` block, or of one in which the chip found a microphone dead, are
        reported as no better than a guess. What makes a block doubtful also makes ghosts, so it
        has no more than one talker, unless more are asked for.
        """
        for track in self.tracks:
            track.predict()
        heard = self._assign(self._observer.observe(result))
        for track in heard:
            track.judge(self.tracks)
        voiced = any(pick.quiet < self._rule.steady for pick in result.picks)
        chosen = self._chosen() if voiced else []
        if doubtful and not self._talkers:
            del chosen[1:]
        chosen.sort(key=lambda t: (t.silent_blocks, heard.index(t) if t in heard else 0))
        self._forget(chosen)
        for track in chosen:
            track.id = track.id or self._new_id()
        return tuple(self._reporter.talker(each, doubtful or bool(result.dead)) for each in chosen)

    def _assign(self, observations: list[Observation]) -> list[Track]:
        """Give the tracks that are heard. The strongest pick chooses first, and one that fits a
        track already heard adds nothing.
        """
        rule, heard = self._rule, []
        for observation in observations:
            owner, best = None, rule.newcomer
            for track in self.tracks:
                if not track.silent_blocks:
                    if track.estimate.misfit(observation.seen) < rule.same**2:
                        break
                elif densities := track.densities(observation):
                    claim = (track.real + _LEAST_CLAIM) * sum(densities)
                    if claim > best:
                        owner, best = (track, densities), claim
            else:
                if owner:
                    owner[0].correct(observation, *owner[1])
                else:
                    self.tracks.append(Track(observation, rule))
                heard.append(owner[0] if owner else self.tracks[-1])
        return heard

    def _chosen(self) -> list[Track]:
        rule = self._rule

        def rank(track: Track) -> float:
            heard = 0 if track.silent_blocks else track.last.lead
            return track.merit * (_FADING**track.silent_blocks + rule.speaking * heard)

        chosen: list[Track] = []
        for track in sorted(self.tracks, key=rank, reverse=True):
            wanted = (
                len(chosen) < self._talkers
                if self._talkers
                else not track.silent_blocks and track.real > rule.sure
            )
            if wanted and not any(self._crowd(track, each) for each in chosen):
                chosen.append(track)
        return chosen

    def _crowd(self, first: Track, second: Track) -> bool:
        """A machine can hear both ends of a walker's stride."""
        reach = self._rule.apart + self._rule.step * (first.walks or second.walks)
        return first.estimate.distance(second.estimate) < reach

    def _forget(self, chosen: list[Track]) -> None:
        """Drop the unlikely tracks and, past the limit, those heard least and longest ago."""

        def staleness(track: Track) -> float:
            return 0 if track in chosen else track.silent_blocks / track.record.heard

        kept = [
            t for t in self.tracks if t.silent_blocks < _PATIENCE or t.real > _LIKELY or t in chosen
        ]
        if len(kept) > MAX_TRACKS:
            kept = sorted(kept, key=staleness)[:MAX_TRACKS]
        for track in self.tracks:
            if track.id and track.real <= _LIKELY and track not in kept:
                self._spare_ids.append(track.id)
        self.tracks = kept

    def _new_id(self) -> int:
        """The id of a track that came to nothing is used again, which keeps ids few."""
        if self._spare_ids:
            self._spare_ids.sort()
            return self._spare_ids.pop(0)
        self._issued += 1
        return self._issued
