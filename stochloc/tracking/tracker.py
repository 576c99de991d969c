"""A labelled multi-Bernoulli filter that keeps its likeliest association."""

from __future__ import annotations

from collections import deque
from itertools import count
from statistics import median

from stochloc.designs.base import Design
from stochloc.golden.results import MAX_PEOPLE, BlockResult

from .history import History
from .parameters import REST_SECONDS, Parameters, fitted
from .reporting import Reporter
from .sensor import Detection, sensor
from .talker import Talker
from .track import QUIET_STRAY, Track

MAX_TRACKS = 2 * MAX_PEOPLE

#: A track that was never likelier than not is dropped after so many rests of silence.
_PATIENCE = 3
#: What a track's claim to a pick is worth beyond its chance of being a talker.
_LEAST_CLAIM = 0.2
#: The room's echo is gauged over so many blocks, so that a faint one does not move a talker.
_GAUGED_BLOCKS = 15


class Tracker:
    """Follows the talkers of one recording, with at most `MAX_TRACKS` tracks.

    Every pick joins a track or starts one, so faint picks at one place add up to a talker, and an
    echo or a steady source gathers its own. With `talkers`, the likeliest so many are reported in
    each block that has any pick but a steady one. A `history` is told of every block.
    """

    def __init__(
        self,
        design: Design,
        talkers: int | None = None,
        history: History | None = None,
        parameters: Parameters | None = None,
    ) -> None:
        seconds = design.block_samples / design.sample_rate
        self._model, self._rest = (
            (parameters or fitted()).every(seconds),
            int(REST_SECONDS / seconds),
        )
        self._talkers, self._history, self._whole = talkers, history, design.room
        self._start(design)
        self._tracks: list[Track] = []
        self._best_scores: deque[float] = deque(maxlen=_GAUGED_BLOCKS)
        self._labels, self._ids, self._spare_ids = count(), count(1), list[int]()

    def _start(self, design: Design) -> None:
        self._design, self._sensor = design, sensor(design, self._model)
        self._reporter = Reporter(self._sensor.places, self._whole)

    def switch(self, design: Design) -> None:
        """Take picks from `design` from now on: the same room, with other microphones."""
        if design is not self._design:
            before = self._sensor.places
            self._start(design)
            if before.directions != self._sensor.places.directions:
                self._tracks.clear()

    def update(self, result: BlockResult, *, doubtful: bool = False) -> tuple[Talker, ...]:
        """The talkers of the next block, the strongest first.

        Those of a `doubtful` block, or of one in which the chip found a microphone dead, are
        reported as no better than a guess. What makes a block doubtful also makes ghosts, so it
        has no more than one talker, unless more are asked for.
        """
        model = self._model
        for track in self._tracks:
            track.predict(self._rest)
        self._best_scores.extend(pick.score for pick in result.picks[:1])
        heard = self._associate(self._sensor.detect(result, median(self._best_scores or [0])))
        self._settle_spawns()
        ranked = sorted(self._tracks, key=lambda track: -track.rank)
        if self._talkers:
            voiced = any(pick.quiet < model.steady_share + QUIET_STRAY for pick in result.picks)
            possible = self._resolved(ranked if voiced else [], self._talkers + len(heard))
            chosen = possible[: self._talkers]
        else:
            speaking = [track for track in ranked if track.speaks]
            possible = self._resolved(speaking, 1 if doubtful else len(speaking))
            chosen = [each for each in possible if each.existence > model.extraction_threshold]
        chosen.sort(key=lambda t: (t.silent_blocks, heard.index(t) if t in heard else 0))
        self._prune(chosen)
        doubtful |= bool(result.dead)
        if self._history:
            self._history.add([track.state() for track in possible], self._reporter, doubtful)
        return tuple(self._reporter.talker(t.state(), self._id(t), doubtful) for t in chosen)

    def _associate(self, detections: list[Detection]) -> list[Track]:
        """Give the tracks that are heard. The strongest pick chooses first, and one that cannot be
        told from a track already heard adds nothing.
        """
        heard: list[Track] = []
        for detection in detections:
            if any(track.place.misfit(detection.seen) < 1 for track in heard):
                continue
            owner, best, densities = None, self._model.birth_density, (0.0, 0.0)
            for track in self._tracks:
                if track.silent_blocks:
                    its = track.densities(detection)
                    if (claim := (track.peak + _LEAST_CLAIM) * sum(its)) > best:
                        owner, best, densities = track, claim, its
            if not owner:
                self._tracks.append(owner := Track(next(self._labels), detection, self._model))
            else:
                if densities[1] > densities[0] and not (owner.walks or owner.parent):
                    self._tracks.append(owner := owner.spawned(next(self._labels)))
                owner.correct(detection, *densities)
            heard.append(owner)
        return heard

    def _settle_spawns(self) -> None:
        """One step from a seat may be a walk, or a neighbour who takes the floor. The new track
        borrows the seat's id until a second step shows a walk, or else that they are two.
        """
        resolution = self._model.resolution
        for child, parent in [(track, track.parent) for track in self._tracks if track.parent]:
            gap, step = (each.distance(parent.place) for each in (child.place, child.origin))
            if not parent.speaks and not resolution < gap < step + resolution:
                child.id = child.id or parent.id
                self._tracks = [track for track in self._tracks if track is not parent]
                if self._history:
                    self._history.relabel(child.label, parent.label)
                child.label, child.parent = parent.label, None
                child.peak = max(child.peak, parent.peak)
            elif parent.speaks or max(child.hits, child.silent_blocks) >= self._rest:
                child.parent, child.id = None, None if child.id == parent.id else child.id

    def _resolved(self, tracks: list[Track], most: int) -> list[Track]:
        """The first `most` that can be told apart. A machine can hear both ends of a stride."""
        model, kept = self._model, list[Track]()
        for track in tracks:
            if len(kept) < most and not any(
                track.place.distance(other.place)
                < model.resolution + model.walking_noise * (track.walks or other.walks)
                or track.parent is other
                or other.parent is track
                for other in kept
            ):
                kept.append(track)
        return kept

    def _prune(self, chosen: list[Track]) -> None:
        """Drop the unlikely tracks and, past the limit, the least likely."""
        patience = _PATIENCE * self._rest
        kept = [
            t for t in self._tracks if t.silent_blocks < patience or t.peak > 0.5 or t in chosen
        ]
        if len(kept) > MAX_TRACKS:
            kept.sort(key=lambda t: (t in chosen, not t.silent_blocks, t.peak), reverse=True)
            del kept[MAX_TRACKS:]
        if len(kept) < len(self._tracks):
            unlikely = {t.id for t in self._tracks if t.id and t.peak <= 0.5}
            self._spare_ids += unlikely - {track.id for track in kept}
        self._tracks = kept

    def _id(self, track: Track) -> int:
        """The id of a track that came to nothing is used again, which keeps ids few."""
        if not track.id:
            self._spare_ids.sort()
            track.id = self._spare_ids.pop(0) if self._spare_ids else next(self._ids)
        return track.id
