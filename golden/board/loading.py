"""How the host gives the board another room's table, and tells which room it holds.

The host sends SLIP packets. `KEY` alone asks the board to describe itself. `KEY` with a table
loads that, and a packet of two bytes follows. The board's name for its room is from then on the
CRC of all that it received, so a damaged table passes for no room.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..front.lines import candidates
from ..room import Room
from ..stream.geometry import Table
from ..stream.packets import table_packet
from ..stream.parameters import StreamParameters
from .framing import CRC_BYTES, crc, delimited

#: Nothing that a modem's probe or a terminal's echo is likely to hold.
KEY = b"\xa7loc"
ROOM_BITS = 8 * CRC_BYTES
QUERY = delimited(KEY)

_FORMAT = 3
_DESCRIBES = 0x81
_CAPACITY = ("lines", "delay_steps", "close_reach", "wide_reach", "wide_span")
_DESCRIPTION = struct.Struct("<BIBHHH")


def fingerprint(room: Room, machine: StreamParameters, scales: Sequence[int] = ()) -> int:
    """The high half changes with what a score or a block means, and the low half with a line.

    `scales` are those of an earlier format.
    """
    scales = scales or [
        _FORMAT,
        machine.sample_rate,
        machine.block_samples,
        round(machine.half_score),
    ]
    chip = [*scales, len(machine.close_pairs), *np.ravel(machine.pairs)]
    millimetres = np.rint(1000 * np.vstack([room.microphones, candidates(room)]) + 1e-3)
    return crc(np.array(chip, "<i4").tobytes()) << ROOM_BITS | crc(
        millimetres.astype("<i4").tobytes()
    )


def same_chip(first: int, second: int) -> bool:
    """Whether two fingerprints differ in nothing that a table cannot mend."""
    return first >> ROOM_BITS == second >> ROOM_BITS


def description(machine: StreamParameters) -> bytes:
    """The packet that says what tables `machine` can hold."""
    return _DESCRIPTION.pack(_DESCRIBES, *(getattr(machine, name) for name in _CAPACITY))


def is_description(packet: bytes) -> bool:
    return len(packet) == _DESCRIPTION.size and packet[0] == _DESCRIBES


def as_described(machine: StreamParameters, packet: bytes) -> StreamParameters:
    """`machine`, with the capacity that a board's description gives."""
    return replace(machine, **dict(zip(_CAPACITY, _DESCRIPTION.unpack(packet)[1:], strict=True)))


def upload(machine: StreamParameters, table: Table, wanted: int) -> bytes:
    """The bytes that load `table`. The last two make the board's fingerprint the one `wanted`."""
    words = table_packet(machine, table)
    so_far, room = crc(words), wanted % (1 << ROOM_BITS)
    tags = (value.to_bytes(CRC_BYTES) for value in range(1 << ROOM_BITS))
    return delimited(KEY + words) + delimited(next(t for t in tags if crc(t, so_far) == room))
