"""The host of `matrix`: evidences from the shared front end, a pair at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats, Ints
from ..errors import InputError, require_known
from ..front.front_end import FrontEnd, Heard, digitised
from ..front.history import History
from ..front.interpolator import delay_filters
from ..front.levels import grades
from ..front.lines import candidates, priors
from ..front.pairs import choose_pairs
from ..front.parameters import BANDS, FrontParameters
from ..front.sizing import sized
from ..front.wide_pairs import highest
from ..results import MAX_TALKERS, Pick
from ..room import Room
from ..search import LEAST_SCORE, picks, search
from ..settings import parse_settings, report_idle
from ..sources import LFSR_WIDTH
from .evidence_models import EVIDENCE_MODELS, PairFrames
from .host import Question
from .parameters import PAPER_HOST, MatrixParameters
from .reader import BankReader, Stress
from .results import Bank, Marks
from .rule import VoteRule, fitted
from .sharing import Sharing
from .worth import WORTH_BITS, tops, worths

_PRESET = {"evidence_bits": 6, "cycles": 16, "lanes": 128, "worth_bits": WORTH_BITS}
_MOST_COUNTED = MAX_TALKERS // 2
_TIMING = ("block_seconds", "sample_rate", "delay_steps")
#: The octaves that the logarithms of a whole row span, by default.
_ROW_OCTAVES = 32
#: Frames are worked in pieces of about this many evidences, which stay in the processor's cache.
_PIECE = 1 << 17


class PairHost:
    """Each band of each of the front end's frames is a frame of the matrix.

    As in the paper, there are I − 1 pairs with N columns each. But they are close pairs where the
    array has any, since a wide pair's delay changes by several samples inside one cell. Each
    evidence depends on one pair's samples, and on the line's delay for that pair alone. So each
    pair is a factor, with a row for each delay that some line has.
    """

    def __init__(
        self, room: Room, settings: Mapping[str, object], rule: VoteRule | None = None
    ) -> None:
        self._rule, edges = rule or fitted(), len(room.microphones) - 1
        given, self.candidates = parse_settings(MatrixParameters, settings), candidates(room)
        close, wide = choose_pairs(room, edges, None, edges)
        timing = {name: given.get(name, getattr(MatrixParameters, name)) for name in _TIMING}
        fields, delays = sized(room, close, wide, timing)
        seconds = fields.pop("block_seconds")
        self.front = front = FrontParameters(**fields)
        self.pairs, self.block_samples = front.pairs, front.block_samples

        rows = [np.unique(each, return_inverse=True) for each in delays.close(close)]
        self._delays = [steps + front.close_reach for steps, _ in rows]
        taken: list[Ints] = [lines for _, lines in rows]
        self._lags = []
        for lags in delays.wide(wide):
            lines, *spanned = _wide_rows(lags + front.wide_reach, delays.spans, front.wide_lags)
            taken.append(lines)
            self._lags.append(spanned)
        self.machine = machine = _machine(
            Sharing.of(taken), {"frames": front.frames * BANDS, **given, "block_seconds": seconds}
        )
        report_idle(
            given, machine.idle_settings | dict.fromkeys(PAPER_HOST, "on the design matrix")
        )
        require_known(machine.evidence_model, EVIDENCE_MODELS, "evidence model")

        # A column takes a run of a frame's samples, so that none is left out.
        runs = np.arange(front.frame_samples) * machine.frame_samples // front.frame_samples
        self._runs = np.equal.outer(runs, np.arange(machine.frame_samples)).astype(np.float32)
        self._reader = BankReader(front, self._rule, delays, priors(room))
        self._stress = Stress.of(self._rule.matrix_half, machine.full_total, seconds)

    def questions(self, blocks: Iterable[Floats], exact: bool = False) -> Iterator[Question]:
        front_end, history = FrontEnd(self.front, exact), History(2 * self.front.lag_reach)
        for samples in digitised(blocks, exact):
            heard = front_end.hear(samples)
            chosen = self._chosen(heard)
            evidences = self._evidences(heard, history.extend(heard.bands), chosen)
            yield Question(evidences, self._marks(heard, chosen, exact), heard.levels.whole)

    def read(self, bank: Bank, talkers: int | None) -> tuple[Pick, ...]:
        best, least = self._reader.open(bank).best, self._stress.least(LEAST_SCORE)
        found = search(best, least, talkers or _MOST_COUNTED, guess=bool(talkers))
        return picks([*map(self._stress, found)], self._stress.half_score)

    def _chosen(self, heard: Heard) -> Ints:
        """The band-frames that get a frame of the matrix: all, or those with the most onsets."""
        heaviest = np.argsort(-heard.levels.peaks, kind="stable")
        return np.sort(heaviest[: 0 if heard.levels.steady else self.machine.frames])

    def _marks(self, heard: Heard, chosen: Ints, exact: bool) -> Marks:
        front, levels = self.front, heard.levels
        wide = heard.wide.max(axis=2).T.repeat(BANDS * front.segment_frames, axis=1)
        top = tops(self._rule, heard.close.max(axis=1), wide)
        worth = worths(front, self._rule, grades(front, levels.peaks), top, exact)
        spare = (0, self.machine.frames - len(chosen))
        return Marks(np.pad(worth[chosen], spare), np.pad(levels.quiet[chosen], spare))

    @property
    def _top(self) -> int:
        return (1 << self.front.evidence_bits) - 1

    def _evidences(self, heard: Heard, bands: Floats, chosen: Ints) -> Iterator[Floats]:
        machine, wide = self.machine, self._wide(heard)
        shape, segment = (machine.rows, machine.frame_samples), BANDS * self.front.segment_frames
        step = max(_PIECE // math.prod(shape), 1)
        for first in range(0, len(chosen), step):
            some = chosen[first : first + step]
            logs = np.empty((len(some), *shape), np.float32)
            for pair, rows in enumerate(machine.factor_rows[: len(self._delays)]):
                logs[:, rows.start : rows.stop] = self._close(pair, heard, bands, some)
            logs[:, machine.rows - wide.shape[1] :] = wide[some // segment, :, None]
            yield logs
        for first in range(len(chosen), machine.frames, step):
            yield np.full((min(step, machine.frames - first), *shape), -np.inf, np.float32)

    def _close(self, pair: int, heard: Heard, bands: Floats, chosen: Ints) -> Floats:
        """A close pair's log evidences in the band-frames `chosen`, shape (frames, rows, N)."""
        front, delays, (frame, band) = self.front, self._delays[pair], np.divmod(chosen, BANDS)
        size, reach = front.frame_samples, front.lag_reach
        samples = frame[:, None] * size + np.arange(size + 2 * reach)
        first, second = (bands[mic, band[:, None], samples] for mic in front.close_pairs[pair])
        lagged = np.ascontiguousarray(sliding_window_view(second, size, axis=1)[:, ::-1])
        frames = PairFrames(
            first=first[:, reach:-reach],
            second=second[:, reach:-reach],
            delayed=delay_filters(front)[delays] @ lagged,
            runs=self._runs,
            coherence=heard.close[pair].T[chosen][:, delays] / self._top,
            damping=front.damping_energy,
            # Pairs of one array do not err apart, so together they count as two.
            sharpness=self.machine.sharpness * min(2 / len(self._delays), 1),
            rule=self._rule,
        )
        logs = EVIDENCE_MODELS[self.machine.evidence_model](frames)
        shape = len(chosen), len(delays), self.machine.frame_samples
        if logs.shape != shape or not logs.max() <= 0:
            raise InputError(
                f"the evidence model {self.machine.evidence_model!r} must give logarithms of at "
                f"most 0, of shape (frames, rows, N) = {shape}"
            )
        return logs

    def _wide(self, heard: Heard) -> Floats:
        """The wide pairs' log evidences, shape (segments, rows), for each of N columns alike."""
        below = [np.empty((self.front.segments, 0), np.float32)]
        for evidence, (lags, spans) in zip(heard.wide.swapaxes(0, 1), self._lags, strict=True):
            below.append((highest(evidence, lags, spans) - evidence.max(axis=1)).T)
        return np.asarray(np.hstack(below) * (self._rule.wide_step / self.machine.frame_samples))


