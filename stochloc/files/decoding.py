"""Opens one file or pipe of audio, with the decoder that suits it."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import cast

import soundfile

from stochloc.eda.progress import log
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError, require_range
from stochloc.golden.room import MAX_CHANNELS

from .ogg import stored_order
from .pcm import ENCODINGS, Pcm, arriving
from .wav import audio_size, read_header, read_samples

CHUNK_SAMPLES = 1 << 14
#: Below these, too little of the speech is left, and positions come out confident and wrong.
_RATES = (3000, 768_000)
_UNKNOWN_FRAMES = (1 << 63) - 1
_MOST_TAG_BYTES = 1 << 16


@dataclass(frozen=True)
class Audio:
    """Every channel of a file or an array. `frames` is 0 where it is not known."""

    name: str
    rate: float
    channels: int
    chunks: Iterator[Floats]
    frames: int = 0

    def __post_init__(self) -> None:
        require_range(f"the sample rate of {self.name}", self.rate, *_RATES)
        require_range(f"the number of channels in {self.name}", self.channels, 1, MAX_CHANNELS)


def open_audio(path: str, raw: Pcm | None, stack: ExitStack) -> Audio:
    """The file or pipe at `path`, open until `stack` closes."""
    name = "standard input" if path == "-" else path
    stream = _open_bytes(path, stack)
    on_disk = path != "-" and Path(path).is_file()
    chunks: Iterator[Floats]
    if raw:
        size = Path(path).stat().st_size if on_disk else 0
        pcm, chunks = raw, map(raw.decode, raw.whole_frames(_headless(stream, name)))
    elif header := read_header(stream, name):
        size = audio_size(stream, header) if on_disk else 0
        pcm, chunks = header.pcm, read_samples(stream, header, name)
    elif on_disk:
        sound = stack.enter_context(_open_sound(Path(path)))
        frames = sound.frames % _UNKNOWN_FRAMES
        _warn_of_surplus(Path(path), sound)
        chunks = _read(sound, name)
        if sound.format == "OGG" and (order := stored_order(Path(path), sound.channels)):
            chunks = (chunk[:, order] for chunk in chunks)
        return Audio(name, sound.samplerate, sound.channels, chunks, frames)
    else:
        raise InputError(
            f"{name} carries no WAV; use `arecord -t wav` or `ffmpeg ... -f wav -`, or --raw"
        )
    return Audio(name, pcm.rate, pcm.channels, chunks, size // max(pcm.frame_bytes, 1))


def _open_bytes(path: str, stack: ExitStack) -> BufferedReader:
    if path == "-":
        if sys.stdin.isatty():
            raise InputError("`-` reads audio from a pipe, but standard input is a terminal")
        return cast(BufferedReader, sys.stdin.buffer)
    file = Path(path)
    if not file.exists():
        raise InputError(f"{path}: no such file")
    if file.is_dir():
        raise InputError(f"{path} is a folder, not a recording")
    if file.is_file() and not file.stat().st_size:
        raise InputError(f"{path} is empty")
    return stack.enter_context(file.open("rb"))


def _headless(stream: BufferedReader, name: str) -> Iterator[bytes]:
    """Read as samples, a header would shift the channels."""
    start = stream.read(4)
    if start in (b"RIFF", b"RF64", b"fLaC"):
        raise InputError(f"{name} has a header; leave out --raw, or record with `-t raw`")
    yield start
    yield from arriving(stream)


class _ForwardFile(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read if it may, which fails on a FLAC that a pipe wrote."""

    def seekable(self) -> bool:
        return False


def _open_sound(path: Path) -> soundfile.SoundFile:
    try:
        return _ForwardFile(os.fsencode(path))
    except (soundfile.LibsndfileError, TypeError):
        raise InputError(
            f"{path} is not audio that soundfile can read; convert it to WAV, or give --raw"
        ) from None


def _warn_of_surplus(path: Path, sound: soundfile.SoundFile) -> None:
    """soundfile stops where the header of an AIFF, AU or CAF says, though more audio may follow."""
    widths = {subtype: width for _, subtype, width in ENCODINGS.values()}
    stated = sound.frames * sound.channels * widths.get(sound.subtype, math.inf)
    if (surplus := path.stat().st_size - stated) > _MOST_TAG_BYTES:
        log.warning(
            f"{path} has {surplus:,} bytes past the {sound.frames / sound.samplerate:.1f} s in its"
            " header, which are not read; if it was left unfinished, use `sox --ignore-length`"
        )


def _read(file: soundfile.SoundFile, name: str) -> Iterator[Floats]:
    try:
        while len(chunk := file.read(CHUNK_SAMPLES, always_2d=True)):
            yield chunk
    except soundfile.LibsndfileError as error:
        raise InputError(f"{name} is damaged: {error.error_string}") from None
