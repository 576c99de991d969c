"""Finds the channels that are silent, hiss or crackle, for `locate`, `listen` and `separate`.

A microphone is judged by its witnesses: the others hear whatever it hears, to within what their
distance and their gains explain. Microphones are counted from 0 here.
"""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median, median_low
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stochloc.golden.arrays import Bools, Floats
from stochloc.golden.board import health
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import Room
from stochloc.separation.spectra import runs

from .faults import FaultKind, Troubles
from .levels import FAINT, Loudness, slopes
from .pairs import NEIGHBOURS, gaps
from .sounds import is_tonal

# All are set by hand, so that planted faults are found and sound arrays raise no alarm.
#: No sound starts nearer to a microphone than this, in metres.
_NEAREST_SOUND = 0.3
#: Ratios of a channel's energy to its witnesses': -50 dB if it is silent, and 12 dB if noisy.
_SILENT, _NOISY = 1e-5, 16.0
#: Ratios of loud moments to quiet ones: speech that all must hear, speech that a neighbour must,
#: and a level that is even.
_LIVELY, _LIVELY_NEAR, _EVEN = 30, 8, 3
#: Hiss and clicks under these shares of the speech's energy cost less than the microphone gives.
_HARMLESS_HISS, _HARMLESS_CLICK = 0.05, 0.5
#: The share of a block's moments that are taken for its pauses, and the share that clicks leave.
_QUIET, _MOST = 0.2, 0.75
#: So many of a block's loudest moments are asked whether they are clicks.
_CLICKS = 3
#: The forgetting factor of the speech's level and of a noise's count, and the most of that count
#: to be carried on. A noise is named once it shows twice within about ten blocks.
_FORGETTING, _MOST_SEEN = 0.95, 0.7
#: Hiss and clicks are judged at this rate, in cells as long as a click; silence in frames.
_TREBLE_RATE, _CELL_SECONDS, _FRAME_SECONDS = 8000, 0.002, 0.005
#: A sound that starts or stops reaches one microphone up to so many frames before another: 12 m.
_LATE_FRAMES = 7
#: Failures less than this many seconds apart are one.
_BRIDGED = 1.5
_FAILURES = FaultKind.DEAD, FaultKind.HISSING, FaultKind.CRACKLING


class Witnesses:
    """Which microphones of a `room` can speak for which. Tables have a row for each accused.

    `spread` is how much more energy a sound can have at one microphone than at another.
    """

    def __init__(self, room: Room) -> None:
        apart = gaps(room)
        self._others, self.near = np.isfinite(apart), apart <= 2 * NEIGHBOURS
        self.spread: Floats = np.where(self._others, 1 + apart / _NEAREST_SOUND, 1) ** 2

    def among(self, able: Bools) -> Bools:
        """For each microphone, its neighbours among the `able`, or else all of those."""
        near = self.near & able
        return np.where(near.any(axis=1, keepdims=True), near, self._others & able)

    def odd_levels(self, own: Floats, theirs: Floats, able: Bools) -> tuple[Bools, Bools]:
        """Which microphones are far too faint, and which far too loud.

        Each one's `own` energy is set against `theirs`, of the `able` others. One that drowns most
        of those is the odd one itself, and accuses nobody.
        """
        drowned = own[:, None] < FAINT * theirs / self.spread
        loud = able & (2 * (drowned & able[:, None]).sum(axis=0) > able.sum())
        fair = able & ~loud
        faint = _most(drowned, self.among(fair)) | _most(drowned, self._others & fair)
        return faint, loud


