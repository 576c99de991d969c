"""What a sound's rhythm and pitch say of it: cues to a voice that need no trained network.

A voice comes in syllables, which swell and do not strike. Laughter is syllables whose pitch glides.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from stochloc.golden.arrays import Floats
from stochloc.separation.spectra import TINY, power

#: The rate of the sound that is heard.
RATE = 16_000

# All are set by hand, on recordings of speech, laughter, keyboards, music and animals.
#: In samples: frames of 40 ms every 10 ms, and the 4 ms in which a click rises.
_FRAME, _HOP, _CLICK = 640, 160, 64
_BAND, _PITCH_HZ = slice(*(hertz * 2 * _FRAME // RATE for hertz in (120, 3000))), (70, 700)
#: A syllable stands out from the envelope's mean over this many frames.
_SYLLABLE_FRAMES = 21
#: The cepstral peak of a voiced frame, with magnitudes to the power `_ROOT` in place of logarithms.
_VOICED, _ROOT = 0.05, 0.25
#: The least and the most by which a gliding pitch moves from frame to frame, as shares.
_GLIDE = (0.005, 0.08)
#: The least depth of modulation in speech and in laughter, and the least of laughter that glides.
_SPEECH_DEPTH, _LAUGHTER_DEPTH, _GLIDING = 0.3, 0.5, 0.1
#: The most of a voice's treble that comes as clicks.
_CLICKS = 0.02


def has_syllables(sound: Floats) -> bool:
    """True of a second or so of speech at `RATE`, whispered or not, and of some sounds besides."""
    return not is_clicking(sound) and _depth(_spectrogram(sound)) > _SPEECH_DEPTH


def is_laughter(sound: Floats) -> bool:
    """Also true of lively speech, and of some animals' calls."""
    if is_clicking(sound) or _depth(powers := _spectrogram(sound)) <= _LAUGHTER_DEPTH:
        return False
    return bool(np.average(_glides(powers), weights=_envelope(powers)[1:-1]) > _GLIDING)


def is_clicking(sound: Floats) -> bool:
    """Whether more of it comes as clicks than a voice alone would have."""
    return _clicks(sound) >= _CLICKS


def _spectrogram(sound: Floats) -> Floats:
    """Powers in the band, shape (frames, bins)."""
    frames = sliding_window_view(sound, _FRAME)[::_HOP] * np.hanning(_FRAME).astype(np.float32)
    return power(fft.rfft(frames, 2 * _FRAME)[:, _BAND])


def _envelope(powers: Floats) -> Floats:
    return np.asarray(np.sqrt(powers.sum(axis=1)) + TINY)


def _depth(powers: Floats) -> float:
    """Of the envelope's modulation at the rate of syllables, about its trend."""
    envelope, window = _envelope(powers), np.ones(min(_SYLLABLE_FRAMES, len(powers)))
    trend = np.convolve(envelope, window, "same") / np.convolve(0 * envelope + 1, window, "same")
    return float(np.std(envelope - trend) / envelope.mean())


def _clicks(sound: Floats) -> float:
    """The share of its treble that comes 6 dB over all of the 16 ms before.

    What has died away by the end of the first tenth may be the echo of a click, and counts too.
    """
    cells = np.diff(sound)[: (len(sound) - 1) // _CLICK * _CLICK].reshape(-1, _CLICK)
    energies = np.vecdot(cells, cells)
    sudden = energies[4:] - 4 * sliding_window_view(energies[:-1], 4).max(axis=1)
    first, rest = np.split(energies, [len(energies) // 10])
    return float(
        (np.maximum(sudden, 0).sum() + max(first.sum() - rest.sum(), 0)) / (energies.sum() + TINY)
    )


def _glides(powers: Floats) -> Floats:
    """Whether the pitch moves steadily through each frame of `powers` but the first and last."""
    sizes = powers ** (_ROOT / 2)
    ripple = np.pad(sizes - sizes.mean(axis=1, keepdims=True), ((0, 0), (_BAND.start, 0)))
    shortest, longest = (RATE // hertz for hertz in _PITCH_HZ[::-1])
    cepstra = fft.irfft(ripple, 2 * _FRAME, norm="forward")[:, shortest - 1 : longest + 2]
    peaks = cepstra[:, 1:-1].argmax(axis=1)
    before, top, after = np.take_along_axis(cepstra, peaks[:, None] + np.arange(3), axis=1).T
    offsets = (after - before) / (2 * np.maximum(2 * top - before - after, TINY))
    steps = np.diff(np.log(shortest + peaks + offsets.clip(-0.5, 0.5)))
    voiced = top > _VOICED * 2 * sizes.sum(axis=1)
    moves = voiced[1:] & voiced[:-1] & (_GLIDE[0] < np.abs(steps)) & (np.abs(steps) < _GLIDE[1])
    return np.asarray(moves[1:] & moves[:-1] & (steps[1:] * steps[:-1] > 0))
