"""Reads recordings piece by piece, so that their length costs no memory."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count, pairwise, zip_longest
from os import PathLike
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import ArrayLike

from stochloc.eda.progress import log
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError, require_range
from stochloc.golden.room import MAX_CHANNELS, Room

from .decoding import CHUNK_SAMPLES, Audio, open_audio
from .pcm import Pcm
from .products import ProductRoom
from .rotation import unrotated
from .wild import tamed

#: Files that were recorded together end within this many seconds of each other.
_MOMENT = 0.5
#: The resampler's filter reaches no further than this many seconds.
_RINGING = 0.05
_SPEECH_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aiff", ".aif")
_MAX_CLIPS = 400
_MAX_CLIP_SECONDS = 60


@dataclass(frozen=True)
class Recording:
    """Audio that is read once, in `chunks` of shape (samples, microphones), full scale 1.

    `seconds` is its length, where that is known beforehand. `spares` gives the channels, from 1,
    that are not among the microphones' but carried sound in the latest chunk. The chunks end with
    `playback` more columns, which hold what the device played.
    """

    name: str
    rate: float
    chunks: Iterator[Floats]
    seconds: float | None = None
    spares: Callable[[], Sequence[int]] = tuple
    playback: int = 0

    def cancelled(self) -> Recording:
        """With the playback's echo taken out of the microphones. That echo is the last column."""
        if not self.playback:
            return self
        from stochloc.separation.playback import cancelled

        chunks = cancelled(self.chunks, self.playback, self.rate, live=not self.seconds)
        return replace(self, chunks=chunks, playback=1)

    def to_locate(self) -> Recording:
        """The microphones alone, of a recording that is `cancelled`."""
        if not self.playback:
            return self
        from stochloc.separation.playback import scattered

        chunks = (scattered(chunk, self.rate) for chunk in self.chunks)
        return replace(self, chunks=chunks, playback=0)

    def resampled(self, rate: float) -> Iterator[Floats]:
        """The chunks at another sample rate, with no delay."""
        if rate == self.rate:
            yield from self.chunks
            return
        if (first := next(self.chunks, None)) is None:
            return
        # The resampler takes silence to lie beyond both ends, which would make a click of any DC.
        # So it is given samples that start from zero, and end by staying where they are.
        offset, last, due = first[0], first[-1], 0.0
        resampler = soxr.ResampleStream(self.rate, rate, len(offset), "float64")
        for chunk in chain([first], self.chunks):
            resampled = resampler.resample_chunk(np.subtract(chunk, offset, order="C"))
            last, due = chunk[-1], due + len(chunk) * rate / self.rate - len(resampled)
            yield resampled + offset
        held = np.tile(last - offset, (round(_RINGING * self.rate), 1))
        yield resampler.resample_chunk(held, last=True)[: int(due + 0.5)] + offset


@contextmanager
def open_recording(
    path: str | PathLike[str] | Sequence[str | PathLike[str]],
    room: Room | None,
    raw: Pcm | None = None,
    *,
    cancel: bool = True,
) -> Iterator[Recording]:
    """The channels of the room's microphones, or with no room all the channels.

    `path` is any file that soundfile reads, a named pipe, or `-` for standard input; or a list of
    them, which are the channels in order. With `raw` they hold bare samples, with no header.
    Unless `cancel`, any playback is kept beside the microphones.
    """
    paths = [path] if isinstance(path, str | PathLike) else path
    with ExitStack() as stack:
        parts = [open_audio(os.fspath(each), raw, stack) for each in paths]
        recording = _recording(parts[0] if len(parts) == 1 else _merged(parts), room)
        yield recording.cancelled().to_locate() if cancel else recording


def read_audio(*paths: str | PathLike[str], raw: str | None = None) -> tuple[Floats, float]:
    """The samples, shape (samples, channels), and their rate, read as the commands read them.

    Several `paths` are the channels in order, as with `--merge`. `raw` is as for `--raw`.
    """
    require_range("the number of files", len(paths), 1, MAX_CHANNELS)
    with open_recording(paths, None, None if raw is None else Pcm.parse(raw)) as recording:
        return np.concatenate(list(recording.chunks)), recording.rate


def array_recording(
    audio: ArrayLike, rate: float, room: Room | None, *, cancel: bool = True
) -> Recording:
    """The same from an array of shape (samples, channels); integers are scaled to full scale 1."""
    samples = np.asarray(audio)
    if samples.ndim != 2 or samples.dtype.kind not in "fi":
        raise InputError("audio must be signed numbers of shape (samples, channels)")
    if samples.dtype.kind == "i" and samples.itemsize > 4:
        raise InputError("64-bit integers have no known full scale; give floats, int16 or int32")
    if samples.shape[1] > max(len(samples), MAX_CHANNELS):
        raise InputError(f"audio has shape {samples.shape}; transpose it to (samples, channels)")
    chunks = (samples[at : at + CHUNK_SAMPLES] for at in range(0, len(samples), CHUNK_SAMPLES))
    scale = 2.0 ** (1 - 8 * samples.itemsize)
    floats = (c * scale if c.dtype.kind == "i" else c.astype(float) for c in chunks)
    recording = _recording(Audio("the audio", rate, samples.shape[1], floats, len(samples)), room)
    return recording.cancelled().to_locate() if cancel else recording


def regroup(chunks: Iterable[Floats], size: int) -> Iterator[Floats]:
    """The same samples in pieces of `size`; the last may be shorter."""
    pending: list[Floats] = []
    held = 0
    for chunk in chunks:
        start = 0
        for end in range(size - held, len(chunk) + 1, size):
            yield np.concatenate([*pending, chunk[start:end]]) if pending else chunk[start:end]
            pending, start = [], end
        pending += [chunk[start:]] * (start < len(chunk))
        held = (held + len(chunk)) % size
    if held:
        yield np.concatenate(pending)