class ChannelWatch:
    """Judges each block of a recording in turn. `doubted` holds those that may be dead as well."""

    def __init__(self, room: Room, rate: float) -> None:
        self._rate, self._witnesses = rate, Witnesses(room)
        self._spread = self._witnesses.spread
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
        ranked = np.sort(cells)
        if levels.voiced:
            self._speech = max(_FORGETTING * self._speech, median_low(cells.mean(axis=1)))
        if levels.even:
            self._dead[:], self.doubted = False, []
        else:
            # Clicks rise and fall like speech, so a microphone that crackles is no witness.
            deaf = self._deaf(block, levels, ~_clicks_alone(ranked) & (self._seen < 1))
            # A loose input shows only beside speech, so it stays dead until it has heard some.
            self._dead = deaf | self._dead & ~levels.lively
            self.doubted = np.flatnonzero(_unless_tonal(block, _deaf_together(levels))).tolist()
        hissing = _unless_tonal(block, self._hissing(_at(ranked, _QUIET), levels))
        crackling = _unless_tonal(block, self._crackling(cells, ranked))
        # Noise hides behind loud speech, so one that keeps showing is taken to last.
        noisy = hissing | crackling
        self._seen = _FORGETTING * np.minimum(self._seen, _MOST_SEEN) + noisy
        for mic in np.flatnonzero(noisy).tolist():
            self._noises[mic] = FaultKind.HISSING if hissing[mic] else FaultKind.CRACKLING
        troubles = {mic: kind for mic, kind in self._noises.items() if self._seen[mic] >= 1}
        return troubles | dict.fromkeys(np.flatnonzero(self._dead).tolist(), FaultKind.DEAD)

    def _deaf(self, block: Floats, levels: Loudness, able: Bools) -> Bools:
        """The microphones that miss what others hear."""
        loud, louder, steady = levels.loud, levels.louder, levels.steady
        if not levels.audible:
            return np.zeros(len(loud), bool)
        silent = louder < _SILENT * median(loud[loud > 0].tolist())
        if not levels.voiced:
            return np.asarray(silent)
        faint, _ = self._witnesses.odd_levels(louder, loud, able)
        # A loose input hisses or hums, and does not rise and fall with the speech.
        lively = loud > np.where(self._witnesses.near, _LIVELY_NEAR, _LIVELY) * levels.quiet
        unmoved = steady & _most(able & lively, self._witnesses.among(np.ones_like(able)))
        alone = steady & (steady.sum() == 1)
        below_background = alone & (_LIVELY * louder < median(levels.quiet.tolist()))
        return np.asarray(silent | _unless_tonal(block, faint | unmoved | below_background))

    def _hissing(self, quiet: Floats, levels: Loudness) -> Bools:
        """The microphones whose treble, even when `quiet`, is far above the others'."""
        harmful: Bools = quiet > _HARMLESS_HISS * (self._speech or np.inf)
        if not harmful.any():
            return harmful
        explained = _gains(levels.loud) * self._spread * quiet
        witnesses = self._witnesses.among(~self._dead)
        return harmful & _most(quiet[:, None] > _NOISY * explained, witnesses)

    def _crackling(self, cells: Floats, ranked: Floats) -> Bools:
        """The microphones with a click that none of their witnesses hears."""
        witnesses = self._witnesses.among(~self._dead)
        scales = _gains(_at(ranked, 0.5)) * np.where(witnesses, self._spread, 0)
        # The others may have heard a sound at the block's edge in another block.
        reach = min(1 + int(self._lag / _CELL_SECONDS), cells.shape[1] // 4)
        loudest = np.argpartition(cells[:, reach:-reach], -_CLICKS)[:, -_CLICKS:] + reach
        around = cells[:, loudest[..., None] + np.arange(-reach, reach + 1)].max(axis=-1)
        explained = (around * scales.T[..., None]).max(axis=0)
        bar = np.maximum(_NOISY * explained, _HARMLESS_CLICK * (self._speech or np.inf))
        bar = np.maximum(bar, _LIVELY_NEAR * _at(ranked, _MOST)[:, None])
        clicks = np.take_along_axis(cells, loudest, axis=1) > bar
        return np.asarray(clicks.any(axis=1) & witnesses.any(axis=1))


def _most(accusations: Bools, witnesses: Bools) -> Bools:
    """The microphones that most of their `witnesses` accuse."""
    return np.asarray(2 * (accusations & witnesses).sum(axis=1) > witnesses.sum(axis=1))


def _at(ranked: Floats, share: float) -> Floats:
    """A quantile of each row of `ranked`, which are sorted."""
    return ranked[:, round(share * (ranked.shape[1] - 1))]


def _clicks_alone(ranked: Floats) -> Bools:
    """The microphones that are steady but for moments."""
    quiet, most, peak = (_at(ranked, share) for share in (_QUIET, _MOST, 1))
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
    trouble: FaultKind
    start: int
    stop: int


def failures(audio: Floats, rate: float, room: Room) -> list[Failure]:
    """Every stretch of `audio` (microphones, samples) in which a microphone fails.

    Silence has sharp edges. Any other trouble may have begun in the block before it shows.
    """
    frame, length = min(round(_FRAME_SECONDS * rate), audio.shape[1]), audio.shape[1]
    span = round(BLOCK_SECONDS / _FRAME_SECONDS)
    silent = _silent(audio[:, : length // frame * frame].reshape(len(audio), -1, frame))
    marks = {kind: silent & (kind is FaultKind.DEAD) for kind in _FAILURES}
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
    energies /= np.maximum(usual, FAINT**2 * usual.max()) + 1e-300
    loudest = np.pad(energies.max(axis=0), _LATE_FRAMES, mode="edge")
    heard = sliding_window_view(loudest, 2 * _LATE_FRAMES + 1).min(axis=1)
    # Clipping also holds a channel still, but at its peak.
    firsts = frames[..., 0]
    clipped = (np.abs(firsts) >= np.abs(firsts).max(axis=1, keepdims=True)) & (
        usual > FAINT**2 * usual.max()
    )
    return np.asarray((energies < _SILENT * heard) & (heard > FAINT**2) & ~clipped)


def from_peaks(levels: Sequence[int], room: Room) -> Troubles:
    """From the board, which sends only each microphone's highest level in a block.

    The ends of its scale are a line that never moves, and one that sends random bits.
    """
    found = {mic: FaultKind.DEAD for mic, level in enumerate(levels) if level < health.CONSTANT}
    found |= {mic: FaultKind.GARBLED for mic, level in enumerate(levels) if level >= health.GARBLED}
    energies = 10 ** (np.array(health.decibels(levels)) / 10)
    able = np.array([mic not in found for mic in range(len(levels))])
    faint, loud = Witnesses(room).odd_levels(energies, energies, able)
    found |= dict.fromkeys(np.flatnonzero(faint & able).tolist(), FaultKind.DEAD)
    return found | dict.fromkeys(np.flatnonzero(loud).tolist(), FaultKind.LOUD)
