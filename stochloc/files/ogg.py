"""Ogg keeps 3 to 8 channels in the order of a cinema's loudspeakers, and libsndfile leaves them so.

Some encoders move a WAV's channels into that order and others do not, so only their tags can tell.
"""

from __future__ import annotations

import re
from pathlib import Path

from stochloc.golden.errors import InputError

#: Where each channel of a WAV is stored, by section 4.3.9 of the Vorbis I specification.
_STORED_AT = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 5, 3, 4],
    7: [0, 2, 1, 6, 5, 3, 4],
    8: [0, 2, 1, 7, 5, 6, 3, 4],
}
_HEADER_BYTES = 1 << 14
#: Opus's mapping family 255 gives the channels no meaning, so no encoder moves them.
_UNMAPPED = re.compile(rb"OpusHead.{10}\xff", re.S)
_MOVING = re.compile(rb"(?i)encoder=(Lavc|opusenc)")
#: libsndfile's Opus is known by having no tags at all.
_KEEPING = re.compile(rb"(?is)encoder=libsndfile|Processed by SoX|OpusTags.{4}libopus [\d.]+\0{4}")
#: With these counts FFmpeg's Opus has one of two orders, by an option that leaves no trace.
_TWO_WAYS = re.compile(rb"(?s)OpusHead.[\x05\x07].*=Lavc")


def stored_order(path: Path, channels: int) -> list[int] | None:
    """The column that holds each channel which the encoder was given; None if they are in order."""
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    if channels not in _STORED_AT or _UNMAPPED.search(header):
        return None
    if not _TWO_WAYS.search(header):
        if _MOVING.search(header):
            return _STORED_AT[channels]
        if _KEEPING.search(header):
            return None
    raise InputError(
        f"{path}: Ogg has its own order for {channels} channels, and this file does not say whether"
        " they were moved into it; decode it to WAV with the tool that wrote it"
    )
