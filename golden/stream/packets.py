"""The bytes that go in and out of the chip, and what its scores mean.

A layout gives each field's width in bits, the lowest first. The RTL is built from the same ones.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..results import BlockResult
from ..search import Found, picks
from .chip import Report, Vote
from .geometry import RUN_BITS, Table
from .parameters import StreamParameters

Layout: TypeAlias = Mapping[str, int]

#: A result is a header and a pick for each talker. With `trailer` set, a `QUIET` for each talker
#: and a `LEVEL` for each microphone follow. With `bank` set, each `VOTE` comes between those, and
#: then one that weighs 0.
HEADER: Layout = {"count": 4, "steady": 1, "lost": 1, "trailer": 1, "bank": 1, "dead": 16}
PICK: Layout = {"line": 16, "score": 32}
QUIET: Layout = {"quiet": 32}
VOTE: Layout = {"line": 16, "weight": 15, "quiet": 1}
LEVEL: Layout = {"level": 8}


def sample_words(samples: Floats | Ints) -> list[int]:
    """A `tdata` for each row of `samples` (samples, microphones); microphone 0 is lowest."""
    return [int.from_bytes(row.tobytes(), "little") for row in samples.astype("<i2", order="C")]


def line_layout(machine: StreamParameters) -> Layout:
    """A word of the table. Times are signed, and microphone 0's is always 0."""
    layout = {
        "run": RUN_BITS * bool(machine.close_pairs),
        "discount": 2,
        "span": machine.wide_span.bit_length() * bool(machine.wide_pairs),
    }
    return layout | {
        f"time{mic}": machine.time_reaches[mic].bit_length() + 1
        for mic in range(1, machine.microphones)
    }


def table_packet(machine: StreamParameters, table: Table) -> bytes:
    """Each line's word, in whole bytes."""
    rows = np.vstack([table.runs(machine), table.discounts, table.spans, table.times[1:]])
    fields = zip(rows, line_layout(machine).values(), strict=True)
    bits = np.hstack([values[:, None] >> np.arange(width) & 1 for values, width in fields])
    return np.packbits(bits.astype(bool), axis=1, bitorder="little").tobytes()


def size(layout: Layout) -> int:
    """In whole bytes."""
    return -(-sum(layout.values()) // 8)


def packet_length(talkers: int, microphones: int, votes: int | None = None) -> int:
    """With so many `votes`, if it carries the bank."""
    bank = 0 if votes is None else (votes + 1) * size(VOTE)
    return size(HEADER) + talkers * (size(PICK) + size(QUIET)) + bank + microphones * size(LEVEL)


def longest_packet(machine: StreamParameters) -> int:
    votes = machine.most_votes if machine.bank else None
    return packet_length(machine.max_talkers, machine.microphones, votes)


def encode_report(report: Report) -> bytes:
    dead = sum(1 << microphone for microphone in report.dead)
    votes = () if report.bank is None else (*report.bank, Vote(0, 0, False))
    return b"".join(
        [
            _packed(HEADER, len(report.found), report.steady, report.lost, 1, bool(votes), dead),
            *(_packed(PICK, each.line, each.score) for each in report.found),
            *(_packed(QUIET, each.quiet) for each in report.found),
            *(_packed(VOTE, *vote) for vote in votes),
            *(_packed(LEVEL, level) for level in report.levels),
        ]
    )


def decode_report(packet: bytes) -> Report:
    rest = packet

    def take(layout: Layout) -> list[int]:
        nonlocal rest
        if len(rest) < size(layout):
            raise InputError(f"not a result packet: {packet.hex(' ')}")
        word, rest = int.from_bytes(rest[: size(layout)], "little"), rest[size(layout) :]
        starts = np.cumsum([0, *layout.values()]).tolist()
        return [
            word >> at & (1 << bits) - 1 for at, bits in zip(starts, layout.values(), strict=False)
        ]

    count, steady, lost, trailer, bank, dead = take(HEADER)
    lines = [take(PICK) for _ in range(count)]
    quiet = [take(QUIET)[0] if trailer else 0 for _ in lines]
    votes = []
    while bank and (vote := take(VOTE))[1]:
        votes.append(Vote(vote[0], vote[1], bool(vote[2])))
    if bank > trailer or bool(rest) != bool(trailer):
        raise InputError(f"not a result packet: {packet.hex(' ')}")
    return Report(
        found=tuple(
            Found(line, score, part) for (line, score), part in zip(lines, quiet, strict=True)
        ),
        levels=tuple(rest),
        dead=tuple(microphone for microphone in range(dead.bit_length()) if dead >> microphone & 1),
        steady=bool(steady),
        lost=bool(lost),
        bank=tuple(votes) if bank else None,
    )


def block_result(report: Report, half_score: float, places: Ints) -> BlockResult:
    """Its picks are rows of the room's candidates, which `places` gives for the chip's lines."""
    found = picks([each._replace(line=int(places[each.line])) for each in report.found], half_score)
    return BlockResult(picks=found, dead=report.dead, levels=report.levels)


def _packed(layout: Layout, *values: float) -> bytes:
    word = 0
    for width, value in reversed(list(zip(layout.values(), values, strict=True))):
        word = word << width | int(value)
    return word.to_bytes(size(layout), "little")