def _wide_rows(lags: Ints, spans: Ints, count: int) -> tuple[Ints, Ints, Ints]:
    """Each line's row, and each row's lag and span, from each line's among `count` lags.

    A cell spans several lags, so lines whose lags differ by much less than that share a row.
    """
    _, lines = np.unique(lags // (int(np.median(spans)) // 2 + 1), return_inverse=True)
    middle, span = (
        np.rint(np.bincount(lines, each) / np.bincount(lines)).astype(int) for each in (lags, spans)
    )
    return lines, middle, np.minimum(span, np.minimum(middle, count - 1 - middle))


def _machine(sharing: Sharing, given: Mapping[str, Any]) -> MatrixParameters:
    """By default, with just enough LFSRs that no two columns read the same bit in a cycle."""
    fields, samples = (
        {**_PRESET, **given},
        given.get("frame_samples", MatrixParameters.frame_samples),
    )
    columns = samples * len(sharing.taken)
    if fields.get("source", MatrixParameters.source) == "lfsr":
        fields.setdefault("sources", math.ceil(columns / (LFSR_WIDTH // fields["evidence_bits"])))
    fields.setdefault("log_octaves", max(_ROW_OCTAVES // samples, 1))
    return MatrixParameters(lines=len(sharing.taken[0]), columns=columns, sharing=sharing, **fields)
