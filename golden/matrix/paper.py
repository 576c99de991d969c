"""The host of Frisch et al.: the evidences of eq. 1, and the peaks of section II-B."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats
from ..errors import InputError
from ..front.history import History
from ..results import BLOCK_SECONDS, MAX_TALKERS, Pick
from ..room import Room
from ..scene import NEAREST
from ..search import Found, picks
from ..settings import parse_settings, report_idle
from .host import Question
from .parameters import PAIR_HOST, PAPER, MatrixParameters
from .results import Bank, Marks

#: The share of a block's votes that users see as a score of 0.5. A stray cell gets up to this.
_HALF_SCORE = 0.06
#: The paper takes 50 frames from a block of 0.625 s.
_FRAMES_A_SECOND = 80
_REACH = 12  # of the interpolating sinc, in samples each way


class PaperHost:
    """Eq. 1 for every line and column, scaled so that a perfect fit is 1.

    Column `(i − 2) N + n` compares sample n of microphone i with microphone 1, delayed and scaled
    as the line's cell predicts. A cell can put microphone 1 in the future, so all frames lag the
    block by `lag_samples`, and a block draws on the end of the one before.
    """

    def __init__(self, room: Room, settings: Mapping[str, object]) -> None:
        microphones, self.candidates = len(room.microphones), room.cells
        given = parse_settings(MatrixParameters, settings)
        columns = given.get("frame_samples", MatrixParameters.frame_samples) * (microphones - 1)
        seconds = given.get("block_seconds", BLOCK_SECONDS)
        fields = {"frames": round(_FRAMES_A_SECOND * seconds), **PAPER, **given}
        machine = MatrixParameters(lines=len(room.cells), columns=columns, **fields)
        idle = machine.idle_settings | dict.fromkeys(PAIR_HOST, "on the design paper")
        report_idle(given, idle | ({"sharpness": "unless sigma is 0"} if machine.sigma else {}))
        self.machine = machine
        self.pairs = tuple((0, other) for other in range(1, microphones))
        self.block_samples = round(seconds * machine.sample_rate)
        if machine.frames * machine.frame_samples > self.block_samples:
            raise InputError(
                f"{machine.frames} frames of {machine.frame_samples} samples do not fit in a "
                f"block of {self.block_samples} samples"
            )
        distances = np.maximum(room.distances(room.cells), NEAREST)
        delays = (distances[:, 1:] - distances[:, :1]) * machine.sample_rate / room.sound_speed
        steps = np.round(delays * machine.delay_steps).astype(int)
        whole, self._phases = np.divmod(-steps, machine.delay_steps)
        self._gains = (distances[:, :1] / distances[:, 1:]).astype(np.float32)[..., None]
        self.lag_samples = max(int(whole.max()), 0) + _REACH
        self._history = self.lag_samples - min(int(whole.min()), 0) + _REACH + 1
        self._offsets = whole - _REACH
        hops = np.arange(machine.frames) * self.block_samples // machine.frames
        slack = self.block_samples - hops[-1] - machine.frame_samples
        self._starts = self._history - self.lag_samples + slack + hops
        fractions = np.arange(machine.delay_steps) / machine.delay_steps
        taps = np.arange(-_REACH, _REACH + 1) - fractions[:, None]
        window = np.cos(np.pi / 2 * taps / (_REACH + 1)) ** 2
        self._interpolators = (np.sinc(taps) * window).astype(np.float32)

    def questions(self, blocks: Iterable[Floats], exact: bool = False) -> Iterator[Question]:
        history, top = History(self._history), (1 << self.machine.sample_bits - 1) - 1
        for block in blocks:
            samples = history.extend(block.T)
            quantised = np.round(samples / (np.abs(samples).max() or 1) * top) / top
            frames = self._frames(quantised.astype(np.float32))
            yield Question(frames, Marks.even(self.machine.frames))

    def _frames(self, signals: Floats) -> Iterator[Floats]:
        machine = self.machine
        shifted = self._interpolators @ sliding_window_view(signals[0], 2 * _REACH + 1).T
        windows = sliding_window_view(shifted, machine.frame_samples, axis=1)
        for start in self._starts:
            heard = signals[1:, start : start + machine.frame_samples]
            energies = np.sum(heard**2, axis=1, keepdims=True)
            if not energies.all():
                yield np.full((1, machine.lines, machine.columns), -np.inf, np.float32)
                continue
            spread = 2 * machine.sigma**2 or energies * len(heard) / machine.sharpness
            errors = windows[self._phases, start + self._offsets] * self._gains - heard
            yield (errors**2 / -spread).reshape(1, machine.lines, machine.columns)

    def read(self, bank: Bank, talkers: int | None) -> tuple[Pick, ...]:
        """The `talkers` highest peaks, or all those above the threshold; a peak needs a vote.

        Each peak silences the cells within `peak_radius` before the next is taken.
        """
        machine, cells = self.machine, self.candidates
        scores = bank.totals / machine.full_total
        floor = 0.0 if talkers else machine.threshold * scores.max()
        found: list[Found] = []
        while len(found) < (talkers or MAX_TALKERS) and scores.max() > floor:
            line = int(scores.argmax())
            found.append(Found(line, float(scores[line])))
            scores[np.linalg.norm(cells - cells[line], axis=1) <= machine.peak_radius] = 0
        return picks(found, _HALF_SCORE)
