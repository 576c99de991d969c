"""What the microphones hear when talkers speak in a room."""

from __future__ import annotations

import numpy as np
from scipy import fft

from .arrays import Floats
from .errors import InputError
from .room import Room

#: A mouth is never nearer a microphone than this, which keeps 1/r finite.
NEAREST = 0.05
_SINC_REACH = 40
# The image count grows with the cube of the order; this one takes about 1 GB.
_MAX_ORDER = 160


def impulse_responses(room: Room, position: Floats, rate: int, rt60: float) -> Floats:
    """From a talker to each microphone, shape (taps, microphones), `_SINC_REACH` samples late.

    With `rt60` zero this is the spherical wave of the paper: gain 1/r and a fractional delay.
    """
    if rt60 > 0:
        return _image_method(room, position, rate, rt60)
    distances = room.distances(position)
    delays = distances * rate / room.sound_speed + _SINC_REACH
    offsets = np.arange(int(delays.max()) + _SINC_REACH + 1)[:, None] - delays
    window = np.cos(np.pi / 2 * np.clip(offsets / _SINC_REACH, -1, 1)) ** 2
    return np.asarray(np.sinc(offsets) * window / np.maximum(distances, NEAREST))


def _image_method(room: Room, position: Floats, rate: int, rt60: float) -> Floats:
    import pyroomacoustics as pra  # takes a second to import, and dry scenes do without it

    try:
        absorption, order = pra.inverse_sabine(rt60, room.size, c=room.sound_speed)
    except ValueError:
        raise InputError(f"no walls give this room an rt60 as short as {rt60:g} s") from None
    if order > _MAX_ORDER:
        raise InputError(f"an rt60 of {rt60:g} s is too long to simulate in a room this size")
    if room.distances(position).min() < NEAREST:
        raise InputError(f"a talker must be at least {NEAREST} m from every microphone")
    box = pra.ShoeBox(room.size, fs=rate, materials=pra.Material(absorption), max_order=order)
    box.set_sound_speed(room.sound_speed)
    box.add_source(position)
    box.add_microphone_array(np.transpose(room.microphones))
    box.compute_rir()
    taps = min(len(rirs[0]) for rirs in box.rir)
    return np.stack([rirs[0][:taps] for rirs in box.rir], axis=1)


def image(room: Room, position: Floats, speech: Floats, rate: int, rt60: float = 0.0) -> Floats:
    """One talker's `speech` (samples,) at the microphones, shape (samples, microphones)."""
    responses = impulse_responses(room, position, rate, rt60)
    size = fft.next_fast_len(len(speech) + len(responses), real=True)
    spectrum = fft.rfft(speech, size)[:, None] * fft.rfft(responses, size, axis=0)
    return np.asarray(fft.irfft(spectrum, size, axis=0)[_SINC_REACH : _SINC_REACH + len(speech)])


def add_noise(audio: Floats, snr_db: float | None, rng: np.random.Generator) -> Floats:
    """`audio` with independent white noise on each channel, `snr_db` below its mean power."""
    if snr_db is None:
        return audio
    level = np.sqrt(np.mean(audio**2)) * 10 ** (-snr_db / 20)
    return np.asarray(audio + level * rng.standard_normal(audio.shape))
