"""The host of `matrix`: evidences from the shared front end, a pair at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats, Ints
from ..front.front_end import FrontEnd, Heard, digitised
from ..front.history import History
from ..front.interpolator import delay_filters
from ..front.lines import candidates
from ..front.pairs import choose_pairs
from ..front.parameters import BANDS, FrontParameters
from ..front.sizing import sized
from ..front.wide_pairs import highest
from ..room import Room
from .host import Question
from .parameters import MatrixParameters
from .rule import VoteRule
from .votes import Frames, VoteReader


class PairHost:
    """Each band of each of the front end's frames is a frame of the matrix.

    As in the paper, there are I − 1 pairs with N columns each. But they are close pairs where the
    array has any, since a wide pair's delay changes by several samples inside one cell. Each
    evidence depends on one pair's samples, and on the line's delay for that pair alone.
    """

    def __init__(
        self, room: Room, settings: Mapping[str, object], rule: VoteRule | None = None
    ) -> None:
        self._rule, edges = rule or VoteRule(), len(room.microphones) - 1
        self.candidates = candidates(room)
        self.machine = machine = MatrixParameters.sized(len(self.candidates), edges + 1, settings)
        given = {"sample_rate": machine.sample_rate, "delay_steps": machine.delay_steps}
        fields, delays = sized(room, *choose_pairs(room, edges, None, edges), given)
        self.front = front = FrontParameters(**fields)
        self.pairs, self.block_samples = front.pairs, front.block_samples
        self._delays = delays.close(front.close_pairs) + front.close_reach
        self._lags, self._spans = delays.wide(front.wide_pairs) + front.wide_reach, delays.spans
        # A column takes a run of a frame's samples, so that none is left out.
        runs = np.arange(front.frame_samples) * machine.frame_samples // front.frame_samples
        self._runs = np.equal.outer(runs, np.arange(machine.frame_samples)).astype(np.float32)
        self._reader = VoteReader(room, self.pairs, machine, self._rule)

    def questions(self, blocks: Iterable[Floats], exact: bool = False) -> Iterator[Question]:
        front_end, history = FrontEnd(self.front, exact), History(2 * self.front.lag_reach)
        for samples in digitised(blocks, exact):
            heard = front_end.hear(samples)
            chosen = self._chosen(heard)
            close, wide = self._close(history.extend(heard.bands)), self._wide(heard)
            frames = Frames.of(self.front, heard).only(chosen)
            read, levels = partial(self._reader.read, frames), heard.levels.whole
            yield Question(self._frames(close, wide, chosen), read, levels)

    def _chosen(self, heard: Heard) -> Ints:
        """The columns of the front end that get a frame: all, or those with the most onsets."""
        heaviest = np.argsort(-heard.levels.weights, kind="stable")
        return np.sort(heaviest[: 0 if heard.levels.steady else self.machine.frames])

    def _close(self, bands: Floats) -> Floats:
        """Log evidences of shape (pairs, frames, delays, N), by eq. 1 on the whitened bands.

        σ² is taken from the frame itself. Most of the residual that even the best delay leaves is
        forgiven, in proportion over the columns. That keeps the counters from starving, and
        leaves the posterior as it is.
        """
        front, machine = self.front, self.machine
        reach, filters = front.lag_reach, delay_filters(front)[:, ::-1]
        logs = np.empty(
            (len(self._delays), front.frames, BANDS, front.delays, len(self._runs.T)), np.float32
        )
        for pair, (first, second) in enumerate(front.close_pairs):
            a, b = (bands[mic, :, reach:-reach] for mic in (first, second))
            delayed = filters @ sliding_window_view(bands[second], front.lags, axis=1).mT
            squares = ((a[:, None] - delayed) ** 2).reshape(BANDS, front.delays, front.frames, -1)
            residuals = (squares @ self._runs).transpose(2, 0, 1, 3)
            energies = (
                (a**2 + b**2).reshape(BANDS, front.frames, -1).sum(axis=-1).T[..., None, None]
            )
            sums = residuals.sum(axis=-1, keepdims=True) + 1e-6
            least = sums.min(axis=2, keepdims=True)
            noise = least + self._rule.energy_share * (energies - least) + front.damping_energy
            # Pairs of one array do not err apart, so together they count as two.
            gains = machine.sharpness * min(2 / len(self._delays), 1) / noise
            logs[pair] = residuals * (gains * (self._rule.forgiven * least / sums - 1))
        return logs.reshape(len(logs), front.frames * BANDS, *logs.shape[3:])

    def _wide(self, heard: Heard) -> Floats:
        """Log evidences of shape (pairs, lines, segments), for each of a pair's N columns alike."""
        below = np.zeros((*self._lags.shape, self.front.segments), np.float32)
        for pair, lags in enumerate(self._lags):
            evidence = heard.wide[:, pair]
            below[pair] = highest(evidence, lags, self._spans) - evidence.max(axis=1)
        return np.asarray(below * (self._rule.wide_step / self.machine.frame_samples))

    def _frames(self, close: Floats, wide: Floats, chosen: Ints) -> Iterator[Floats]:
        front, machine = self.front, self.machine
        for column in chosen:
            logs = np.zeros(
                (machine.lines, front.microphones - 1, machine.frame_samples), np.float32
            )
            for pair, delays in enumerate(self._delays):
                logs[:, pair] = close[pair, column, delays]
            segment = column // BANDS // front.segment_frames
            logs[:, len(close) : len(self.pairs)] = wide[..., segment].T[..., None]
            yield logs.reshape(machine.lines, machine.columns)
        for _ in range(machine.frames - len(chosen)):
            yield np.full((machine.lines, machine.columns), -np.inf, np.float32)
