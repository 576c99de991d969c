"""Reads recordings piece by piece, so that their length costs no memory."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedReader
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike

from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError, require_range
from stochloc.golden.room import MAX_CHANNELS, Room

from .wav_stream import read_header, read_samples

_CHUNK_SAMPLES = 1 << 14
#: Below these, too little of the speech is left, and positions come out confident and wrong.
_RATES = (3000, 768_000)
_UNKNOWN_FRAMES = (1 << 63) - 1
_HEADER_BYTES = 4096
_LONGEST_RIFF_BYTES = 1 << 31
_SPEECH_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aiff", ".aif")
_MAX_CLIPS = 400
_MAX_CLIP_SECONDS = 60


@dataclass(frozen=True)
class Recording:
    """Audio that is read once, in `chunks` of shape (samples, microphones), full scale 1.

    `seconds` is its length, where that is known beforehand.
    """

    name: str
    rate: float
    chunks: Iterator[Floats]
    seconds: float | None = None

    def resampled(self, rate: float) -> Iterator[Floats]:
        """The chunks at another sample rate, with no delay."""
        if rate == self.rate:
            yield from self.chunks
            return
        resampler = None
        for chunk in self.chunks:
            resampler = resampler or soxr.ResampleStream(self.rate, rate, chunk.shape[1], "float64")
            yield resampler.resample_chunk(np.ascontiguousarray(chunk))
        if resampler:
            yield resampler.resample_chunk(chunk[:0].copy(), last=True)


@contextmanager
def open_recording(path: str | PathLike[str], room: Room | None) -> Iterator[Recording]:
    """The channels of the room's microphones, or with no room all the channels.

    `path` is any file that soundfile reads, a named pipe, or `-` for standard input.
    """
    name, file = str(path), Path(path)
    with ExitStack() as stack:
        if name == "-":
            if sys.stdin.isatty():
                raise InputError("`-` reads WAV from a pipe, but standard input is a terminal")
            yield _piped("standard input", cast(BufferedReader, sys.stdin.buffer), room)
        elif file.is_fifo() or _beyond_soundfile(file):
            yield _piped(name, stack.enter_context(file.open("rb")), room)
        else:
            sound = stack.enter_context(_open(file))
            if not sound.frames:
                hint = "; if it was saved from a pipe, give it on standard input, as `-`"
                holds_more = file.stat().st_size > _HEADER_BYTES
                raise InputError(f"{name} reads as zero frames of audio{hint * holds_more}")
            chunks, frames = _read(sound, name), sound.frames % _UNKNOWN_FRAMES
            yield _recording(name, sound.samplerate, sound.channels, chunks, room, frames)


def array_recording(audio: ArrayLike, rate: float, room: Room | None) -> Recording:
    """The same from an array of shape (samples, channels); integers are scaled to full scale 1."""
    samples = np.asarray(audio)
    if samples.ndim != 2 or samples.dtype.kind not in "fi":
        raise InputError("audio must be signed numbers of shape (samples, channels)")
    if samples.dtype.kind == "i" and samples.itemsize > 4:
        raise InputError("64-bit integers have no known full scale; give floats, int16 or int32")
    if samples.shape[1] > max(len(samples), MAX_CHANNELS):
        raise InputError(f"audio has shape {samples.shape}; transpose it to (samples, channels)")
    scale = 2.0 ** (1 - 8 * samples.itemsize) if samples.dtype.kind == "i" else 1.0
    step = _CHUNK_SAMPLES
    chunks = (samples[at : at + step].astype(float) * scale for at in range(0, len(samples), step))
    return _recording("the audio", rate, samples.shape[1], chunks, room, len(samples))


def regroup(chunks: Iterable[Floats], size: int) -> Iterator[Floats]:
    """The same samples in pieces of `size`; the last may be shorter."""
    pending: list[Floats] = []
    held = 0
    for chunk in chunks:
        pending.append(chunk)
        held += len(chunk)
        if held >= size:
            joined = np.concatenate(pending)
            whole, held = divmod(held, size)
            yield from np.split(joined[: whole * size], whole)
            pending = [joined[whole * size :]]
    if held:
        yield np.concatenate(pending)


def load_speech(path: str | PathLike[str], rate: int) -> list[Floats]:
    """Mono clips at `rate` from one file, or from the audio files under a folder, by name.

    A large corpus is sampled evenly, and each clip is cut to a minute.
    """
    files = [Path(path)]
    if files[0].is_dir():
        found = sorted(files[0].rglob("[!.]*"))
        files = [file for file in found if file.suffix.lower() in _SPEECH_SUFFIXES]
    if not files:
        raise InputError(f"{path} holds no audio files")
    clips = []
    for name in files[:: -(-len(files) // _MAX_CLIPS)]:
        with _open(name) as file:
            pieces = regroup(_read(file, str(name)), _MAX_CLIP_SECONDS * file.samplerate)
            clip = next(pieces, np.zeros((0, 1))).mean(axis=1)
            if not (clip.any() and np.isfinite(clip).all()):
                raise InputError(f"{name} holds no speech")
            clips.append(soxr.resample(clip, file.samplerate, rate))
    return clips


def _beyond_soundfile(path: Path) -> bool:
    """Whether `path` is a WAV that soundfile would misread or cut short without a word."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        header = read_header(stream)
    if header is None:
        return False
    return header.padded or header.data_bytes > path.stat().st_size > _LONGEST_RIFF_BYTES


