"""Evidence from wide pairs: how often their peaks coincide at each whole lag of a segment."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints
from ..jit import vectorised
from .arithmetic import fraction, looked_up, nearest
from .history import History
from .onsets import PEAK_BITS, peak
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
        self._kind = np.promote_types(np.min_scalar_type(-most_count(front) - 1), np.int16)

    def run(self, bands: Floats) -> Floats:
        """From whole segments of `bands` (microphones, bands, samples): (segments, pairs, lags)."""
        front = self._front
        size, reach = front.segment_frames * front.frame_samples, front.wide_reach
        # For each side, by how long ago the other's peak was, the longest first.
        sums = np.zeros((2, bands.shape[2] // size, len(self._pairs), self._past + 1), self._kind)
        if len(self._pairs):
            frames = bands.reshape(-1, front.frame_samples)
            peaks = _peaks(frames, front.rule.peak_above, most_peaks(front)).reshape(bands.shape)
            _count(self._history.extend(peaks), self._pairs, size, sums)
        first, second = sums[..., -reach - 1 :]
        return np.concatenate([second[..., :-1], first[..., ::-1]], axis=-1, dtype=np.float32)


def contrast(front: FrontParameters, counts: Floats, exact: bool = False) -> Floats:
    """The evidence in `counts` (..., lags): how far each stands above the rest, compressed."""
    rows, gain = counts.reshape(-1, front.wide_lags), 1 << ratio_shift(front)
    ratios = _ratios(rows, gain, wide_damping(front), exact).reshape(counts.shape)
    return _compressed(front, ratios) if exact else looked_up(contrast_table(front), ratios, 0)


def highest(evidence: Floats, lags: Ints, spans: Ints) -> Floats:
    """Each line's highest of a pair's `evidence` (segments, lags), within `spans` of its `lags`.

    The shape is (lines, segments).
    """
    within = _within(evidence, spans.max()).reshape(-1, len(evidence))
    return np.asarray(within.take(spans * evidence.shape[1] + lags, axis=0))


def most_peaks(front: FrontParameters) -> int:
    """Those of a microphone, band and frame that count. Speech seldom has more."""
    return front.frame_samples // 4


def most_count(front: FrontParameters) -> int:
    return front.segment_frames * BANDS * most_peaks(front) * ((1 << PEAK_BITS) - 1) ** 2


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
def _within(evidence: Floats, most_span: int) -> Floats:
    """Shape (spans, lags, segments). A span that passes either end is left unset."""
    segments, lags = evidence.shape
    found = np.empty((most_span + 1, lags, segments), np.float32)
    for segment in range(segments):
        found[0, :, segment] = evidence[segment]
    for span in range(1, most_span + 1):
        before = found[span - 1, span - 1 : lags - span + 1].ravel()
        same, after, wider = before[segments:], before[2 * segments :], found[span, span:].ravel()
        for n in range(len(after)):
            wider[n] = max(before[n], same[n], after[n])
    return found


@vectorised
def _ratios(counts: Floats, gain: int, damping: int, exact: bool) -> Floats:
    """Each positive count's share of its row's."""
    ratios, zero = np.empty_like(counts), np.float32(0)
    for index in range(len(counts)):
        row, shares, total = counts[index], ratios[index], np.float64(damping)
        for n in range(len(row)):
            total += max(row[n], zero)
        for n in range(len(row)):
            shares[n] = fraction(max(row[n], zero) * np.float32(gain), total, RATIO_BITS, exact)
    return ratios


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
def _count(peaks: Ints, pairs: Ints, size: int, sums: Ints) -> None:
    """`peaks` begin with the end of the block before, and a segment has `size` samples."""
    _, segments, _, lags = sums.shape
    for mic, band, segment in np.ndindex(len(peaks), BANDS, segments):
        own = peaks[mic, band, segment * size + lags - 1 :][:size]
        places = _places(own)
        for pair, side in np.ndindex(len(pairs), 2):
            if pairs[pair, side] == mic:
                others = peaks[pairs[pair, 1 - side], band, segment * size :]
                row = sums[side, segment, pair]
                for at in places:
                    height, before = own[at], others[at:]
                    for n in range(lags):
                        row[n] += height * before[n]
