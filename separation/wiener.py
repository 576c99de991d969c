"""A multichannel Wiener filter, learnt from rough estimates of the voices."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from stochloc.golden.arrays import Complexes, Floats
from stochloc.golden.jit import inlined, vectorised

from .hermitian import adjoint, conditioned, diagonalise
from .spectra import TINY, blur, groups

# All are set by hand, for the SDR of the tuning scenes.
#: The least power of a voice, as a share of its mean in the bin.
_FLOOR = 3e-4
#: The share of each other talker that is taken to be left in a rough voice.
_LEAK = 0.007
_GAIN_ITERATIONS = 2


def wiener_filter(
    spectra: Complexes, rough_powers: Floats, background: Floats, exponent: float
) -> Complexes:
    """Each voice at microphone 1, from `spectra` (bins, microphones, frames).

    `rough_powers` and the result have shape (bins, talkers, frames). The `background`'s power,
    shape (bins, 1, 1), is one more source. For each talker the channels are recombined into beams
    that run from the best at hearing it to the best at shutting it out. Those are uncorrelated, so
    the filter is a scalar gain on each. The rough powers came from this same recording, so they
    are raised to an `exponent` below one.
    """
    bins, talkers, frames = rough_powers.shape
    smooth, leak = blur(blur(rough_powers, 0, 0.2), 2, 0.05), _LEAK * max(talkers - 1, 1)
    voices = np.empty(rough_powers.shape, np.complex64)
    for group in groups(bins, spectra[0].size // 2):
        heard, own = np.ascontiguousarray(spectra[group]), smooth[group]
        flat = heard.view(np.float32).reshape(len(heard), -1)
        level = np.vecdot(flat, flat)[:, None, None] / heard[0].size + TINY
        own += _FLOOR * own.mean(axis=2, keepdims=True)
        powers = np.concatenate([own, background[group].repeat(frames, 2)], axis=1) / level + 1e-6
        tempered = powers**exponent
        # The beams of one of two talkers serve the other.
        for talker, stop in [(0, 2)] if talkers == 2 else pairwise(range(talkers + 1)):
            total, mine = powers.sum(axis=1, keepdims=True), powers[:, talker, None]
            sides = np.concatenate([mine, total - mine], axis=1) + leak * total
            # Weighted by 1 / power, each covariance is that of the moments when its side is quiet.
            quiet = conditioned(_covariances(1 / (sides * level), heard), 1e-5)
            whole = quiet.sum(axis=1)
            rows, others = diagonalise(quiet[:, 0], whole)
            at_first_microphone = (whole[:, :1] @ adjoint(rows)).mT
            beams = (rows * at_first_microphone) @ heard
            gains = np.repeat(others[:, None], talkers + 1, axis=1)
            gains[:, talker] = 1 - others
            gains = gains**2 + np.float32(leak)
            _filter(beams, gains, powers, tempered, level.ravel(), talker, stop, voices[group])
    return voices


@vectorised
def _covariances(weights: Floats, spectra: Complexes) -> Complexes:
    """Σ w xxᴴ over the frames, for two rows of `weights`: shape (bins, 2, channels, channels)."""
    bins, channels, frames = spectra.shape
    sums = np.empty((bins, 2, channels, channels), np.complex64)
    # An array that is unpacked from another is not known to be contiguous, and is slow.
    real = np.empty((channels, frames), np.float32)
    imaginary = np.empty_like(real)
    for index in range(bins):
        _split(spectra[index], real, imaginary)
        first, second = weights[index, 0], weights[index, 1]
        for i in range(channels):
            for j in range(i + 1):
                a = b = c = d = np.float32(0)
                for t in range(frames):
                    along = real[i, t] * real[j, t] + imaginary[i, t] * imaginary[j, t]
                    across = imaginary[i, t] * real[j, t] - real[i, t] * imaginary[j, t]
                    a, b = a + first[t] * along, b + first[t] * across
                    c, d = c + second[t] * along, d + second[t] * across
                sums[index, 0, i, j], sums[index, 0, j, i] = complex(a, b), complex(a, -b)
                sums[index, 1, i, j], sums[index, 1, j, i] = complex(c, d), complex(c, -d)
    return sums


@vectorised
def _filter(
    beams: Complexes,
    gains: Floats,
    powers: Floats,
    tempered: Floats,
    levels: Floats,
    first: int,
    stop: int,
    voices: Complexes,
) -> None:
    """Fill the `voices` from `first` to `stop` with their parts of the `beams`.

    A beam's power is taken to be Σ gain × power over the sources. From a first guess at their
    ratios, the `gains` (bins, sources, beams) are fitted by the Itakura-Saito updates of NMF.
    """
    bins, count, frames = beams.shape
    real, heard = np.empty((count, frames), np.float32), np.empty(frames, np.float32)
    imaginary, precision = np.empty_like(real), np.empty_like(heard)
    sums = np.empty((2, stop, frames), np.float32)
    for index in range(bins):
        _split(beams[index], real, imaginary)
        sums[:] = 0
        for beam in range(count):
            x, y, gain, mean = real[beam], imaginary[beam], gains[index, :, beam], np.float32(0)
            for t in range(frames):
                heard[t] = (x[t] * x[t] + y[t] * y[t]) / levels[index]
                mean += heard[t] / np.float32(frames)
            for source in range(len(gain)):
                gain[source] *= mean + 1e-9
            for _ in range(_GAIN_ITERATIONS):
                _invert_mix(gain, powers[index], precision)
                for source in range(len(gain)):
                    own, above, below = powers[index, source], np.float32(0), np.float32(0)
                    for t in range(frames):
                        below += own[t] * precision[t]
                        above += own[t] * precision[t] * heard[t] * precision[t]
                    gain[source] = gain[source] * above / below + 1e-9
            _invert_mix(gain, tempered[index], precision)
            for talker in range(first, stop):
                own, weight = tempered[index, talker], gain[talker]
                for t in range(frames):
                    sums[0, talker, t] += weight * own[t] * precision[t] * x[t]
                    sums[1, talker, t] += weight * own[t] * precision[t] * y[t]
        for talker in range(first, stop):
            for t in range(frames):
                voices[index, talker, t] = complex(sums[0, talker, t], sums[1, talker, t])


@inlined
def _split(rows: Complexes, real: Floats, imaginary: Floats) -> None:
    for n in range(len(rows)):
        for t in range(rows.shape[1]):
            real[n, t], imaginary[n, t] = rows[n, t].real, rows[n, t].imag


@inlined
def _invert_mix(gains: Floats, powers: Floats, out: Floats) -> None:
    """1 / (`gains` @ `powers`)."""
    out[:] = 0
    for source in range(len(gains)):
        gain, own = gains[source], powers[source]
        for t in range(len(out)):
            out[t] += gain * own[t]
    for t in range(len(out)):
        out[t] = np.float32(1) / out[t]
