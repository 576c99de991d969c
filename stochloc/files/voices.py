"""Writes the separated voices, and holds audio on disk until it is wanted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import soundfile

from stochloc.golden.arrays import Floats
from stochloc.golden.results import MAX_PEOPLE
from stochloc.tracking.turns import talker_name

from .audio import Recording

#: The file of the speech that fits no talker.
OTHERS = "others.wav"

_CHUNK_SAMPLES = 1 << 16
# A WAV file counts its bytes in 32 bits.
_MOST_WAV_SAMPLES = (1 << 30) - (1 << 10)


class Spool:
    """Chunks of shape (samples, channels), kept in `file` so that their length costs no memory."""

    def __init__(self, file: IO[bytes], channels: int) -> None:
        self._file, self.channels = file, channels
        self.samples = 0

    def add(self, chunk: Floats) -> None:
        self._file.write(chunk.astype(np.float32).tobytes())
        self.samples += len(chunk)

    def extend(self, chunks: Iterable[Floats]) -> None:
        for chunk in chunks:
            self.add(chunk)

    def __iter__(self) -> Iterator[Floats]:
        self._file.seek(0)
        while data := self._file.read(4 * self.channels * _CHUNK_SAMPLES):
            yield np.frombuffer(data, np.float32).reshape(-1, self.channels)

    def replay(self, recording: Recording) -> Recording:
        """`recording`, which was added here, from its start."""
        chunks = (chunk.astype(float) for chunk in self)
        return replace(recording, chunks=chunks, seconds=self.samples / recording.rate)


@contextmanager
def spooled(folder: Path, channels: int) -> Iterator[Spool]:
    """A spool in `folder`, which leaves nothing behind."""
    with TemporaryFile(dir=folder) as file:
        yield Spool(file, channels)


def voice_name(number: int) -> str:
    return f"{talker_name(number)}.wav"


def stale_voices(folder: Path, written: Sequence[str]) -> list[Path]:
    """The voices in `folder` that are not among those `written`."""
    names = [*map(voice_name, range(1, MAX_PEOPLE + 1)), OTHERS]
    return [folder / name for name in names if name not in written and (folder / name).exists()]


def write_voices(paths: Sequence[Path], chunks: Iterable[Floats], rate: int, samples: int) -> None:
    """Write a file for each channel of `chunks`, in floats, so that a quiet voice loses nothing."""
    kind = "WAV" if samples <= _MOST_WAV_SAMPLES else "RF64"
    with ExitStack() as stack:
        files = [
            stack.enter_context(soundfile.SoundFile(path, "w", rate, 1, "FLOAT", format=kind))
            for path in paths
        ]
        for chunk in chunks:
            for file, voice in zip(files, chunk.T, strict=True):
                file.write(voice)