def tap(recording: Recording, seconds: float) -> tuple[Recording, Callable[[], Floats]]:
    """`recording`, and a function that gives the next `seconds` that have been read of it."""
    read: deque[Floats] = deque()
    edges = pairwise(int(number * seconds * recording.rate) for number in count())

    def chunks() -> Iterator[Floats]:
        for chunk in recording.chunks:
            read.append(chunk)
            yield chunk

    def take() -> Floats:
        start, stop = next(edges)
        parts, wanted = [], stop - start
        while wanted and read:
            chunk = read.popleft()
            if len(chunk) > wanted:
                read.appendleft(chunk[wanted:])
            parts.append(chunk[:wanted])
            wanted -= len(parts[-1])
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return replace(recording, chunks=chunks()), take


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
        with ExitStack() as stack:
            audio = open_audio(str(name), None, stack)
            pieces = regroup(audio.chunks, round(_MAX_CLIP_SECONDS * audio.rate))
            clip = next(pieces, np.zeros((0, 1))).mean(axis=1)
            if not (clip.any() and np.isfinite(clip).all()):
                raise InputError(f"{name} holds no speech")
            clips.append(soxr.resample(clip, audio.rate, rate))
    return clips


def _merged(parts: Sequence[Audio]) -> Audio:
    """The channels of `parts` side by side, for as long as the shortest lasts."""
    first = parts[0]
    for part in parts:
        if part.rate != first.rate:
            raise InputError(
                f"{first.name} is at {first.rate:g} Hz but {part.name} is at {part.rate:g} Hz;"
                " merged files need one rate"
            )
    names = [part.name for part in parts]
    if names == sorted(names) != sorted(names, key=_by_number):
        log.warning("the files are merged as given, with 10 before 2; check their order")
    moment = round(_MOMENT * first.rate)

    def require_together(lengths: Sequence[int]) -> None:
        if max(lengths) - min(lengths) > moment:
            short, long = (parts[lengths.index(end(lengths))] for end in (min, max))
            raise InputError(
                f"{short.name} ends at {min(lengths) / first.rate:.1f} s, before {long.name};"
                " merged files must start and end together"
            )

    def chunks() -> Iterator[Floats]:
        lengths = np.zeros(len(parts), int)
        groups = (regroup(part.chunks, moment) for part in parts)
        for pieces in zip_longest(*groups, fillvalue=np.empty(0)):
            sizes = list(map(len, pieces))
            lengths += sizes
            require_together(lengths.tolist())
            if min(sizes):
                yield np.hstack([piece[: min(sizes)] for piece in pieces])

    if frames := min(part.frames for part in parts):
        require_together([part.frames for part in parts])
    name = f"{first.name} and {len(parts) - 1} more"
    return Audio(name, first.rate, sum(part.channels for part in parts), chunks(), frames)


def _by_number(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)


def usual_columns(name: str, channels: int, room: Room) -> list[int]:
    """The column of each of the room's microphones in a recording of so many `channels`."""
    microphones = len(room.microphones)
    wanted = room.channels or range(1, microphones + 1)
    if max(wanted) <= channels:
        return [channel - 1 for channel in wanted]
    have = f"{name} has {channels} channel{'s' * (channels != 1)}"
    if channels == 1:
        raise InputError(f"{have}; if each microphone has its own file, give them all with --merge")
    if channels == microphones and isinstance(room, ProductRoom):
        log.warning(f"{have}, fewer than this array gives; they are taken to be its microphones")
        return list(range(microphones))
    if room.channels and channels >= microphones:
        raise InputError(f"{have} but the room asks for channel {max(wanted)}")
    raise InputError(f"{have} but the room has {microphones} microphones")


def _playback_columns(name: str, channels: int, room: Room) -> list[int]:
    """A known array's recording may have been made without them."""
    if max(room.playback, default=0) <= channels:
        return [channel - 1 for channel in room.playback]
    if isinstance(room, ProductRoom):
        return []
    raise InputError(f"{name} has {channels} channels, but playback is on {max(room.playback)}")


def _recording(audio: Audio, room: Room | None) -> Recording:
    name, rate, channels = audio.name, audio.rate, audio.channels
    every = list(range(channels))
    columns = usual_columns(name, channels, room) if room else every
    if room and room.channels is None and channels > len(columns):
        raise InputError(
            f"{name} has {channels} channels but the room has {len(columns)} microphones;"
            " name theirs with `channels` in the room file"
        )

    played = _playback_columns(name, channels, room) if room else []
    taken = columns + played
    latest: Floats = np.zeros((0, channels))

    def selected() -> Iterator[Floats]:
        nonlocal latest
        chunks: Iterator[Floats] = filter(len, audio.chunks)
        for latest in unrotated(chunks, name, rate, room) if room else chunks:
            yield latest if taken == every else latest.take(taken, axis=1)
        if not len(latest):
            raise InputError(f"{name} reads as zero frames of audio")

    def spares() -> list[int]:
        levels = np.nan_to_num(latest, posinf=0, neginf=0).std(axis=0)
        alike = np.abs(np.log10((levels + 1e-30) / (levels[columns].max() + 1e-20))) < 1
        return [column + 1 for column in np.flatnonzero(alike).tolist() if column not in taken]

    chunks = tamed(selected(), name, rate, [column + 1 for column in taken])
    return Recording(name, rate, chunks, audio.frames / rate or None, spares, len(played))
