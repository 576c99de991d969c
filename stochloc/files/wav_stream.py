"""Reads WAV as a recorder writes it: front to back, with a length that may not be known yet.

libsndfile believes the header, so it reads a piped RF64 as empty and stops a piped WAV at 4 GiB.
"""

from __future__ import annotations

import io
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soundfile

from stochloc.golden.arrays import Floats

_MAX_HEADER_BYTES = 1 << 24
_READ_BYTES = 1 << 18
#: arecord, SoX and ffmpeg each stand in for an unknown length with their own value above this.
_PLACEHOLDER_BYTES = 0x7FFF_0000
_EXTENSIBLE = 0xFFFE
#: By the header's format tag and the bytes that a sample takes.
_SUBTYPES = {
    (1, 1): "PCM_U8",
    (1, 2): "PCM_16",
    (1, 3): "PCM_24",
    (1, 4): "PCM_32",
    (3, 4): "FLOAT",
    (3, 8): "DOUBLE",
    (6, 1): "ALAW",
    (7, 1): "ULAW",
}


@dataclass(frozen=True, kw_only=True)
class WavHeader:
    """`padded` is for 24 bits in four bytes. `data_bytes` is infinite where it is not known."""

    rate: int
    channels: int
    subtype: str
    frame_bytes: int
    padded: bool
    data_bytes: float


def read_header(stream: io.BufferedIOBase) -> WavHeader | None:
    """Read up to the first sample. None if the stream is not uncompressed WAV."""
    try:
        magic, kind = struct.unpack("<4s4x4s", stream.read(12))
        if magic not in (b"RIFF", b"RF64") or kind != b"WAVE":
            return None
        chunks, left = {}, _MAX_HEADER_BYTES
        while (chunk := struct.unpack("<4sI", stream.read(8)))[0] != b"data":
            name, size = chunk
            if (left := left - size - 8) < 0:
                return None
            chunks[name] = stream.read(size + size % 2)
        tag, channels, rate, frame_bytes, bits = struct.unpack_from("<HHI4xHH", chunks[b"fmt "])
        if tag == _EXTENSIBLE:
            bits, tag = struct.unpack_from("<H4xH", chunks[b"fmt "], 18)
        size = struct.unpack_from("<Q", chunks[b"ds64"], 8)[0] if magic == b"RF64" else chunk[1]
        subtype = _SUBTYPES[tag, frame_bytes / channels]
    except (struct.error, KeyError, ZeroDivisionError):
        return None
    return WavHeader(
        rate=rate,
        channels=channels,
        subtype=subtype,
        frame_bytes=frame_bytes,
        padded=(subtype, bits) == ("PCM_32", 24),
        data_bytes=size if 0 < size < _PLACEHOLDER_BYTES else math.inf,
    )


def read_samples(stream: io.BufferedIOBase, header: WavHeader) -> Iterator[Floats]:
    """The samples after `header`, shape (samples, channels), as soon as they arrive."""
    left, held = header.data_bytes, b""
    while left and (data := stream.read1(int(min(left, _READ_BYTES)))):
        left -= len(data)
        held += data
        if whole := len(held) - len(held) % header.frame_bytes:
            yield _decode(held[:whole], header)
            held = held[whole:]


def _decode(data: bytes, header: WavHeader) -> Floats:
    if header.padded:
        # The format puts the spare byte lowest, but `arecord -f S24_LE` and hound put it highest.
        octets = np.frombuffer(data, np.uint8)
        if octets[::4].any() and np.isin(octets[3::4], (0, 0xFF)).all():
            data = (octets.view("<u4") << 8).tobytes()
    samples, _ = soundfile.read(
        io.BytesIO(data),
        format="RAW",
        subtype=header.subtype,
        endian="LITTLE",
        channels=header.channels,
        samplerate=header.rate,
        always_2d=True,
    )
    return np.asarray(samples)
