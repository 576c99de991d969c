"""The bytes that go in and out of the chip, and what its scores mean."""

from __future__ import annotations

import struct

import numpy as np

from ..arrays import Ints
from ..errors import InputError
from ..results import BlockResult, Pick
from .chip import Report
from .geometry import Table
from .parameters import PRIOR_BITS, StreamParameters
from .search import Found

#: Flags, with the number of talkers in the low four bits; then a bit for each dead microphone.
HEADER = struct.Struct("<BH")
#: A line and its score.
PICK = struct.Struct("<HI")
STEADY, LOST = 0x10, 0x20
_COUNT = 0x0F


def sample_words(samples: Ints) -> list[int]:
    """A `tdata` for each row of `samples` (samples, microphones); microphone 0 is lowest."""
    return [int.from_bytes(row.tobytes(), "little") for row in samples.astype("<i2", order="C")]


def table_packet(machine: StreamParameters, table: Table) -> bytes:
    """A little-endian word for each line: its prior, its delays, then each low lag and span."""
    fields = [(table.priors, PRIOR_BITS)]
    fields += [(delays, machine.delay_bits) for delays in table.delays]
    for lows, spans in zip(table.lows, table.spans, strict=True):
        fields += [(lows, machine.wide_lag_bits), (spans, machine.wide_span.bit_length())]
    bits = np.hstack([values[:, None] >> np.arange(width) & 1 for values, width in fields])
    return np.packbits(bits.astype(bool), axis=1, bitorder="little").tobytes()


def packet_length(first_byte: int) -> int:
    """The bytes in the result packet that starts with `first_byte`."""
    return HEADER.size + PICK.size * (first_byte & _COUNT)


def encode_report(report: Report) -> bytes:
    flags = len(report.found) | STEADY * report.steady | LOST * report.lost
    header = HEADER.pack(flags, sum(1 << microphone for microphone in report.dead))
    return header + b"".join(PICK.pack(each.line, each.score) for each in report.found)


def decode_report(packet: bytes) -> Report:
    if not packet or len(packet) != packet_length(packet[0]) or packet[0] >= 2 * LOST:
        raise InputError(f"not a result packet: {packet.hex(' ')}")
    flags, dead = HEADER.unpack_from(packet)
    return Report(
        found=tuple(Found(*fields) for fields in PICK.iter_unpack(packet[HEADER.size :])),
        dead=tuple(microphone for microphone in range(dead.bit_length()) if dead >> microphone & 1),
        steady=bool(flags & STEADY),
        lost=bool(flags & LOST),
    )


def block_result(machine: StreamParameters, report: Report) -> BlockResult:
    """`report` with its picks strongest first, less any withdrawn, and scores from 0 to 1."""
    half = machine.half_score
    strongest = sorted((each for each in report.found if each.score), key=lambda each: -each.score)
    picks: dict[int, Pick] = {}
    for each in strongest:
        picks.setdefault(each.line, Pick(each.line, each.score / (each.score + half)))
    return BlockResult(picks=tuple(picks.values()), dead=report.dead)
