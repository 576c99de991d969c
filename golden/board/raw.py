"""The frames of the bitstream that sends samples in place of results."""

from __future__ import annotations

import math

import numpy as np

from ..arrays import Ints
from ..front.parameters import SAMPLE_BITS
from .framing import Frame, longest_frame
from .parameters import CHARACTER_BITS, CLOCK_HZ, FRAME_CLOCKS, SCK_CYCLES

RAW_BAUD = 3_000_000
#: The microphones whose samples that rate can carry.
MOST_RECORDED = 4
#: The instants in a frame. Each is a little-endian sample of every microphone.
INSTANTS = 64

_MARK = 0x5241


def packet_bytes(microphones: int) -> int:
    return INSTANTS * microphones * SAMPLE_BITS // 8


def fewest_sck_cycles() -> int:
    """At which the UART keeps up, even if every byte needs an escape."""
    seconds = longest_frame(packet_bytes(MOST_RECORDED)) * CHARACTER_BITS / RAW_BAUD
    return math.ceil(seconds * CLOCK_HZ / INSTANTS / FRAME_CLOCKS)


def raw_fingerprint(microphones: int, sck_cycles: int) -> int:
    """It says all that a reader needs, so the reader needs no room file."""
    return _MARK << 16 | microphones << 8 | sck_cycles


def raw_samples(frame: Frame) -> tuple[Ints, int] | None:
    """The samples, shape (`INSTANTS`, microphones), and `sck_cycles`; None for another frame."""
    microphones, sck_cycles = divmod(frame.fingerprint - (_MARK << 16), 1 << 8)
    if len(frame.packet) != packet_bytes(microphones) or sck_cycles not in SCK_CYCLES:
        return None
    return np.frombuffer(frame.packet, "<i2").reshape(INSTANTS, microphones), sck_cycles
