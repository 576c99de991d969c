"""Finds the channels that are silent, hiss or crackle, for `locate`, `listen` and `separate`.

A microphone is judged by its witnesses: the others hear whatever it hears, to within what their
distance and their gains explain. Microphones are counted from 0 here.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from statistics import median, median_low
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.board import health
from stochloc.golden.front.levels import DEAD_MARGIN
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import Room
from stochloc.separation.spectra import runs

from .faults import NEIGHBOURS, gaps
from .levels import Loudness, slopes
from .sounds import is_tonal

#: No sound starts nearer to a microphone than this, in metres.
_NEAREST_SOUND = 0.3
#: Ratios of energy: of a channel to its witnesses, and of their loud windows to their quiet ones.
_SILENT, _FAINT, _HISSING, _CRACKLING = 1e-5, 1e-2, 16.0, 16.0
_LIVELY, _LIVELY_NEAR, _EVEN = 30, 8, 3
#: Hiss and clicks under these shares of the speech's energy cost less than the microphone gives.
_HARMLESS_HISS, _HARMLESS_CLICK = 0.05, 0.5
#: The share of a block's moments that are taken for its pauses, and the share that clicks leave.
_QUIET, _MOST = 0.2, 0.75
#: So many of a block's loudest moments are asked whether they are clicks.
_CLICKS = 3
#: How much is remembered from one block to the next: of the speech's level, and of how often a
#: noise has been seen, up to a most.
_FADING, _MOST_SEEN = 0.95, 0.7
_TREBLE_RATE = 8000
_CELL_SECONDS, _FRAME_SECONDS = 0.002, 0.005
#: A sound that starts or stops reaches one microphone up to so many frames before another.
_LATE_FRAMES = 7
#: Failures less than this many seconds apart are one.
_BRIDGED = 1.5


class Trouble(enum.Enum):
    """What is wrong with a channel. The value completes a sentence about it."""

    DEAD = "is dead"
    HISSING = "hisses"
    CRACKLING = "crackles"
    LOUD = "is far louder than the others"
    GARBLED = "sends noise: its bits are late, its data line is loose, or it is overloaded"


Troubles: TypeAlias = dict[int, Trouble]


class ChannelWatch:
    """Judges each block of a recording in turn. `doubted` holds those that may be dead as well."""

    def __init__(self, room: Room, rate: float) -> None:
        self._rate, self._apart = rate, gaps(room)
        self._near = self._apart <= 2 * NEIGHBOURS
        #: How much louder a sound can be at one microphone than at another.
        self._spread = (1 + self._apart / _NEAREST_SOUND) ** 2
        self._lag = room.distances(room.microphones).max() / room.sound_speed
        self._dead = np.zeros(len(room.microphones), bool)
        self._speech, self._seen = 0.0, np.zeros(len(room.microphones))
        self._noises: Troubles = {}
        self.doubted: list[int] = []

    def inspect(self, block: Floats, levels: Loudness) -> Troubles:
        """`block` has shape (samples, microphones), and `levels` is its loudness."""
        treble, size = slopes(block, self._rate, _TREBLE_RATE), round(_CELL_SECONDS * _TREBLE_RATE)
        cells = treble[:, : treble.shape[1] // size * size].reshape(len(treble), -1, size)
        cells = np.vecdot(cells, cells)
        if levels.voiced:
            self._speech = max(_FADING * self._speech, median_low(cells.mean(axis=1)))
        if levels.even:
            self._dead[:], self.doubted = False, []
        else:
            # Clicks rise and fall like speech, so a microphone that crackles is no witness.
            deaf = self._deaf(block, levels, ~_clicks_alone(cells) & (self._seen < 1))
            # A loose input shows only beside speech, so it stays dead until it has heard some.
            self._dead = deaf | self._dead & ~levels.lively
            self.doubted = np.flatnonzero(_unless_tonal(block, _deaf_together(levels))).tolist()
        hissing = _unless_tonal(block, self._hissing(cells, levels))
        crackling = _unless_tonal(block, self._crackling(cells))
        # Noise hides behind loud speech, so one that keeps showing is taken to last.
        noisy = hissing | crackling
        self._seen = _FADING * np.minimum(self._seen, _MOST_SEEN) + noisy
        for mic in np.flatnonzero(noisy).tolist():
            self._noises[mic] = Trouble.HISSING if hissing[mic] else Trouble.CRACKLING
        troubles = {mic: kind for mic, kind in self._noises.items() if self._seen[mic] >= 1}
        return troubles | dict.fromkeys(np.flatnonzero(self._dead).tolist(), Trouble.DEAD)

    def _witnesses(self, able: Bools) -> Bools:
        """For each microphone, its neighbours among the `able`, or else all of those."""
        near = self._near & able
        return np.where(near.any(axis=1, keepdims=True), near, np.isfinite(self._apart) & able)

    def _deaf(self, block: Floats, levels: Loudness, able: Bools) -> Bools:
        """The microphones that miss what others hear."""
        loud, louder, steady = levels.loud, levels.louder, levels.steady
        if not levels.audible:
            return np.zeros(len(loud), bool)
        silent = louder < _SILENT * median(loud[loud > 0].tolist())
        if not levels.voiced:
            return np.asarray(silent)
        near, witnesses = self._near, self._witnesses(np.ones_like(able))
        faint = louder[:, None] < _FAINT * loud / self._spread
        # A loose input hisses or hums, and does not rise and fall with the speech.
        lively = loud > np.where(near, _LIVELY_NEAR, _LIVELY) * levels.quiet
        accusers = witnesses & able & (faint | steady[:, None] & lively)
        alone = steady & (steady.sum() == 1)
        below_background = alone & (_LIVELY * louder < median(levels.quiet.tolist()))
        accused = below_background | (2 * accusers.sum(1) > witnesses.sum(1))
        return np.asarray(silent | _unless_tonal(block, accused))

    def _hissing(self, cells: Floats, levels: Loudness) -> Bools:
        """The microphones whose treble never falls as low as the others' does."""
        quiet, witnesses = np.quantile(cells, _QUIET, axis=1), self._witnesses(~self._dead)
        explained = _gains(levels.loud) * np.where(witnesses, self._spread, 0) * quiet
        accusers = witnesses & (quiet[:, None] > _HISSING * explained)
        harmful = quiet > _HARMLESS_HISS * (self._speech or np.inf)
        return np.asarray(harmful & (2 * accusers.sum(1) > witnesses.sum(1)))

    def _crackling(self, cells: Floats) -> Bools:
        """The microphones with a click that none of their witnesses hears."""
        witnesses = self._witnesses(~self._dead)
        scales = _gains(np.median(cells, axis=1)) * np.where(witnesses, self._spread, 0)
        # The others may have heard a sound at the block's edge in another block.
        reach = min(1 + int(self._lag / _CELL_SECONDS), cells.shape[1] // 4)
        loudest = np.argsort(cells[:, reach:-reach])[:, -_CLICKS:] + reach
        around = cells[:, loudest[..., None] + np.arange(-reach, reach + 1)].max(axis=-1)
        explained = (around * scales.T[..., None]).max(axis=0)
        bar = np.maximum(_CRACKLING * explained, _HARMLESS_CLICK * (self._speech or np.inf))
        bar = np.maximum(bar, _LIVELY_NEAR * np.quantile(cells, _MOST, axis=1, keepdims=True))
        clicks = np.take_along_axis(cells, loudest, axis=1) > bar
        return np.asarray(clicks.any(axis=1) & witnesses.any(axis=1))


def _clicks_alone(cells: Floats) -> Bools:
    """The microphones that are steady but for moments."""
    quiet, most, peak = np.quantile(cells, (_QUIET, _MOST, 1), axis=1)
    return np.asarray((most < _EVEN * quiet) & (peak > _LIVELY * quiet))


def _gains(levels: Floats) -> Floats:
    """How much more gain microphone a may have than b, at [a, b]."""
    return np.asarray(np.maximum(levels[:, None] / (levels + 1e-12 * levels.max() + 1e-300), 1))


def _deaf_together(levels: Loudness) -> Bools:
    """The microphones that hear nothing of clear speech, if that leaves too few to locate with.

    A pair that has come loose together looks the same as one that is far from a faint talker.
    """
    clear = levels.voiced and levels.loud.max() > _LIVELY * levels.quiet.min()
    return np.asarray(levels.steady & clear & (np.sum(~levels.steady) < 3))


def _unless_tonal(block: Floats, accused: Bools) -> Bools:
    """Echoes can cancel a tone at one microphone, or hold it level, so a tone accuses none."""
    return accused & (not is_tonal(block[:, ~accused])) if accused.any() else accused


class Failure(NamedTuple):
    """From sample `start` to `stop`, the microphone has that `trouble`."""

    microphone: int
    trouble: Trouble
    start: int
    stop: int


def failures(audio: Floats, rate: float, room: Room) -> list[Failure]:
    """Every stretch of `audio` (microphones, samples) in which a microphone fails.

    Silence has sharp edges. Any other trouble may have begun in the block before it shows.
    """
    frame, length = min(round(_FRAME_SECONDS * rate), audio.shape[1]), audio.shape[1]
    span = round(BLOCK_SECONDS / _FRAME_SECONDS)
    silent = _silent(audio[:, : length // frame * frame].reshape(len(audio), -1, frame))
    marks = {kind: silent & (kind is Trouble.DEAD) for kind in Trouble}
    watch, peak = ChannelWatch(room, rate), np.ptp(audio, axis=1).max() or 1
    for first in range(0, silent.shape[1] - span + 1, span):
        block = audio[:, first * frame : (first + span) * frame].T / peak
        gone = silent[:, first : first + span]
        # Beside one that cuts in and out, the sound microphones would seem to crackle.
        if np.all(gone == gone[:, :1]):
            around = slice(max(first - span, 0), first + 2 * span)
            for mic, kind in watch.inspect(block, Loudness(block, rate)).items():
                marks[kind][mic, around] |= not silent[mic, around].any()

    def samples(first: int, stop: int) -> tuple[int, int]:
        ends = stop + _LATE_FRAMES >= silent.shape[1]
        return max(first - _LATE_FRAMES, 0) * frame, length if ends else (
            stop + _LATE_FRAMES
        ) * frame

    return [
        Failure(mic, kind, *samples(*run))
        for kind, rows in marks.items()
        for mic, flags in enumerate(rows)
        for run in runs(flags, round(_BRIDGED / _FRAME_SECONDS))
    ]


def _silent(frames: Floats) -> Bools:
    """Of `frames` (microphones, frames, samples), those with nothing of what others hear."""
    energies = np.array([channel.var(axis=1, dtype=float) for channel in frames])
    usual = np.sqrt(energies).mean(axis=1, keepdims=True) ** 2
    energies /= np.maximum(usual, _FAINT**2 * usual.max()) + 1e-300
    loudest = np.pad(energies.max(axis=0), _LATE_FRAMES, mode="edge")
    heard = sliding_window_view(loudest, 2 * _LATE_FRAMES + 1).min(axis=1)
    # Clipping also holds a channel still, but at its peak.
    firsts = frames[..., 0]
    clipped = (np.abs(firsts) >= np.abs(firsts).max(axis=1, keepdims=True)) & (
        usual > _FAINT**2 * usual.max()
    )
    return np.asarray((energies < _SILENT * heard) & (heard > _FAINT**2) & ~clipped)


def from_levels(levels: Sequence[int]) -> Troubles:
    """From the board, which sends only each microphone's highest level in a block.

    The chip calls dead whichever are far under the loudest, but one that sends noise is the
    loudest. So those at either end of the scale go first, and of the rest the odd one out.
    """
    found = {mic: Trouble.DEAD for mic, level in enumerate(levels) if level < health.CONSTANT}
    found |= {mic: Trouble.GARBLED for mic, level in enumerate(levels) if level >= health.GARBLED}
    rest = {mic: level for mic, level in enumerate(levels) if mic not in found}
    faint = {mic for mic, level in rest.items() if level + DEAD_MARGIN < max(rest.values())}
    if 2 * len(faint) > len(rest):
        found |= dict.fromkeys(rest.keys() - faint, Trouble.LOUD)
    else:
        found |= dict.fromkeys(faint, Trouble.DEAD)
    return dict(sorted(found.items()))
