"""Evidence from wide pairs: how often their peaks coincide at each whole lag of a segment."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints
from ..jit import vectorised
from .arithmetic import fraction, nearest
from .history import History
from .onsets import peak
from .parameters import BANDS, FrontParameters

WIDE_EVIDENCE_BITS = 3
RATIO_BITS = 5
#: The model looks back over a multiple of this, since a ragged end costs as much as the rest.
_VECTOR = 64


class Coincidences:
    """Correlates peaks alone, which are few, so that a long reach costs little.

    A product belongs to the segment of its later peak. So the first microphone's peaks, times the
    second's up to then, cover the lags from 0 up; and the second's cover those below.
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        self._pairs = np.array(front.wide_pairs, int).reshape(-1, 2)
        self._past = front.wide_reach | _VECTOR - 1
        self._history = History(self._past)

    def run(self, bands: Floats) -> Floats:
        """From whole segments of `bands` (microphones, bands, samples): (segments, pairs, lags)."""
        front = self._front
        segments = bands.shape[2] // (front.segment_frames * front.frame_samples)
        counts = np.zeros((segments, len(self._pairs), front.wide_lags), np.float32)
        if len(self._pairs):
            frames = bands.reshape(-1, front.frame_samples)
            peaks = _peaks(frames, front.rule.peak_above, most_peaks(front)).reshape(bands.shape)
            _count(self._history.extend(peaks), self._past, self._pairs, counts)
        return counts


def contrast(front: FrontParameters, counts: Floats, exact: bool = False) -> Floats:
    """The evidence in `counts` (..., lags): how far each stands above the rest, compressed."""
    counts = np.maximum(counts, 0)
    total = counts.sum(axis=-1, keepdims=True, dtype=float) + wide_damping(front)
    ratios = fraction(counts * (1 << ratio_shift(front)), total, RATIO_BITS, exact)
    if exact:
        return _compressed(front, ratios)
    return np.asarray(contrast_table(front).take(ratios.astype(np.intp)))


@vectorised
def highest(evidence: Floats, lags: Ints, spans: Ints) -> Floats:
    """Each line's highest `evidence` (segments, pairs, lags) within `spans` of its `lags`.

    `lags` has shape (pairs, lines), and the result (pairs, segments, lines).
    """
    segments, pairs, count = evidence.shape
    found = np.empty((pairs, segments, len(spans)), np.float32)
    within = np.zeros((spans.max() + 1, count), np.float32)
    for pair in range(pairs):
        for segment in range(segments):
            within[0] = evidence[segment, pair]
            for span in range(1, len(within)):
                narrower, wider = within[span - 1], within[span, 1:]
                for n in range(count - 2):
                    wider[n] = max(narrower[n], narrower[n + 1], narrower[n + 2])
            for line in range(len(spans)):
                found[pair, segment, line] = within[spans[line], lags[pair, line]]
    return found


def most_peaks(front: FrontParameters) -> int:
    """Those of a microphone, band and frame that count. Speech seldom has more."""
    return front.frame_samples // 4


def ratio_shift(front: FrontParameters) -> int:
    """Scales a count's share of the total, so that the mean count is 1 to 2 steps."""
    return max(front.wide_lags.bit_length() - RATIO_BITS, 0)


def wide_damping(front: FrontParameters) -> int:
    return 1 + round(front.rule.wide_damping * front.wide_lags)


@lru_cache(maxsize=8)
def contrast_table(front: FrontParameters) -> Floats:
    return np.asarray(nearest(_compressed(front, np.arange(1 << RATIO_BITS)), False))


def _compressed(front: FrontParameters, ratios: Floats | Ints) -> Floats:
    knee = front.rule.wide_knee * (1 << RATIO_BITS + ratio_shift(front)) / front.wide_lags
    most = (1 << WIDE_EVIDENCE_BITS) - 1
    return np.asarray(
        np.minimum(front.rule.wide_gain * np.arcsinh(ratios / knee), most), np.float32
    )


@vectorised
def _peaks(frames: Floats, above: int, most: int) -> Ints:
    """The first `most` peaks of each of `frames` (frames, samples), and zeros elsewhere."""
    peaks = np.empty(frames.shape, np.int16)
    for frame in range(len(frames)):
        samples, row, count = frames[frame], peaks[frame], 0
        for n in range(len(row)):
            row[n] = np.int32(peak(samples[n], above))
            count += row[n] != 0
        while count > most:
            count, row[n], n = count - (row[n] != 0), 0, n - 1
    return peaks


@vectorised
def _places(peaks: Ints) -> Ints:
    """`np.flatnonzero`, with no branch to guess wrong."""
    places, count = np.empty(len(peaks) + 1, np.uint32), np.uint32(0)
    for n in range(len(peaks)):
        places[count] = n
        count += np.uint32(peaks[n] != 0)
    return places[:count]


@vectorised
def _count(peaks: Ints, past: int, pairs: Ints, counts: Floats) -> None:
    """`peaks` begin with `past` samples of the block before."""
    segments, _, lags = counts.shape
    reach, size = lags // 2, (peaks.shape[2] - past) // segments
    sums = np.empty(past + 1, np.int16)  # by how long ago the other's peak was, the longest first
    for mic, band, segment in np.ndindex(len(peaks), BANDS, segments):
        own = peaks[mic, band, past + segment * size :][:size]
        places = _places(own)
        for pair, side in np.ndindex(len(pairs), 2):
            if pairs[pair, side] == mic:
                others, sums[:] = peaks[pairs[pair, 1 - side], band, segment * size :], 0
                for at in places:
                    height, before = own[at], others[at:]
                    for n in range(len(sums)):
                        sums[n] += height * before[n]
                for ago in range(side, reach + 1):
                    counts[segment, pair, reach - ago if side else reach + ago] += sums[past - ago]