def _piped(name: str, stream: BufferedReader, room: Room | None) -> Recording:
    header = read_header(stream)
    if header is None:
        raise InputError(f"{name} carries no WAV; use `arecord -t wav` or `ffmpeg ... -f wav -`")
    return _recording(name, header.rate, header.channels, read_samples(stream, header), room)


class _ForwardFile(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read if it may, which fails on a FLAC that a pipe wrote."""

    def seekable(self) -> bool:
        return False


def _open(path: Path) -> soundfile.SoundFile:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a recording")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty")
    try:
        return _ForwardFile(os.fsencode(path))
    except (soundfile.LibsndfileError, TypeError):
        raise InputError(
            f"{path} is not audio that soundfile can read; convert it to WAV, with ffmpeg or SoX"
        ) from None


def _read(file: soundfile.SoundFile, name: str) -> Iterator[Floats]:
    try:
        while len(chunk := file.read(_CHUNK_SAMPLES, always_2d=True)):
            yield chunk
    except soundfile.LibsndfileError as error:
        raise InputError(f"{name} is damaged: {error.error_string}") from None


def _columns(name: str, channels: int, room: Room) -> list[int]:
    """The column of each of the room's microphones in a recording of so many `channels`."""
    count = len(room.microphones)
    have = f"{name} has {channels} channel{'s' * (channels != 1)}"
    if room.channels is None and channels != count:
        hint = "; name theirs with `channels` in the room file" if channels > count else ""
        raise InputError(f"{have} but the room has {count} microphones{hint}")
    wanted = room.channels or range(1, count + 1)
    if max(wanted) > channels:
        raise InputError(f"{have} but the room file asks for channel {max(wanted)}")
    return [channel - 1 for channel in wanted]


def _recording(
    name: str,
    rate: float,
    channels: int,
    chunks: Iterator[Floats],
    room: Room | None,
    frames: int = 0,
) -> Recording:
    require_range(f"the sample rate of {name}", rate, *_RATES)
    require_range(f"the number of channels in {name}", channels, 1, MAX_CHANNELS)
    columns = _columns(name, channels, room) if room else list(range(channels))

    def checked() -> Iterator[Floats]:
        empty = True
        for chunk in chunks:
            empty, selected = False, chunk[:, columns]
            if not np.isfinite(selected).all():
                raise InputError(f"{name} holds samples that are not finite numbers")
            yield selected
        if empty:
            raise InputError(f"{name} reads as zero frames of audio")

    return Recording(name, rate, checked(), frames / rate or None)
